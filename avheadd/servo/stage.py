"""Takes `gaze` to the driver, within the limits, and turns the driver's readings into `pose`."""

import math
from collections.abc import Sequence
from typing import Any

from avheadd.config import Config
from avheadd.config.servo import Axis
from avheadd.messages.attention import Gaze
from avheadd.messages.base import Message
from avheadd.messages.motion import Pose
from avheadd.servo.drivers import load_driver
from avheadd.servo.drivers.base import Angles
from avheadd.servo.estimate import STILL_WITHIN_DEG, Estimate
from avheadd.servo.following import CLOSE_ENOUGH_DEG, Following
from avheadd.servo.port import Port
from avheadd.stage import Stage
from avheadd.units import MILLISECOND, SECOND

STALE = SECOND
MOVING_POSE_EVERY = 20 * MILLISECOND
RESTING_POSE_EVERY = 80 * MILLISECOND
RECONNECTING = "The servo controller has stopped answering. If this recurs, check its cable and its power."


def _shaft_target(axis: Axis, head_deg: float) -> float:
    low, high = axis.limits_deg
    return axis.to_shaft(min(max(head_deg, low), high))


class ServoStage(Stage):
    """Call `tick` by `due`, or more often. `last_known` is where the shafts were left, if anyone knows."""

    def __init__(self, config: Config, port: Port, last_known: Angles | None = None) -> None:
        assert config.servo
        self._pan, self._tilt = config.servo.pan, config.servo.tilt
        self.driver = load_driver(config.servo.driver)(config.servo, port, last_known)
        self.due = 0
        self.sent = 0  # counts the commands that reached the port
        self.pose: Pose | None = None
        self._estimate: Estimate | None = None
        self._waiting: Gaze | None = None  # the newest, while the driver isn't ready
        self._target: Angles | None = None
        self._following = Following()
        self._ignored = 0

    def handle(self, message: Message, now: int) -> Sequence[Message]:
        if type(message) is not Gaze:
            return ()
        if abs(now - message.t) > STALE or not math.isfinite(message.pan_deg + message.tilt_deg):
            self._ignored += 1
        elif self.driver.ready:
            target = _shaft_target(self._pan, message.pan_deg), _shaft_target(self._tilt, message.tilt_deg)
            self.driver.move(target, now)
            self.sent += 1
            self._expect(target, now)
        else:
            self._waiting = message
        return ()

    def tick(self, now: int) -> Sequence[Message]:
        if not self.driver.streams and now < self.due:
            return ()
        fresh = self._read(now)
        if self._waiting and self.driver.ready:
            gaze, self._waiting = self._waiting, None
            self.handle(gaze, now)
        moving = bool(self._estimate and now < self._estimate.moving_until)
        if self.pose and now < self.due and moving == self.pose.moving:
            return ()
        every = MOVING_POSE_EVERY if moving else RESTING_POSE_EVERY
        self.due = self.due + every if 0 <= now - self.due < every else now + every
        if not self._estimate or (moving and not fresh and not self.driver.streams):
            return ()  # no pose is better than one that the head has left
        pan, tilt = self._estimate.at(now)
        self.pose = Pose(
            t=now,
            pan_deg=self._pan.to_head(pan),
            tilt_deg=self._tilt.to_head(tilt),
            moving=moving,
            measured=self.driver.measures and fresh,
        )
        return (self.pose,)

    def park(self, now: int) -> None:
        self._waiting = None
        if self.driver.ready:
            self.driver.park(now)
            self._expect(self.driver.rest, now)

    @property
    def parked(self) -> bool:
        still = self.pose and self._estimate and self.pose.t >= self._estimate.moving_until
        return bool(still) and math.dist(self.driver.last_known, self.driver.rest) < CLOSE_ENOUGH_DEG

    def faults(self) -> list[str]:
        stuck = [
            f"The head is not following its commands: the {name} servo stays away from its target. "
            + self.driver.stuck_advice
            for name in self._following.stuck
        ]
        return self.driver.faults() + (stuck if self.driver.ready else [RECONNECTING])

    def details(self) -> dict[str, Any]:
        return {"driver": self.driver.settings.driver, "ignored_commands": self._ignored, **self.driver.details()}

    def _expect(self, target: Angles, now: int) -> None:
        """The motors whine before any reading shows it, and the audio stage must know first."""
        if self._estimate and math.dist(target, self._target or self.driver.last_known) > STILL_WITHIN_DEG:
            if now >= self._estimate.moving_until:
                self.due = now
            self._estimate.stir(now)
        self._target = target

    def _read(self, now: int) -> bool:
        """Returns whether there was a reading."""
        readings = self.driver.poll(now)
        for reading in readings:
            lags = (0.0, 0.0) if self.driver.measures else (self._pan.lag, self._tilt.lag)
            self._estimate = self._estimate or Estimate(reading, lags)
            self._estimate.add(reading)
            self._following.watch(self._target, reading)
        if not self.driver.ready:
            self._target = None
        return bool(readings)
