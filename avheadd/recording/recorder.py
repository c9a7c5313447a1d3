"""Records a running daemon, as one of its clients."""

import math
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

from avheadd.client import Client
from avheadd.config import Config
from avheadd.config.validation import validate
from avheadd.errors import NoDaemonError, RefusedError
from avheadd.messages.base import Message
from avheadd.messages.health import Status
from avheadd.messages.requests import Describe, Retrace
from avheadd.messages.topics import PUBLIC_NAMES
from avheadd.recording.writer import RecordingWriter

QUIET_S = 0.1
DAEMON_GONE_S = 10.0


class Recorder:
    """Entering it takes the leases and makes the file. `lost` counts, by topic, the messages that never came."""

    def __init__(
        self,
        client: Client,
        path: Path,
        *,
        audio: bool = True,
        frames: bool = False,
        notes: Mapping[str, str] | None = None,
        overwrite: bool = False,
    ) -> None:
        self._client, self._path, self._notes, self._overwrite = client, path, notes, overwrite
        self._wants_audio, self._wants_frames = audio, frames
        self._expected: dict[tuple[str, int], int] = {}
        self._pids: list[int | None] | None = None
        self.lost: Counter[str] = Counter()
        self.stopping = False

    def __enter__(self) -> Self:
        client = self._client
        self.config, source = self._describe()
        if self._wants_frames and not self.config.video:
            raise RefusedError("This head has no cameras. Leave out --frames, or add [video] to its config.")
        # Frames queue apart, so that a slow disk loses them and nothing else.
        self._small, self._frames = client.messages(*PUBLIC_NAMES, "pcm", "trace"), client.messages("frames")
        with ExitStack() as stack:
            if self._wants_audio and self.config.audio:
                stack.enter_context(client.lease("pcm"))
            if self._wants_frames:
                stack.enter_context(client.lease("frames"))
            with suppress(RefusedError):  # a key that may only read, or no fusion yet: replay does without
                stack.enter_context(client.lease("trace"))
                client.request(Retrace())
            self.writer = stack.enter_context(
                RecordingWriter(
                    self._path,
                    self.config,
                    source,
                    notes=self._notes,
                    overwrite=self._overwrite,
                    compress=not self._wants_frames,
                )
            )
            self._resources = stack.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._resources.close()

    def run(self, seconds: float | None = None) -> Iterator[Message]:
        """Each message as it is saved, for that long or until `stopping` is set. It waits through a restart."""
        heard = time.monotonic()
        end = heard + (seconds or math.inf)
        while not self.stopping and (now := time.monotonic()) < end:
            if message := self._small.get() or self._frames.get() or self._small.get(QUIET_S):
                heard = now
                self._save(message)
                yield message
                continue
            self.writer.flush()
            if now - heard > DAEMON_GONE_S:
                raise NoDaemonError(f"The daemon has stopped. {self._path} has all up to then. See its log for why.")

    def _describe(self) -> tuple[Config, str]:
        description = self._client.request(Describe())
        return validate(description["config"], Config), description["source"]

    def _save(self, message: Message) -> None:
        stream = message.topic_name, message.run
        if (missing := message.seq - self._expected.get(stream, message.seq)) > 0:
            self.lost[message.topic_name] += missing
        self._expected[stream] = message.seq + 1
        self.writer.write(message)
        if isinstance(message, Status):
            self._follow_reload(message)

    def _follow_reload(self, status: Status) -> None:
        """A change of config restarts a worker."""
        before, self._pids = self._pids, [worker.pid for worker in status.workers.values()]
        if before != self._pids:
            with suppress(NoDaemonError):
                if (config := self._describe()[0]) != self.config:
                    self.config = config
                    self.writer.write_config(config)
