"""Builds and flashes the firmware with its own Makefile, in a scratch folder, since the package may be read-only."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from avheadd.errors import AvheaddError, DeviceError
from avheadd.service.layout import shipped

BOARDS = ("uno", "nano", "nano-old")
PRODUCTS = ("avhead.elf", "avhead.hex")


@contextmanager
def _made(*arguments: str) -> Iterator[Path]:
    if not shutil.which("make"):
        raise AvheaddError("make is missing. Install the tools: sudo apt install make gcc-avr avr-libc avrdude")
    with tempfile.TemporaryDirectory(prefix="avhead-") as scratch:
        folder = shutil.copytree(shipped("firmware"), Path(scratch, "firmware"), ignore=shutil.ignore_patterns("build"))
        folder.chmod(0o700)
        command = ["make", "--silent", "BUILD=build", *arguments]
        if subprocess.run(command, cwd=folder, env={**os.environ, "MAKEFLAGS": ""}).returncode:
            raise AvheaddError("That failed, for the reason given above.")
        yield folder / "build"


def build(destination: Path) -> list[Path]:
    with _made("all") as products:
        destination.mkdir(parents=True, exist_ok=True)
        return [shutil.copyfile(products / name, destination / name) for name in PRODUCTS]


def flash(port: Path, board: str | None) -> None:
    if not port.is_char_device():
        raise DeviceError(f"There is no serial port {port}. Plug the board in, or name its port with --port.")
    with _made("flash", f"PORT={port.resolve()}", f"BOARD={board or 'any'}"):
        pass
