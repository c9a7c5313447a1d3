"""The pan-tilt neck: between the head frame and the base frame, now and in the recent past."""

import math
from bisect import bisect_right

import numpy as np
from numpy.typing import ArrayLike

from avheadd.config.servo import Servo
from avheadd.geometry.axes import Array
from avheadd.messages.base import Vector
from avheadd.messages.motion import Pose
from avheadd.units import SECOND


def rotated(vector: Vector, pan_deg: float, tilt_deg: float = 0.0) -> Vector:
    """Tilted, then panned, about the origin."""
    x, y, z = vector
    if tilt_deg:
        tilt = math.radians(tilt_deg)
        cos, sin = math.cos(tilt), math.sin(tilt)
        x, z = cos * x - sin * z, sin * x + cos * z
    pan = math.radians(pan_deg)
    cos, sin = math.cos(pan), math.sin(pan)
    return cos * x - sin * y, sin * x + cos * y, z


def _sighting_deg(along: float, across: float, offset: float) -> float:
    """The angle of a joint whose line of sight passes `offset` short of its pivot, for a point seen from the pivot."""
    reach = math.hypot(along, across)
    return math.degrees(math.atan2(across, along) + (math.asin(offset / reach) if reach > abs(offset) else 0.0))


class Neck:
    """The tilt joint rides on the pan joint. Each turns about its own pivot.

    `place` and `aim` take one point and use no numpy, which would cost more than the rest of a reflex."""

    def __init__(self, pan_pivot: Vector = (0, 0, 0), tilt_pivot: Vector = (0, 0, 0)) -> None:
        self._pan_pivot, self._tilt_pivot = pan_pivot, tilt_pivot

    @classmethod
    def from_config(cls, servo: Servo | None) -> "Neck":
        return cls(servo.pan.pivot, servo.tilt.pivot) if servo else cls()

    def place(self, point: Vector, pan_deg: float, tilt_deg: float) -> Vector:
        """A head-frame point in the base frame."""
        (pan_x, pan_y, _), (tilt_x, _, tilt_z) = self._pan_pivot, self._tilt_pivot
        x, y, z = rotated((point[0] - tilt_x, point[1], point[2] - tilt_z), 0.0, tilt_deg)
        x, y, z = rotated((x + tilt_x - pan_x, y - pan_y, z + tilt_z), pan_deg)
        return x + pan_x, y + pan_y, z

    def aim(self, point: Vector) -> tuple[float, float]:
        """The pan and tilt that put a base-frame point straight ahead of the cameras."""
        (pan_x, pan_y, _), (tilt_x, _, tilt_z) = self._pan_pivot, self._tilt_pivot
        x, y = point[0] - pan_x, point[1] - pan_y
        ahead = math.sqrt(max(0.0, x * x + y * y - pan_y * pan_y)) + pan_x
        return _sighting_deg(x, y, pan_y), _sighting_deg(ahead - tilt_x, point[2] - tilt_z, tilt_z)

    def placement(self, pan_deg: float, tilt_deg: float) -> tuple[Array, Array]:
        """The head's rotation and origin in the base frame."""
        axes = [rotated(axis, pan_deg, tilt_deg) for axis in ((1, 0, 0), (0, 1, 0), (0, 0, 1))]
        return np.array(axes, dtype=float).T, np.array(self.place((0, 0, 0), pan_deg, tilt_deg), dtype=float)

    def to_base(self, points: ArrayLike, pan_deg: float, tilt_deg: float) -> Array:
        rotation, origin = self.placement(pan_deg, tilt_deg)
        return np.asarray(np.asarray(points, dtype=float) @ rotation.T + origin)

    def to_head(self, points: ArrayLike, pan_deg: float, tilt_deg: float) -> Array:
        rotation, origin = self.placement(pan_deg, tilt_deg)
        return np.asarray((np.asarray(points, dtype=float) - origin) @ rotation)


class PoseHistory:
    """The head's last few seconds, so that what was captured is joined to the pose at its capture."""

    _KEPT = 256
    _EXTRAPOLATION = SECOND // 20

    def __init__(self) -> None:
        self._times: list[int] = []
        self._poses: list[Pose] = []

    @property
    def latest(self) -> Pose | None:
        return self._poses[-1] if self._poses else None

    def add(self, pose: Pose) -> None:
        if self._times and pose.t <= self._times[-1]:
            return
        self._times.append(pose.t)
        self._poses.append(pose)
        if len(self._times) > 2 * self._KEPT:
            del self._times[: self._KEPT], self._poses[: self._KEPT]

    def at(self, t: int) -> tuple[float, float]:
        """Pan and tilt in degrees; zero for a head that has reported none. A moving head is extrapolated briefly."""
        return self.motion(t)[:2]

    def motion(self, t: int) -> tuple[float, float, float, float]:
        """Pan and tilt as from `at`, then how fast each changes, in degrees a second."""
        if not self._poses:
            return 0.0, 0.0, 0.0, 0.0
        index = bisect_right(self._times, t)
        if index == 0 or len(self._poses) == 1:
            return self._poses[0].pan_deg, self._poses[0].tilt_deg, 0.0, 0.0
        if index == len(self._poses):
            index -= 1
            last = self._poses[index]
            if not last.moving:
                return last.pan_deg, last.tilt_deg, 0.0, 0.0
            t = min(t, last.t + self._EXTRAPOLATION)
        before, after = self._poses[index - 1], self._poses[index]
        span, elapsed = (after.t - before.t) / SECOND, (t - before.t) / SECOND
        pan_rate, tilt_rate = (after.pan_deg - before.pan_deg) / span, (after.tilt_deg - before.tilt_deg) / span
        return before.pan_deg + elapsed * pan_rate, before.tilt_deg + elapsed * tilt_rate, pan_rate, tilt_rate
