"""Keeps the head from chasing its own motors, should the audio stage take them for a source."""

import math
from bisect import bisect_left

from avheadd.fusion.body import Cone
from avheadd.geometry.axes import wrap_deg
from avheadd.messages.motion import Pose
from avheadd.units import MILLISECOND, SECOND

AUDIBLE_DEG_S = 8.0
BEFORE = 50 * MILLISECOND  # a motor may be heard this long before a pose shows it running
AFTER = 60 * MILLISECOND  # and it echoes for this long
TELLING_TURN_DEG = 6.0
TELLING_SINE = 0.06
KEPT = 1024


class Motors:
    """A source that begins while they run is withheld until it outlasts them, or shifts as the head turns."""

    def __init__(self) -> None:
        self._loud: list[int] = []  # the times when they ran
        self._pose: Pose | None = None
        self._suspects: dict[int, Cone] = {}  # each one's first bearing

    def follow(self, pose: Pose) -> None:
        last, self._pose = self._pose, pose
        if last and pose.moving:
            step = math.hypot(pose.pan_deg - last.pan_deg, pose.tilt_deg - last.tilt_deg)
            if not last.moving or step * SECOND > AUDIBLE_DEG_S * (pose.t - last.t):
                self._loud.append(pose.t)
                del self._loud[:-KEPT]

    def ran(self, since: int, until: int) -> bool:
        index = bisect_left(self._loud, since)
        return index < len(self._loud) and self._loud[index] < until

    def heard_in(self, cone: Cone, heard_at: int) -> bool:
        """Whether they are in the sound behind a bearing, which goes up to `heard_at`."""
        return self.ran(cone.t - AFTER, heard_at + BEFORE)

    def explain(self, source: int, cone: Cone, heard_at: int) -> bool:
        """Whether a source that isn't known yet could be the motors."""
        if self.heard_in(cone, heard_at):
            first = self._suspects.setdefault(source, cone)
            turned = abs(wrap_deg(cone.facing_deg - first.facing_deg)) > TELLING_TURN_DEG
            if not (turned and abs(cone.sine - first.sine) > TELLING_SINE):
                return True
        self._suspects.pop(source, None)
        return False

    def forget(self) -> None:
        """Call this in silence."""
        self._suspects.clear()
