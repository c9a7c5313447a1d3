"""Real components without hardware: a private PulseAudio, a virtual machine, and a Python for 64-bit Arm."""

import fcntl
import os
import platform
import shutil
import subprocess
import tempfile
import zlib
from pathlib import Path

import pytest

SEARCH_PATH = os.pathsep.join([os.environ.get("PATH", os.defpath), "/usr/sbin", "/sbin"])
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "avheadd-tests"

needs_debian_pc = pytest.mark.skipif(
    platform.machine() != "x86_64" or not shutil.which("apt-get"), reason="this rig is made for Debian on x86-64"
)


def program(name, package):
    """The path of a program that a rig needs. Its absence is a failure, so that no test is skipped unnoticed."""
    return shutil.which(name, path=SEARCH_PATH) or pytest.fail(
        f"`{name}` is missing. Run `make test`, which installs it, or install the Debian package {package}."
    )


def output_of(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, f"`{' '.join(map(str, command))}` failed:\n{result.stdout}{result.stderr}"
    return result.stdout


def cached(name, contents, make):
    """A folder outside the checkout, made once for each `contents`. `make(scratch)` returns the folder to keep."""
    folder = CACHE / f"{name}-{zlib.crc32(repr(contents).encode()):08x}"
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.is_dir():
            with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
                make(Path(scratch)).rename(folder)
    return folder


def private_apt(scratch, architecture):
    """Options with which apt has fresh lists of its own, thinks that nothing is installed, and needs no root."""
    for folder in ("lists/partial", "archives/partial"):
        (scratch / folder).mkdir(parents=True)
    settings = {
        "APT::Architecture": architecture,
        "APT::Architectures": architecture,
        "Dir::State": scratch,
        "Dir::State::status": os.devnull,
        "Dir::Cache": scratch,
        "Debug::NoLocking": "true",
        "Acquire::Languages": "none",
        "Acquire::Retries": 3,
    }
    options = [f"--option={key}={value}" for key, value in settings.items()]
    # It fails if any source does, even one that we don't need. A lack of lists shows at the next step.
    subprocess.run(["apt-get", *options, "update"], capture_output=True)
    return options
