"""Debian's Python for 64-bit Arm, with wheels from the package index, run by qemu-user. Nothing is installed."""

import sys

from tests.rigs import cached, output_of, private_apt, program

PACKAGES = ("python3-minimal", "libpython3-stdlib", "libpython3-dev", "libstdc++6")
WHEELS = ("hypothesis", "msgspec", "numpy", "opencv-python-headless", "pytest", "pytest-timeout", "pyzmq", "scipy")
PLATFORMS = ("manylinux2014_aarch64", "manylinux_2_26_aarch64", "manylinux_2_27_aarch64", "manylinux_2_28_aarch64")
CPU = "cortex-a72"  # the Raspberry Pi 4's


def _version(root):
    return (root / "usr/bin/python3").readlink().name.removeprefix("python")


def _unpack(scratch):
    root = scratch / "root"
    apt = private_apt(scratch, "arm64")
    output_of("apt-get", *apt, "install", "--yes", "--download-only", "--no-install-recommends", *PACKAGES)
    for package in (scratch / "archives").glob("*.deb"):
        output_of("dpkg-deb", "--extract", package, root)
    if not (root / "lib").exists():  # Debian 13 keeps libraries under /usr
        (root / "lib").symlink_to("usr/lib")
    foreign = [f"--python-version={_version(root)}", *(f"--platform={name}" for name in PLATFORMS)]
    target = f"--target={root}/usr/lib/python3/dist-packages"
    output_of(sys.executable, "-m", "pip", "install", "--only-binary=:all:", *foreign, target, *WHEELS)
    return root


class ArmPython:
    """The first one on a machine downloads about 150 MB."""

    def __init__(self):
        root = cached("arm64", (PACKAGES, WHEELS), _unpack)
        self.command = [program("qemu-aarch64", "qemu-user"), "-cpu", CPU, "-L", root, root / "usr/bin/python3", "-Es"]
        self.include_flags = [f"-I{root}/usr/include/python{_version(root)}", f"-idirafter{root}/usr/include"]
