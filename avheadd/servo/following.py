"""Notices a servo that takes its commands and doesn't carry them out."""

from avheadd.servo.drivers.base import Angles, Reading
from avheadd.units import SECOND

CLOSE_ENOUGH_DEG = 4.0  # a loaded servo sags by less
LEAST_MOVE_DEG = 0.5
PATIENCE = SECOND


class Following:
    def __init__(self) -> None:
        self.stuck: list[str] = []  # the axes' names
        self._well: dict[str, tuple[int, float]] = {}  # when and where each was last on target, or on the move

    def watch(self, target: Angles | None, reading: Reading) -> None:
        self.stuck = []
        for name, goal, angle in zip(("pan", "tilt"), target or reading.angles, reading.angles, strict=True):
            since, was = self._well.setdefault(name, (reading.t, angle))
            if abs(goal - angle) < CLOSE_ENOUGH_DEG or abs(angle - was) > LEAST_MOVE_DEG:
                self._well[name] = reading.t, angle
            elif reading.t - since > PATIENCE:
                self.stuck.append(name)
