"""The sounds that have been taught, and the file that keeps them. It holds spectra, not recordings."""

import fcntl
import os
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import msgspec
import numpy as np

from avheadd.classify.spectra import COLUMNS, HOP_S, Floats
from avheadd.errors import AvheaddError
from avheadd.files import write_atomically
from avheadd.messages.naming import Label

FILE_NAME = "sounds.taught"
MAGIC = b"avheadd sounds\n"
VERSION = 1
MAX_LABELS = 100
MAX_CLIPS = 300  # of one label
MAX_SECONDS = 600  # of one label
MAX_TOTAL_SECONDS = 1800
DECIBEL_LIMIT = 200

Lessons = dict[str, list[Floats]]


class UnreadableError(AvheaddError):
    """Bytes that are not taught sounds of this version."""


def pack(lessons: Lessons) -> bytes:
    """The magic line, a version byte, then msgpack in a zlib stream, whose checksum shows damage."""
    raw = {label: [clip.astype("<f2").tobytes() for clip in clips] for label, clips in lessons.items()}
    return MAGIC + bytes([VERSION]) + zlib.compress(msgspec.msgpack.encode(raw), level=0)


def unpack(data: bytes) -> Lessons:
    try:
        if not data.startswith(MAGIC + bytes([VERSION])):
            raise ValueError(f"not format {VERSION}")
        raw = msgspec.msgpack.decode(zlib.decompress(data[len(MAGIC) + 1 :]), type=dict[Label, list[bytes]])
        return {label: [_clip(clip) for clip in clips] for label, clips in raw.items() if clips}
    except (zlib.error, msgspec.DecodeError, ValueError) as error:
        raise UnreadableError(f"The examples are damaged or from another version of avheadd ({error}).") from None


def _clip(raw: bytes) -> Floats:
    clip = np.frombuffer(raw, "<f2").reshape(-1, COLUMNS).astype(np.float32)
    if not len(clip) or not (np.abs(clip) <= DECIBEL_LIMIT).all():
        raise ValueError("a clip is empty or out of range")
    return clip


def seconds(clips: Sequence[Floats]) -> float:
    return sum(map(len, clips)) * HOP_S


def check_size(clips: Sequence[Floats]) -> None:
    if len(clips) > MAX_CLIPS or seconds(clips) > MAX_SECONDS + 1:
        limit = f"{MAX_CLIPS} clips and {MAX_SECONDS} s"
        raise AvheaddError(f"A label holds at most {limit}. Use less, or `avheadd teach --forget` it first.")


def version_of(path: Path) -> object:
    """Changes when the file is replaced, or its permissions are mended."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_ctime_ns


class Notebook:
    """With no `folder`, nothing is kept. Each change rereads the file under a lock, since `avheadd teach` writes it
    too when it finds no daemon."""

    def __init__(self, folder: Path | None = None) -> None:
        self.path = folder and folder / FILE_NAME
        self.lessons: Lessons = {}
        self.fault: str | None = None
        self._version: object = None
        self.refresh()

    def refresh(self) -> bool:
        """Reads the file if another program has changed it, and says whether it had."""
        if self.path is None or (version := version_of(self.path)) == self._version:
            return False
        self._version = version
        try:
            with self._locked(self.path):
                self._read(self.path)
        except OSError as error:
            self.fault = f"Can't read {self.path}: {error.strerror}. Mend its permissions."
        return True

    def teach(self, label: str, clips: list[Floats]) -> None:
        def add(lessons: Lessons) -> Lessons:
            known = lessons.get(label, [])
            every = list({clip.astype("<f2").tobytes(): clip for clip in [*known, *clips]}.values())
            check_size(every)
            others = sum(seconds(clips) for other, clips in lessons.items() if other != label)
            if others + seconds(every) > MAX_TOTAL_SECONDS:
                raise AvheaddError(
                    f"All labels together hold {MAX_TOTAL_SECONDS} s. `avheadd teach --forget` one first."
                )
            if not known and len(lessons) >= MAX_LABELS:
                raise AvheaddError(f"There are {MAX_LABELS} labels already. `avheadd teach --forget` one first.")
            return {**lessons, label: every}

        self._change(add)

    def forget(self, label: str) -> None:
        def remove(lessons: Lessons) -> Lessons:
            if label not in lessons:
                raise AvheaddError(f"{label!r} was never taught. The labels are: {', '.join(lessons) or 'none'}.")
            return {other: clips for other, clips in lessons.items() if other != label}

        self._change(remove)

    def summary(self) -> dict[str, dict[str, float]]:
        lessons = sorted(self.lessons.items())
        return {label: {"clips": len(clips), "seconds": round(seconds(clips), 1)} for label, clips in lessons}

    def _change(self, change: Callable[[Lessons], Lessons]) -> None:
        if self.path is None:
            self.lessons = change(self.lessons)
            return
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self._locked(self.path):
            self._read(self.path)
            lessons = change(self.lessons)
            write_atomically(self.path, pack(lessons))
            self.lessons, self._version = lessons, version_of(self.path)

    def _read(self, path: Path) -> None:
        try:
            self.lessons, self.fault = unpack(path.read_bytes()), None
        except FileNotFoundError:
            self.lessons = {}
        except UnreadableError as error:
            aside = path.rename(path.with_name(f"{path.name}.damaged-{time.time_ns()}"))
            self.fault, self._version = f"{error} They were set aside as {aside}. Teach any lost sound again.", None

    @staticmethod
    @contextmanager
    def _locked(path: Path) -> Iterator[None]:
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            fcntl.flock(folder, fcntl.LOCK_EX)
            yield
        finally:
            os.close(folder)
