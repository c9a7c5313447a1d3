"""Moves the servos by hand: slowly, in their own degrees, and as far as the user says."""

from msgspec.structs import replace

from avheadd.config import Config
from avheadd.config.servo import CONTROLLERS, UNKNOWN_TRAVEL_SPEED_DEG_S, Servo
from avheadd.geometry.axes import clamp
from avheadd.messages.attention import Gaze
from avheadd.servo.drivers.base import Angles
from avheadd.servo.port import Port
from avheadd.servo.stage import ServoStage
from avheadd.setup.checkup import Parts
from avheadd.units import SECOND

ARRIVED_DEG = 0.5
MOST_STRAIN_DEG = 5.0  # how far a target may get ahead of a servo that has met a stop
SLACK_S = 0.3


class Jog:
    """Its angles are the shafts'. `home` is where the head returns to, even if we die."""

    def __init__(self, servo: Servo, port: Port, parts: Parts) -> None:
        self._servo, self._port, self._parts = servo, port, parts
        self.reach = CONTROLLERS[servo.driver].reach_deg
        self._speeds = [min(axis.speed_deg_s, UNKNOWN_TRAVEL_SPEED_DEG_S) * axis.scale for axis in servo.axes.values()]
        last_known = parts.last_pose.angles if parts.last_pose else None
        self._connect([axis.to_shaft(axis.rest_deg) for axis in servo.axes.values()], last_known)
        self.set_home(list(self.angles))

    @property
    def angles(self) -> Angles:
        return self.stage.driver.last_known

    def set_home(self, home: list[float]) -> None:
        self._connect(home, self.angles)

    def step(self) -> None:
        self._now = self._parts.pause()
        if self.stage.tick(self._now):
            self._send()

    def go(self, axis: int, angle: float) -> None:
        """Returns when it is there, or should have been."""
        self.target[axis] = self._reachable(angle)
        self._send()
        end = self._now + (abs(self.target[axis] - self.angles[axis]) / self._speeds[axis] + SLACK_S) * SECOND
        while abs(self.target[axis] - self.angles[axis]) > ARRIVED_DEG and self._now < end:
            self.step()

    def nudge(self, axis: int, by: float) -> None:
        here = self.angles[axis]
        self.go(axis, clamp(self.target[axis] + by, here - MOST_STRAIN_DEG, here + MOST_STRAIN_DEG))

    def settle(self) -> None:
        end = self._now + SLACK_S * SECOND
        while self._now < end:
            self.step()

    def finish(self) -> None:
        for axis, angle in enumerate(self.home):
            self.go(axis, angle)
        self.settle()
        if self._parts.last_pose:
            self._parts.last_pose.save(self.angles)
        if self._servo.release:
            self.stage.driver.release()

    def _reachable(self, angle: float) -> float:
        return clamp(angle, -self.reach, self.reach)

    def _send(self) -> None:
        self.stage.handle(Gaze(t=self._now, pan_deg=self.target[0], tilt_deg=self.target[1]), self._now)

    def _connect(self, home: list[float], last_known: Angles | None) -> None:
        self.home = [*map(self._reachable, home)]
        plain = {"travel_deg": (-self.reach, self.reach), "centre_deg": 0.0, "scale": 1.0, "reversed": False}
        pan, tilt = (
            replace(axis, **plain, rest_deg=rest, speed_deg_s=speed)
            for axis, rest, speed in zip(self._servo.axes.values(), self.home, self._speeds, strict=True)
        )
        self.stage = ServoStage(Config(servo=replace(self._servo, pan=pan, tilt=tilt)), self._port, last_known)
        while not self.stage.pose:
            self._now = self._parts.pause()
            self.stage.tick(self._now)
        self.target = list(self.angles)
