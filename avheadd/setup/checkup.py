"""What `avheadd doctor` works with: the head's parts, real or simulated, and the user who watches them."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, Literal, NamedTuple

from avheadd.config import Config
from avheadd.config.servo import Servo
from avheadd.servo.last_pose import LastPose
from avheadd.servo.port import Port
from avheadd.stage import Sensor

Level = Literal["ok", "note", "mended", "failed"]
Direction = Literal["left", "right", "up", "down"]
Cue = Literal["clap left", "clap right", "light left", "turn", "travel"]

DIRECTIONS: dict[str, tuple[Direction, Direction]] = {
    "pan": ("left", "right"),
    "tilt": ("up", "down"),
}  # positive first


class Finding(NamedTuple):
    part: str
    level: Level
    text: str


class Parts(ABC):
    """Opening raises DeviceError."""

    last_pose: LastPose | None = None  # shared with the daemon, so that neither makes the head jump

    @abstractmethod
    def microphones(self, config: Config) -> AbstractContextManager[Sensor]: ...

    @abstractmethod
    def cameras(self, config: Config) -> AbstractContextManager[Sensor]: ...

    @abstractmethod
    def port(self, servo: Servo) -> AbstractContextManager[Port]: ...

    @abstractmethod
    def pause(self) -> int:
        """Lets a few milliseconds pass, and returns the time."""


class User(ABC):
    idle: Callable[[], None] | None = None  # to be called all the time while waiting for an answer

    @abstractmethod
    def say(self, text: str) -> None: ...

    @abstractmethod
    def ready(self, cue: Cue, instruction: str) -> bool:
        """Whether they will do it, or would rather skip it."""

    @abstractmethod
    def which_way(self, question: str) -> Direction | Literal["still", "again"]:
        """The way that the head just turned, from its own point of view."""

    @abstractmethod
    def nudge(self, axis: str, toward: Direction | Literal["centre"], angle_deg: float) -> int:
        """1 to go left or up, -1 for right or down, and 0 when the head is where it should be."""


class Checkup:
    """One run's findings, and the changes to the config that follow from them."""

    def __init__(self, parts: Parts, report: Callable[[Finding], None]) -> None:
        self.parts, self._report = parts, report
        self.findings: list[Finding] = []
        self.changes: dict[str, Any] = {}

    def found(self, part: str, level: Level, text: str) -> None:
        self.findings.append(Finding(part, level, text[0].upper() + text[1:].rstrip(".") + "."))
        self._report(self.findings[-1])

    def failed(self, part: str | None = None) -> bool:
        return any(finding.level == "failed" and part in (None, finding.part) for finding in self.findings)
