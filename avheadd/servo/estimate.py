"""Where the shafts are, from a driver's readings."""

import math
from collections import deque

from avheadd.servo.drivers.base import Angles, Reading
from avheadd.units import SECOND

STILL_WITHIN_DEG = 0.2  # above the flicker of a 12-bit encoder
STILL_AFTER = SECOND * 6 // 100


class Follower:
    """A critically damped servo, which trails a steady ramp by `lag` seconds."""

    def __init__(self, angle: float, lag: float) -> None:
        self.angle = self.goal = angle
        self._speed = 0.0
        self._lag = lag

    def advance(self, seconds: float) -> None:
        if not self._lag:
            self.angle = self.goal
            return
        rate, error = 2 / self._lag, self.angle - self.goal
        decay, slope = math.exp(-rate * seconds), self._speed + rate * error
        self.angle = self.goal + (error + slope * seconds) * decay
        self._speed = (self._speed - rate * slope * seconds) * decay


class Estimate:
    def __init__(self, first: Reading, lags: tuple[float, float]) -> None:
        self._followers = Follower(first.angles[0], lags[0]), Follower(first.angles[1], lags[1])
        self._settling = STILL_AFTER + round(2 * max(lags) * SECOND)
        self._t = first.t
        self._ahead: deque[Reading] = deque()
        self._anchor = first.angles
        self.moving_until = 0

    def add(self, reading: Reading) -> None:
        self._ahead.append(reading)
        if math.dist(reading.angles, self._anchor) > STILL_WITHIN_DEG:
            self._anchor = reading.angles
            self.stir(reading.t)

    def stir(self, t: int) -> None:
        self.moving_until = max(self.moving_until, t + self._settling)

    def at(self, t: int) -> Angles:
        """`t` must not go back."""
        pan, tilt = self._followers
        while self._ahead and self._ahead[0].t <= t:
            reading = self._ahead.popleft()
            self._advance(reading.t)
            pan.goal, tilt.goal = reading.angles
        self._advance(t)
        return pan.angle, tilt.angle

    def _advance(self, t: int) -> None:
        for follower in self._followers:
            follower.advance(max(t - self._t, 0) / SECOND)
        self._t = max(t, self._t)
