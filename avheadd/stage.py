"""The two things that a worker is made of: a stage, which computes, and for some a sensor, which captures."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from avheadd.messages.base import Message
from avheadd.messages.health import Mode
from avheadd.units import SECOND

TICK = SECOND // 20


class Reporting:
    """What a part says of itself in `status`."""

    def faults(self) -> list[str]:
        """What is wrong now, each with its next step. The log repeats a text when it changes, so keep it steady."""
        return []

    def details(self) -> dict[str, Any]:
        return {}


class Stage(Reporting, ABC):
    """Takes messages and returns messages. It knows no socket, file or clock, so the daemon, a replay and a
    lockstep simulation all run the same code. `now` is the time of handling, in nanoseconds."""

    tick_slack = 0  # how long a tick may wait for a message, to share its wake-up

    @abstractmethod
    def handle(self, message: Message, now: int) -> Sequence[Message]:
        """Return the most urgent message first. A `Command` for this worker gets its reply; others never arrive."""

    def tick(self, now: int) -> Sequence[Message]:
        """Called every TICK."""
        return ()


class Sensor(Reporting, ABC):
    """An open device, real or simulated. Opening or reading raises DeviceError when it is missing or has stopped."""

    @abstractmethod
    def read(self, mode: Mode) -> Message | None:
        """Waits for the next `Pcm` or `Frames`, with `arrived` set, or gives None after about a quarter second."""

    @abstractmethod
    def close(self) -> None: ...
