"""Writes a recording so that whatever stops it, all but the last moment is in the file."""

import os
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

import msgspec
from mcap.writer import CompressionType, Writer

from avheadd import __version__
from avheadd.config import Config
from avheadd.errors import AvheaddError
from avheadd.messages.base import Message
from avheadd.messages.naming import Scores
from avheadd.messages.topics import encode
from avheadd.recording import FORMAT_VERSION, HEADING, NOTES
from avheadd.recording.outputs import create
from avheadd.units import SECOND

FLUSH_PERIOD = SECOND // 2
CHUNK_BYTES = 8 * 2**20


class RecordingWriter:
    """A message's log time is the daemon's clock, as far as the messages up to it show, so it never falls.

    `notes` are the caller's own facts. Raw frames are too much to `compress` as they come.
    """

    def __init__(
        self,
        path: Path,
        config: Config,
        source: str = "head",
        *,
        notes: Mapping[str, str] | None = None,
        overwrite: bool = False,
        compress: bool = True,
    ) -> None:
        self.path, self._source = path, source
        self.counts: Counter[str] = Counter()
        self._file = create(path, overwrite)
        compression = CompressionType.ZSTD if compress else CompressionType.NONE
        self._mcap = Writer(self._file, CHUNK_BYTES, compression)
        self._channels: dict[str, int] = {}
        self._first = self._clock = self._flushed = 0
        with self._writing():
            self._mcap.start(library=f"avheadd {__version__}")
            if notes:
                self._mcap.add_metadata(NOTES, dict(notes))
        self.write_config(config)

    @property
    def seconds(self) -> float:
        return (self._clock - self._first) / SECOND

    def write_config(self, config: Config) -> None:
        """It holds for the messages that follow."""
        heading = {
            "version": str(FORMAT_VERSION),
            "source": self._source,
            "written": time.strftime("%Y-%m-%dT%H:%M:%S%z"),
            "config": msgspec.json.encode(config).decode(),
        }
        with self._writing():
            self._mcap.flush()
            self._mcap.add_metadata(HEADING, heading)
            self._mcap.flush()

    def write(self, message: Message) -> None:
        topic = message.topic_name
        if type(message) is not Scores:  # an outside classifier may name any time
            self._clock = max(self._clock, message.t, message.arrived)
        elif not self.counts:
            return  # they are about what came before the recording
        if not self.counts:
            self._first = self._flushed = self._clock
        self.counts[topic] += 1
        with self._writing():
            if topic not in self._channels:
                self._channels[topic] = self._mcap.register_channel(topic, "msgpack", schema_id=0)
            self._mcap.add_message(
                self._channels[topic], self._clock, encode(message), max(message.t, 0), message.seq % 2**32
            )
        if self._clock >= self._flushed + FLUSH_PERIOD:
            self.flush()

    def flush(self) -> None:
        self._flushed = self._clock
        with self._writing():
            self._mcap.flush()

    def close(self) -> None:
        if not self._file.closed:
            with self._writing():
                self._mcap.finish()
                self._file.flush()
                if self.path.is_file():
                    os.fsync(self._file.fileno())
                self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            with suppress(OSError):
                self._file.close()
            raise AvheaddError(
                f"Can't write to {self.path} after {self.seconds:.1f} s: {error.strerror}. All but the last second "
                "is kept, and can be replayed and exported. Free some space, or record to another disk."
            ) from None
