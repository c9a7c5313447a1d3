"""The pan-tilt neck: between the head frame and the base frame, now and in the recent past."""

import math
from bisect import bisect_right

import numpy as np
from numpy.typing import ArrayLike

from avheadd.config.servo import Servo
from avheadd.geometry.axes import Array
from avheadd.messages.motion import Pose
from avheadd.units import SECOND


def _turns(pan_deg: float, tilt_deg: float) -> tuple[Array, Array]:
    pan, tilt = math.radians(pan_deg), math.radians(tilt_deg)
    return (
        np.array([[math.cos(pan), -math.sin(pan), 0], [math.sin(pan), math.cos(pan), 0], [0, 0, 1]]),
        np.array([[math.cos(tilt), 0, -math.sin(tilt)], [0, 1, 0], [math.sin(tilt), 0, math.cos(tilt)]]),
    )


class Neck:
    """The tilt joint rides on the pan joint. Each turns about its own pivot."""

    def __init__(self, pan_pivot: ArrayLike = (0, 0, 0), tilt_pivot: ArrayLike = (0, 0, 0)) -> None:
        self._pan_pivot = np.asarray(pan_pivot, dtype=float)
        self._tilt_pivot = np.asarray(tilt_pivot, dtype=float)

    @classmethod
    def from_config(cls, servo: Servo | None) -> "Neck":
        return cls(servo.pan.pivot, servo.tilt.pivot) if servo else cls()

    def placement(self, pan_deg: float, tilt_deg: float) -> tuple[Array, Array]:
        """The head's rotation and origin in the base frame."""
        pan, tilt = _turns(pan_deg, tilt_deg)
        return pan @ tilt, pan @ (self._tilt_pivot - tilt @ self._tilt_pivot - self._pan_pivot) + self._pan_pivot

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
        index = bisect_right(self._times, t)
        if not self._poses:
            return 0.0, 0.0
        if index == 0 or len(self._poses) == 1:
            return self._poses[0].pan_deg, self._poses[0].tilt_deg
        if index == len(self._poses):
            index -= 1
            t = min(t, self._times[-1] + self._EXTRAPOLATION * self._poses[-1].moving)
        before, after = self._poses[index - 1], self._poses[index]
        share = (t - before.t) / (after.t - before.t)
        return (
            before.pan_deg + share * (after.pan_deg - before.pan_deg),
            before.tilt_deg + share * (after.tilt_deg - before.tilt_deg),
        )
