"""What the head was doing when a sound was captured."""

import math

from avheadd.geometry.neck import PoseHistory
from avheadd.messages.motion import Pose
from avheadd.units import MILLISECOND

BEFORE = 60 * MILLISECOND  # motors may be heard this long before a pose says that they run, given the clocks' errors
AFTER = 120 * MILLISECOND  # and they linger in the window and the room for this long
CRAWL_DEG_S = 1.0


class Motion:
    """Poses may come well ahead of the sound that they belong with, or a little behind it."""

    def __init__(self) -> None:
        self._poses = PoseHistory()
        self._heard_to = 0
        self._loud_from = self._loud_until = 0
        self._pan_deg: float | None = None

    def add(self, pose: Pose) -> None:
        if not math.isfinite(pose.pan_deg + pose.tilt_deg):
            return
        self._poses.add(pose)
        if pose.moving:
            if self._loud_until <= self._heard_to:
                self._loud_from = pose.t - BEFORE
            self._loud_until = pose.t + AFTER

    def advance(self, t: int) -> tuple[float, float]:
        """The radians turned to the left since the last call, and the motors' speed, or 0 if they are silent."""
        if not self._poses.latest:
            return 0.0, 0.0
        pan_deg, _, pan_rate, tilt_rate = self._poses.motion(t)
        turned = 0.0 if self._pan_deg is None else math.radians(pan_deg - self._pan_deg)
        self._heard_to, self._pan_deg = t, pan_deg
        loud = self._loud_from <= t < self._loud_until
        return turned, max(math.hypot(pan_rate, tilt_rate), CRAWL_DEG_S) if loud else 0.0
