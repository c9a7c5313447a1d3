"""Reads a recording from start to end, a chunk at a time, whether or not it was finished."""

import struct
from collections.abc import Generator, Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple, TypeVar, overload

import msgspec
from mcap import records
from mcap.exceptions import InvalidMagic, McapError
from mcap.stream_reader import StreamReader, breakup_chunk
from mcap.writer import MCAP0_MAGIC
from zstandard import ZstdError

from avheadd.config import Config
from avheadd.config.validation import validate
from avheadd.errors import AvheaddError, ConfigError
from avheadd.messages.base import Message
from avheadd.messages.topics import BY_NAME, MalformedError, decode
from avheadd.recording import FORMAT_VERSION, HEADING, NOTES

MAX_RECORD_BYTES = 256 * 2**20  # above a chunk with the largest frames that a config allows
UNREADABLE = (McapError, ZstdError, struct.error, ValueError, OverflowError, RuntimeError)  # the last is lz4's

M = TypeVar("M", bound=Message)


class Entry(NamedTuple):
    logged: int  # the daemon's time, which never falls from one entry to the next
    message: Message


class Recording:
    """`config` is the daemon's, and follows a reload as the reading passes it. `progress` goes from 0 to 1."""

    config: Config
    source: str

    def __init__(self, path: Path) -> None:
        self.path = path
        self.notes: dict[str, str] = {}
        self.progress = 0.0
        self._finished = True
        self._damaged = 0
        with closing(self._records()) as stream:
            for record in stream:
                if isinstance(record, records.Metadata):
                    self._note(record)
                    if record.name == HEADING:
                        return
                elif isinstance(record, records.Message):
                    break
        raise AvheaddError(f"{path} has no avheadd config at its start. Give a file that `avheadd record` wrote.")

    @property
    def warning(self) -> str | None:
        """What was wrong with the file, once it has been read."""
        troubles = []
        if self._damaged:
            troubles.append(f"is damaged, and {self._damaged} of its parts could not be read")
        if not self._finished:
            troubles.append("was cut off, so it was read up to the break")
        return f"{self.path} {'. It '.join(troubles)}." if troubles else None

    @overload
    def messages(self, kind: type[M], /) -> Iterator[M]: ...
    @overload
    def messages(self, *kinds: type[Message]) -> Iterator[Message]: ...
    def messages(self, *kinds: type[Message]) -> Iterator[Message]:
        """Those kinds, or with none named all, in the order that they were recorded."""
        return (entry.message for entry in self.entries(*kinds))

    def entries(self, *kinds: type[Message]) -> Iterator[Entry]:
        wanted = {kind.topic_name for kind in kinds} or BY_NAME.keys()
        topics: dict[int, bytes | None] = {}
        for record in self._records():
            if isinstance(record, records.Message):
                try:
                    if (topic := topics.get(record.channel_id, b"")) is not None:
                        yield Entry(record.log_time, decode(topic, record.data))
                except MalformedError:
                    self._damaged += 1
            elif isinstance(record, records.Channel):
                topics[record.id] = record.topic.encode() if record.topic in wanted else None
            elif isinstance(record, records.Metadata):
                self._note(record)

    def _note(self, record: records.Metadata) -> None:
        fields = record.metadata
        if record.name == NOTES:
            self.notes = fields
        elif record.name == HEADING:
            if (version := fields.get("version")) != str(FORMAT_VERSION):
                raise AvheaddError(f"{self.path} is in format {version!r}, from a newer avheadd. Upgrade avheadd.")
            try:
                self.config = validate(msgspec.json.decode(fields.get("config", ""), type=dict), Config)
            except (ConfigError, msgspec.DecodeError) as error:
                raise AvheaddError(
                    f"The config in {self.path} is damaged, or from a newer avheadd ({error}). Try a newer one."
                ) from None
            self.source = fields.get("source", "head")

    def _records(self) -> Generator[records.McapRecord, None, None]:
        self._finished, self._damaged = True, 0
        try:
            file = self.path.open("rb")
        except OSError as error:
            raise AvheaddError(f"Can't read {self.path}: {error.strerror}. Check the path and permissions.") from None
        with file:
            if not (size := self.path.stat().st_size):
                raise AvheaddError(f"{self.path} is empty, or a pipe. Give a file that `avheadd record` wrote.")
            try:
                for record in StreamReader(file, emit_chunks=True, record_size_limit=MAX_RECORD_BYTES).records:
                    self.progress = file.tell() / size
                    yield from self._unpacked(record) if isinstance(record, records.Chunk) else (record,)
            except UNREADABLE as error:
                if isinstance(error, InvalidMagic) and file.tell() <= len(MCAP0_MAGIC):
                    raise AvheaddError(f"{self.path} is not MCAP. Give a file that `avheadd record` wrote.") from None
                self._finished = False

    def _unpacked(self, chunk: records.Chunk) -> list[records.McapRecord]:
        """Nothing of a chunk that fails its checksum. One that the file's end cuts short is not damage."""
        try:
            if chunk.uncompressed_size <= MAX_RECORD_BYTES:
                return breakup_chunk(chunk, validate_crc=True)
        except UNREADABLE:
            pass
        self._damaged += self.progress < 1
        return []
