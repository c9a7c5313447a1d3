"""Keeps what the MFI has learnt in a file, without ever making the loop wait for the disk."""

from concurrent.futures import Future, ThreadPoolExecutor
from itertools import count
from pathlib import Path

from avheadd.files import write_atomically
from avheadd.fusion.mfi import MFI, StateError
from avheadd.stage import Reporting
from avheadd.units import SECOND

FILE_NAME = "memory.msom"
FROZEN_NAME = "memory.frozen"  # there while learning is frozen, so that a restart doesn't thaw an experiment
SAVE_PERIOD = SECOND  # at the most; an SD card wears out
RETRY_PERIOD = 10 * SECOND


class Keeper(Reporting):
    def __init__(self, mfi: MFI, folder: Path) -> None:
        self._mfi, self._path, self._frozen_path = mfi, folder / FILE_NAME, folder / FROZEN_NAME
        self._writer = ThreadPoolExecutor(1, "keeper")
        self._writing: Future[None] | None = None
        self._next_save = 0
        self._load_fault = self._save_fault = ""
        self._may_write = True
        self._load()
        self._saved: tuple[int, bool] | None = mfi.revision, mfi.frozen

    def save_if_due(self, now: int) -> None:
        if self._writing and self._writing.done():
            self._finish()
            self._next_save = now + (RETRY_PERIOD if self._save_fault else SAVE_PERIOD)
        if not self._writing and now >= self._next_save:
            self._start()

    def close(self) -> None:
        self._finish()
        self._start()
        self._finish()
        self._writer.shutdown()

    def faults(self) -> list[str]:
        return [fault for fault in (self._load_fault, self._save_fault) if fault]

    def _load(self) -> None:
        try:
            self._mfi.frozen = self._frozen_path.exists()
            self._restore(self._path.read_bytes())
        except FileNotFoundError:
            pass
        except OSError as error:
            self._may_write = False  # the file may be sound, and must not be replaced
            self._load_fault = (
                f"Can't use {self._path}: {error.strerror}. Nothing learnt now will be kept. "
                "Mend its permissions or set daemon.state_dir, then restart."
            )

    def _restore(self, content: bytes) -> None:
        try:
            self._mfi.restore(content)
        except StateError as error:
            aside = self._path.rename(self._free_name())
            self._load_fault = f"{self._path} was set aside as {aside.name}, and learning starts afresh. {error}"

    def _free_name(self) -> Path:
        names = (self._path.with_name(f"{FILE_NAME}.damaged-{number}") for number in count(1))
        return next(name for name in names if not name.exists())

    def _start(self) -> None:
        if self._may_write and self._saved != (self._mfi.revision, self._mfi.frozen):
            self._saved = self._mfi.revision, self._mfi.frozen
            self._writing = self._writer.submit(self._write, self._mfi.to_bytes(), self._mfi.frozen)

    def _write(self, content: bytes, frozen: bool) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        if frozen:
            write_atomically(self._frozen_path, b"")
        else:
            self._frozen_path.unlink(missing_ok=True)
        write_atomically(self._path, content)

    def _finish(self) -> None:
        writing, self._writing = self._writing, None
        if not writing:
            return
        try:
            writing.result()
            self._save_fault = ""
        except OSError as error:
            self._saved = None
            self._save_fault = (
                f"Can't save what is learnt to {self._path}: {error.strerror}. "
                "Free some space, or set daemon.state_dir."
            )
