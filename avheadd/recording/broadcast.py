"""Plays a replay against the clock, on the daemon's own endpoints, so that any subscriber takes it for a daemon."""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any, Self

import msgspec

from avheadd import __version__
from avheadd.bus.node import Inbox, Outbox, new_context, wait_readable
from avheadd.daemon.gateway import Gateway
from avheadd.daemon.listening import claim, private_directory
from avheadd.daemon.tap import tap
from avheadd.errors import RefusedError
from avheadd.messages.base import Message
from avheadd.messages.health import Status, WorkerStatus
from avheadd.messages.requests import Command, Describe, Inspect, Request
from avheadd.messages.topics import BY_KIND, EVERY_WORKER, SUPERVISOR, TOPICS, decode
from avheadd.recording.replay import Replay
from avheadd.units import SECOND

STATUS_PERIOD = SECOND // 2
LAST_WORD = SECOND // 4  # for the last messages to leave
PUBLISHERS = {topic.publishers[0] for topic in TOPICS} - {EVERY_WORKER}
READ_ONLY = "This is a replay, and can't be changed. Ask a running head, or see `avheadd replay --config`."


class Broadcast:
    """Entering it claims the endpoints. Messages keep their recorded times, and `status` gives the replay's clock."""

    def __init__(self, replay: Replay, endpoint: str) -> None:
        self._replay, self.endpoint = replay, endpoint
        self._behind = 0  # the real clock minus the replay's
        self._next_status = 0

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            stack.enter_context(claim(self.endpoint))
            directory = stack.enter_context(private_directory())
            context = new_context()
            stack.callback(context.destroy)
            stack.enter_context(tap(context, directory, self.endpoint, None))
            self._outboxes = {name: Outbox(context, directory, name) for name in PUBLISHERS}
            self._inbox, self._commands = Inbox(context, directory, PUBLISHERS), Inbox(context, directory, [SUPERVISOR])
            self._commands.listen("command")
            bus = self._inbox, self._outboxes[SUPERVISOR]
            self._gateway = Gateway(context, self.endpoint, None, bus, self._answer, lambda worker: True)
            self._resources = stack.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._resources.close()

    def play(self, delay_s: float) -> Iterator[tuple[int, Message]]:
        """The replay's messages, each as it is published. The first waits `delay_s`, for subscribers to connect."""
        served = None
        for now, message in self._replay:
            if served is None:
                self._behind = time.monotonic_ns() + round(delay_s * SECOND) - now
                self._next_status = self._now()
            if now != served:
                self._serve_until(served := now)
            self._outboxes[BY_KIND[type(message)].publishers[0]].send(msgspec.structs.replace(message))
            yield now, message
        self._serve_until(self._now() + LAST_WORD)

    def _now(self) -> int:
        return time.monotonic_ns() - self._behind

    def _serve_until(self, end: int) -> None:
        while True:
            sockets = [*self._gateway.sockets, *self._inbox.sockets, *self._commands.sockets]
            ready = wait_readable(sockets, min(end, self._next_status) + self._behind)
            now = self._now()
            if ready or now >= self._next_status:
                self._serve(now)
            if now >= end:
                return

    def _serve(self, now: int) -> None:
        self._gateway.serve(now)
        for topic, payload in self._inbox.frames():
            self._gateway.forward(topic, payload)
        for topic, payload in self._commands.frames():
            command = decode(topic, payload)
            assert isinstance(command, Command)
            fusion = self._replay.stages["fusion"]
            answers = fusion.handle(command, now) if type(command.request) is Inspect else [command.refuse(READ_ONLY)]
            self._outboxes["fusion"].send(answers[-1])
        if now >= self._next_status:
            self._next_status = now + STATUS_PERIOD
            self._outboxes[SUPERVISOR].send(self._status(now))

    def _status(self, now: int) -> Status:
        workers = {
            name: WorkerStatus(
                pid=os.getpid(),
                state="running",
                restarts=0,
                fault=" ".join(stage.faults()) or None,
                details=stage.details(),
                latency={},
            )
            for name, stage in self._replay.stages.items()
        }
        return Status(t=now, workers=workers, source="replay", version=__version__, dropped=self._gateway.dropped)

    def _answer(self, request: Request) -> dict[str, Any]:
        if not isinstance(request, Describe):
            raise RefusedError(READ_ONLY)
        unknown = dict.fromkeys(("config_path", "state_dir", "scene"))
        return {"config": msgspec.to_builtins(self._replay.config), "source": "replay", "t": self._now(), **unknown}
