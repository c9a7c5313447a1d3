"""Debian's kernel for the virtual machine. It is unpacked into a cache, never installed."""

import fcntl
import lzma
import os
import re
import shutil
import subprocess
import tempfile
import zlib
from pathlib import Path

import pytest

from tests.rigs import program

MODULES = (
    *("virtio_pci", "virtio_console", "9pnet_virtio", "9p", "overlay"),
    *("vivid", "snd-aloop", "xhci-pci", "ftdi_sio"),
)
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "avheadd-tests"


def _output(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    if result.returncode:
        pytest.fail(f"`{' '.join(map(str, command))}` failed. Try `apt-get update` first.\n{result.stderr}")
    return result.stdout


def _unpack(work):
    """Leaves `vmlinuz` and the modules, numbered in the order of loading, in the folder that it returns."""
    depends = _output("apt-cache", "depends", "linux-image-amd64", env=os.environ | {"LC_ALL": "C"})
    package, version = re.search(r"Depends: (linux-image-(\S+))", depends).groups()
    _output("apt-get", "download", package, cwd=work)
    tree, kept = work / "tree", work / "kept"
    _output("dpkg-deb", "--extract", next(work.glob("*.deb")), tree)
    if not (tree / "lib").exists():  # Debian 13 keeps modules under /usr
        (tree / "lib").symlink_to("usr/lib")
    _output(program("depmod", "kmod"), "--basedir", tree, version)
    modprobe = program("modprobe", "kmod"), "--config", os.devnull, "--dirname", tree, "--set-version", version
    steps = _output(*modprobe, "--show-depends", "--all", *MODULES)
    (kept / "modules").mkdir(parents=True)
    shutil.copy(tree / "boot" / f"vmlinuz-{version}", kept / "vmlinuz")
    for number, path in enumerate(dict.fromkeys(map(Path, re.findall(r"^insmod (.+?) *$", steps, re.MULTILINE)))):
        content = lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()
        (kept / "modules" / f"{number:02}-{path.name.removesuffix('.xz')}").write_bytes(content)
    return kept


def cached_kernel():
    """The folder of `vmlinuz` and `modules/`. The first call on a machine downloads about 100 MB."""
    folder = CACHE / f"kernel-{zlib.crc32(' '.join(MODULES).encode()):08x}"
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.is_dir():
            with tempfile.TemporaryDirectory(dir=CACHE) as work:
                _unpack(Path(work)).rename(folder)
    return folder
