"""Writing a file so that a power cut leaves either the old content or the new."""

import contextlib
import os
import tempfile
from pathlib import Path


def write_atomically(path: Path, content: bytes, mode: int = 0o660) -> None:
    """Follows a link. An existing file keeps its mode and, where we may set them, its owner and group."""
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
