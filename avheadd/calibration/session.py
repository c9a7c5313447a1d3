"""The head's senses and neck, for the length of a calibration: a running daemon, one of our own, or a simulation."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from avheadd.bus.endpoints import probe
from avheadd.calibration.target import Target
from avheadd.client import Client
from avheadd.config import Config
from avheadd.config.reading import load_config
from avheadd.daemon.leases import MEDIA
from avheadd.daemon.scheduling import die_with
from avheadd.errors import AvheaddError, DeviceError
from avheadd.messages.base import Message
from avheadd.messages.health import Mode, Status
from avheadd.messages.requests import Describe, LeaseKind, Look
from avheadd.messages.topics import BY_NAME

if TYPE_CHECKING:
    from avheadd.sim.lockstep import Lockstep

STARTUP_PATIENCE_S = 30.0
DEVICE_PATIENCE_S = 5.0
POLL_S = 0.05


class Session(ABC):
    """While it is open the head keeps still, unless told to `look`, and learns nothing."""

    config: Config  # what the stages run on

    @abstractmethod
    def run(self, seconds: float) -> Iterator[Message]:
        """The session's topics for this long. Nothing is lost between calls."""

    @abstractmethod
    def look(self, pan_deg: float, tilt_deg: float) -> None:
        """Starts a turn, within the head's limits."""


class Simulated(Session):
    def __init__(self, sim: "Lockstep", topics: Collection[str], *, torch: bool = True) -> None:
        self.config, self._sim, self._topics = sim.config, sim, topics
        sim.send(Mode(t=sim.now, controlled=True, paused=not torch, calibrating=torch))

    def run(self, seconds: float) -> Iterator[Message]:
        return (message for message in self._sim.run(seconds) if message.topic_name in self._topics)

    def look(self, pan_deg: float, tilt_deg: float) -> None:
        self._sim.request(Look(pan_deg, tilt_deg))


class _Live(Session):
    def __init__(self, client: Client, config: Config, topics: Collection[str]) -> None:
        self.config, self._client, self._messages = config, client, client.messages(*topics)

    def run(self, seconds: float) -> Iterator[Message]:
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            if message := self._messages.get(POLL_S):
                yield message
            else:
                self._client.latest(Status)  # raises if the daemon has gone

    def look(self, pan_deg: float, tilt_deg: float) -> None:
        self._client.look_at(pan_deg, tilt_deg)


@contextmanager
def open_session(target: Target, topics: Collection[str], *, torch: bool = True) -> Iterator[Session]:
    """`topics` may include raw media. With `torch`, exposure is short and steady noise is a source."""
    if target.scene and not target.endpoint:
        from avheadd.sim.lockstep import Lockstep

        yield Simulated(Lockstep(target.scene, target.config, stages={"classify": None}), topics, torch=torch)
        return
    leases: list[LeaseKind] = ["control", "calibration" if torch else "pause"]
    leases += [kind for kind in MEDIA if kind in topics]
    with ExitStack() as stack:
        client = stack.enter_context(Client(target.endpoint or stack.enter_context(_own_daemon(target.path))))
        config = msgspec.convert(client.request(Describe())["config"], Config)
        if target.reader:
            _check_current(config, target)
        for kind in leases:
            stack.enter_context(client.lease(kind))
        _wait_for_workers(client, {name for topic in topics for name in BY_NAME[topic].publishers})
        yield _Live(client, config, topics)


def _check_current(running: Config, target: Target) -> None:
    """What is measured under one set of settings would be wrong, or unsafe, under another."""
    saved = load_config(target.path, target.defaults)
    if any(getattr(running, part) != getattr(saved, part) for part in ("audio", "video", "servo", "calibration")):
        raise AvheaddError(f"{target.path} has changed since the daemon read it. Run `avheadd reload` first.")


def _wait_for_workers(client: Client, needed: set[str]) -> None:
    start = time.monotonic()
    for status in client.messages(Status):
        idle = {name: worker for name, worker in status.workers.items() if name in needed and worker.state != "running"}
        if not idle:
            return
        for name, worker in idle.items():
            if time.monotonic() - start > (DEVICE_PATIENCE_S if worker.fault else STARTUP_PATIENCE_S):
                raise DeviceError(f"The {name} worker is not running. {worker.fault or 'Try `avheadd doctor`.'}")


@contextmanager
def _own_daemon(config: Path) -> Iterator[str]:
    """Yields its private endpoint. It parks the head and stops when we do, however that happens."""
    with tempfile.TemporaryDirectory(prefix="avheadd-") as folder, tempfile.TemporaryFile("w+") as log:
        endpoint = f"ipc://{folder}/public"
        daemon = subprocess.Popen(
            [sys.executable, "-P", "-m", "avheadd", "run", f"--config={config}", f"--endpoint={endpoint}", "--quiet"],
            stdout=log,
            stderr=log,
            preexec_fn=partial(die_with, os.getpid(), signal.SIGTERM),
        )
        try:
            deadline = time.monotonic() + STARTUP_PATIENCE_S
            while probe(endpoint):
                if daemon.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise AvheaddError(f"No daemon was running, and ours didn't start. {log.read().strip()}")
                time.sleep(POLL_S)
            yield endpoint
        finally:
            daemon.terminate()
            daemon.wait()
