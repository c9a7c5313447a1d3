"""Reading, naming and saving small files."""

import contextlib
import os
import tempfile
import time
from itertools import count
from pathlib import Path

from avheadd.errors import AvheaddError


def read_limited(path: Path, most_bytes: int, advice: str, error: type[AvheaddError] = AvheaddError) -> bytes:
    """The whole file. A larger one is refused with `advice`, as it is probably not the file that was meant."""
    try:
        with path.open("rb") as file:
            content = file.read(most_bytes + 1)
    except OSError as cause:
        raise error(f"Can't read {path}: {cause.strerror}. Check the path and its permissions.") from None
    if len(content) > most_bytes:
        raise error(f"{path} is too large, at over {most_bytes // 1024} KiB. {advice}")
    return content


def dated_path(path: Path) -> Path:
    """`path` with the time before its suffix, and a count too if that name is taken."""
    stem = f"{path.stem}-{time.strftime('%Y%m%d-%H%M%S')}"
    names = (path.with_stem(f"{stem}-{number}" if number > 1 else stem) for number in count(1))
    return next(name for name in names if not name.exists())


def write_atomically(path: Path, content: bytes, mode: int = 0o660) -> None:
    """A power cut leaves either the old content or the new.

    Follows a link. An existing file keeps its mode and, where we may set them, its owner and group.
    """
    path = path.resolve()
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    temporary = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as file:
            if path.exists():
                old = path.stat()
                mode = old.st_mode & 0o7777
                with contextlib.suppress(PermissionError):
                    os.fchown(descriptor, -1, old.st_gid)
                    os.fchown(descriptor, old.st_uid, -1)
            os.fchmod(descriptor, mode)
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
