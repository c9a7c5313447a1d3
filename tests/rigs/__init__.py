"""Real components without hardware: a private PulseAudio, and a virtual machine with systemd, udev, V4L2 and ALSA."""

import os
import shutil

import pytest

SEARCH_PATH = os.pathsep.join([os.environ.get("PATH", os.defpath), "/usr/sbin", "/sbin"])


def program(name, package):
    """The path of a program that a rig needs. Its absence is a failure, so that no test is skipped unnoticed."""
    return shutil.which(name, path=SEARCH_PATH) or pytest.fail(
        f"`{name}` is missing. Run `make test`, which installs it, or install the Debian package {package}."
    )
