"""A worker's side of the daemon: its settings, its sockets, its heartbeat, and the loops round a stage."""

import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from pathlib import Path

import msgspec

from avheadd.bus.latency import Histogram
from avheadd.bus.node import Inbox, Outbox, new_context
from avheadd.config import Config
from avheadd.messages.base import Message
from avheadd.messages.health import Health, Mode, State
from avheadd.messages.requests import Command
from avheadd.messages.topics import BY_KIND, MalformedError, decode
from avheadd.stage import TICK, Reporting, Sensor, Stage
from avheadd.units import SECOND

HEARTBEAT = SECOND // 4


class Launch(msgspec.Struct, frozen=True, kw_only=True):
    """All that a worker is told when it is spawned."""

    name: str
    entry: str  # "module:function", called with the Link
    listens: tuple[str, ...]
    peers: tuple[str, ...]
    config: Config
    directory: str  # private to this daemon, and removed when it stops
    state_dir: str  # what is kept between runs
    scene: str | None  # the simulator's, by name or path; None on a real head
    supervisor_pid: int
    priority: int  # SCHED_FIFO, or 0 for none
    reopens: bool  # whether this process can open its device again after losing it
    attempt: int = 0  # how many processes in a row have failed to open it


class Link:
    """A worker's entry function takes a Link and runs until `stopping`. If it raises DeviceError, the fault is shown
    in `status` and the function is called again after a pause."""

    def __init__(self, launch: Launch, on_running: Callable[[], None] = lambda: None) -> None:
        self.name, self.config, self.scene = launch.name, launch.config, launch.scene
        self.directory, self.state_dir = Path(launch.directory), Path(launch.state_dir)
        self.context = new_context()
        self.outbox = Outbox(self.context, self.directory, self.name)
        self.inbox = Inbox(self.context, self.directory, launch.peers)
        for topic in launch.listens:
            self.inbox.listen(topic)
        self.mode = Mode(t=0)
        self.stopping = False
        self.state: State = "starting"
        self.latency: defaultdict[str, Histogram] = defaultdict(Histogram)
        self._on_running = on_running
        self._next_beat = self._dropped = 0

    def publish(self, messages: Iterable[Message]) -> None:
        """A public message with `arrived` set counts toward its topic's latency."""
        for message in messages:
            self.outbox.send(message)
            if message.arrived and (topic := BY_KIND[type(message)]).channel == "public":
                self.latency[topic.name].add(time.monotonic_ns() - message.arrived)

    def receive(self, until: int = 0, *descriptors: int) -> Iterator[Message]:
        """What has arrived, less the commands for other workers. If nothing has, it waits until that time, or until
        one of `descriptors` can be read."""
        for topic, payload in self.inbox.frames(until, descriptors):
            try:
                message = decode(topic, payload)
            except MalformedError:
                self._dropped += 1
                continue
            if type(message) is Mode:
                self.mode = message
            if type(message) is not Command or message.request.worker == self.name:
                yield message

    def beat(self, *parts: Reporting) -> None:
        """Call this from the worker's own loop, as often as convenient: silence gets the worker restarted."""
        now = time.monotonic_ns()
        if now >= self._next_beat or self.state != "running":
            if self.state != "running":
                self._on_running()
            self._next_beat = now + HEARTBEAT
            faults = [fault for part in parts for fault in part.faults()]
            self.report("running", faults, {key: value for part in parts for key, value in part.details().items()})

    def report(self, state: State, faults: list[str], details: dict[str, object]) -> None:
        self.state = state
        latency = {name: histogram.summary() for name, histogram in self.latency.items()}
        self.outbox.send(
            Health(
                t=time.monotonic_ns(),
                worker=self.name,
                pid=os.getpid(),
                state=state,
                faults=faults,
                details=details,
                latency=latency,
                dropped=self._dropped,
            )
        )


def run_stage(link: Link, stage: Stage, after_tick: Callable[[int], None] | None = None) -> None:
    """Feeds a stage from the bus until the worker is stopped."""
    next_tick = time.monotonic_ns()
    while not link.stopping:
        for message in link.receive(next_tick + stage.tick_slack):
            link.publish(stage.handle(message, time.monotonic_ns()))
        now = time.monotonic_ns()
        if now >= next_tick:
            next_tick = max(next_tick + TICK, now)
            link.publish(stage.tick(now))
            link.beat(stage)
            if after_tick:
                after_tick(now)


def run_sensor(link: Link, sensor: Sensor, stage: Stage) -> None:
    """Feeds a stage from a sensor, then closes it. The bus is read between captures, so that none waits for it."""
    next_tick = time.monotonic_ns()
    with closing(sensor):
        while not link.stopping:
            captured = sensor.read(link.mode)
            now = time.monotonic_ns()
            if captured:
                link.publish(stage.handle(captured, now))
            for message in link.receive():
                link.publish(stage.handle(message, now))
            if now >= next_tick:
                next_tick = max(next_tick + TICK, now)
                link.publish(stage.tick(now))
                link.beat(sensor, stage)
