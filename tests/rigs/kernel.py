"""Debian's kernel for the virtual machine. It is unpacked into a cache, never installed."""

import lzma
import os
import re
import shutil
from pathlib import Path

from tests.rigs import cached, output_of, private_apt, program

MODULES = (
    *("virtio_pci", "virtio_console", "9pnet_virtio", "9p", "overlay"),
    *("vivid", "snd-aloop", "xhci-pci", "ftdi_sio"),
)


def _unpack(work):
    """Leaves `vmlinuz` and the modules, numbered in the order of loading, in the folder that it returns."""
    apt = private_apt(work, "amd64")
    depends = output_of("apt-cache", *apt, "depends", "linux-image-amd64", env=os.environ | {"LC_ALL": "C"})
    package, version = re.search(r"Depends: (linux-image-(\S+))", depends).groups()
    output_of("apt-get", *apt, "download", package, cwd=work)
    tree, kept = work / "tree", work / "kept"
    output_of("dpkg-deb", "--extract", next(work.glob("*.deb")), tree)
    if not (tree / "lib").exists():  # Debian 13 keeps modules under /usr
        (tree / "lib").symlink_to("usr/lib")
    output_of(program("depmod", "kmod"), "--basedir", tree, version)
    modprobe = program("modprobe", "kmod"), "--config", os.devnull, "--dirname", tree, "--set-version", version
    steps = output_of(*modprobe, "--show-depends", "--all", *MODULES)
    (kept / "modules").mkdir(parents=True)
    shutil.copy(tree / "boot" / f"vmlinuz-{version}", kept / "vmlinuz")
    for number, path in enumerate(dict.fromkeys(map(Path, re.findall(r"^insmod (.+?) *$", steps, re.MULTILINE)))):
        content = lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()
        (kept / "modules" / f"{number:02}-{path.name.removesuffix('.xz')}").write_bytes(content)
    return kept


def cached_kernel():
    """The folder of `vmlinuz` and `modules/`. The first call on a machine downloads about 100 MB."""
    return cached("kernel", MODULES, _unpack)
