"""Converts a recording for other programs, in one pass."""

from collections import Counter
from collections.abc import Collection, Generator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import BinaryIO

from avheadd.errors import AvheaddError
from avheadd.messages.base import Message
from avheadd.messages.hearing import Pcm
from avheadd.messages.topics import BY_NAME, PUBLIC_NAMES
from avheadd.recording.foxglove import FoxgloveFile
from avheadd.recording.outputs import check_free, whole_or_absent
from avheadd.recording.reader import Entry, Recording
from avheadd.recording.soundtrack import Soundtrack, check_suffix
from avheadd.recording.tables import Table


class Export:
    """To any of a Foxglove file, a folder of tables and a sound file. A failure changes no file."""

    def __init__(
        self,
        recording: Recording,
        topics: Collection[str],
        *,
        mcap: Path | None = None,
        csv: Path | None = None,
        audio: Path | None = None,
        overwrite: bool = False,
    ) -> None:
        self._recording, self._topics, self._overwrite = recording, topics, overwrite
        self._mcap_path, self._audio_path = mcap, audio
        self._table_paths = {name: csv / f"{name}.csv" for name in topics if name in PUBLIC_NAMES} if csv else {}
        self._tables: dict[str, Table] = {}
        self._soundtrack: Soundtrack | None = None
        self._stack = ExitStack()
        self.written: list[Path] = []
        self.counts: Counter[str] = Counter()
        if audio:
            check_suffix(audio)
        if csv and csv.exists() and not csv.is_dir():
            raise AvheaddError(f"{csv} is a file. --csv takes a folder, and writes a table for each topic there.")
        for path in filter(None, (mcap, audio, *self._table_paths.values())):
            check_free(path, overwrite, recording.path)

    def run(self) -> Generator[None, None, None]:
        """Yields after each message."""
        wanted = {*(self._topics if self._mcap_path else self._table_paths), *(["pcm"] if self._audio_path else [])}
        if not wanted:
            raise AvheaddError("Raw sound and frames have no table. Use --mcap or --audio for them.")
        start = next(self._recording.entries(), Entry(0, Message(t=0))).logged
        with self._stack as stack:
            foxglove = self._mcap_path and FoxgloveFile(self._create(self._mcap_path), self._recording.config)
            if foxglove:
                stack.callback(foxglove.close)
            for entry in self._recording.entries(*(BY_NAME[name].kind for name in wanted)):
                self.counts[entry.message.topic_name] += 1
                if foxglove and entry.message.topic_name in self._topics:
                    foxglove.write(entry)
                self._tabulate(entry.message, start)
                self._sound(entry.message)
                yield
            self._check_found()

    def _tabulate(self, message: Message, start: int) -> None:
        name = message.topic_name
        if path := self._table_paths.get(name):
            if name not in self._tables:
                path.parent.mkdir(parents=True, exist_ok=True)
                self._tables[name] = self._stack.enter_context(closing(Table(self._create(path), type(message), start)))
            self._tables[name].write(message)

    def _sound(self, message: Message) -> None:
        if self._audio_path and isinstance(message, Pcm):
            if not self._soundtrack:
                track = Soundtrack(self._create(self._audio_path), self._audio_path, message)
                self._soundtrack = self._stack.enter_context(closing(track))
            self._soundtrack.write(message)

    def _check_found(self) -> None:
        path = self._recording.path
        if self._audio_path and not self._soundtrack:
            raise AvheaddError(f"{path} has no raw sound. Leave out --audio, or record again without --no-audio.")
        if not self.counts:
            raise AvheaddError(self._recording.warning or f"{path} has no messages of those topics. Choose others.")

    def _create(self, path: Path) -> BinaryIO:
        self.written.append(path)
        return self._stack.enter_context(whole_or_absent(path, self._overwrite))
