"""Output files: never over an existing one unasked, and for the owner and group only, as they may hold speech."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from avheadd.errors import AvheaddError

MODE = 0o660


def _taken(path: Path) -> AvheaddError:
    return AvheaddError(f"{path} already exists. Choose another name, or add --force to overwrite it.")


def check_free(path: Path, overwrite: bool, source: Path | None = None) -> None:
    """For use before any work is done. The `source` that is being read may never be overwritten."""
    if source and path.exists() and path.samefile(source):
        raise AvheaddError(f"{path} is the recording itself. Choose another name for the output.")
    if path.exists() and not path.is_file():
        raise AvheaddError(f"{path} is a folder, a device or a pipe. Give the name of a file.")
    if not overwrite and os.path.lexists(path):
        raise _taken(path)


def create(path: Path, overwrite: bool) -> BinaryIO:
    try:
        return open(path, "wb" if overwrite else "xb", opener=lambda name, flags: os.open(name, flags, MODE))
    except FileExistsError:
        raise _taken(path) from None
    except OSError as error:
        raise AvheaddError(f"Can't write in {path.parent}: {error.strerror}. Check it and its permissions.") from None


@contextmanager
def whole_or_absent(path: Path, overwrite: bool) -> Iterator[BinaryIO]:
    """A file that takes its name only once it is complete, so that a failure leaves things as they were."""
    target = path.resolve()
    partial = target.with_name(f"{target.name}.{os.getpid()}.partial")
    file = create(partial, overwrite=False)
    try:
        with file:
            yield file
        check_free(path, overwrite)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
