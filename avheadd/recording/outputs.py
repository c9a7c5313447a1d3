"""Output files: never over an existing one unasked, and for the owner and group only, as they may hold speech."""

import os
import time
from pathlib import Path
from typing import BinaryIO

from avheadd.errors import AvheaddError

MODE = 0o660


def timestamped(stem: str) -> Path:
    return Path(f"{stem}-{time.strftime('%Y%m%d-%H%M%S')}.mcap")


def _taken(path: Path) -> AvheaddError:
    return AvheaddError(f"{path} already exists. Choose another name, or add --force to overwrite it.")


def check_free(path: Path, overwrite: bool, source: Path | None = None) -> None:
    """For use before any work is done. The `source` that is being read may never be overwritten."""
    if source and path.exists() and path.samefile(source):
        raise AvheaddError(f"{path} is the recording itself. Choose another name for the output.")
    if path.is_dir():
        raise AvheaddError(f"{path} is a folder. Give the name of a file.")
    if not overwrite and os.path.lexists(path):
        raise _taken(path)


def create(path: Path, overwrite: bool) -> BinaryIO:
    try:
        return open(path, "wb" if overwrite else "xb", opener=lambda name, flags: os.open(name, flags, MODE))
    except FileExistsError:
        raise _taken(path) from None
    except OSError as error:
        raise AvheaddError(f"Can't write {path}: {error.strerror}. Check its folder and the permissions.") from None
