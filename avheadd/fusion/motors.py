"""Keeps the head from chasing its own motors, should the audio stage take them for a source."""

from bisect import bisect_left

from avheadd.fusion.body import Cone
from avheadd.geometry.axes import wrap_deg
from avheadd.messages.motion import Pose
from avheadd.units import MILLISECOND, SECOND

AUDIBLE_DEG_S = 8.0
BEFORE = 50 * MILLISECOND  # a motor may be heard this long before a pose shows it running
AFTER = 60 * MILLISECOND  # and it echoes for this long
RINGING = 200 * MILLISECOND  # or, faintly, this long
SURE = 0.7
TELLING_TURN_DEG = 6.0
TELLING_SINE = 0.06
KEPT = 1024


class Motors:
    """A source that begins while they run is withheld until it outlasts them, or shifts as the head turns."""

    def __init__(self) -> None:
        self._loud: list[int] = []  # the times when they ran
        self._panned = 0  # the last time that the pan motor did
        self._pose: Pose | None = None
        self._suspects: dict[int, Cone] = {}  # each one's first bearing

    def follow(self, pose: Pose) -> None:
        last, self._pose = self._pose, pose
        if not (last and pose.moving):
            return
        audible = AUDIBLE_DEG_S * (pose.t - last.t) / SECOND
        pan, tilt = abs(pose.pan_deg - last.pan_deg), abs(pose.tilt_deg - last.tilt_deg)
        if not last.moving or max(pan, tilt) > audible:
            self._loud.append(pose.t)
            del self._loud[:-KEPT]
        if pan > audible:
            self._panned = pose.t

    def ran(self, since: int, until: int) -> bool:
        index = bisect_left(self._loud, since)
        return index < len(self._loud) and self._loud[index] < until

    def spoil(self, cone: Cone, heard_at: int, confidence: float) -> bool:
        """Whether to ignore a bearing, whose sound goes up to `heard_at`. One with the motors in it is worth the risk
        only if it is sure and tells where a turn is taking the head."""
        if confidence < SURE:
            return self.ran(cone.t - RINGING, heard_at + BEFORE)
        return self._heard_in(cone, heard_at) and self._panned <= cone.t - AFTER

    def explain(self, source: int, cone: Cone, heard_at: int) -> bool:
        """Whether a source that isn't known yet could be the motors."""
        if self._heard_in(cone, heard_at):
            first = self._suspects.setdefault(source, cone)
            turned = abs(wrap_deg(cone.facing_deg - first.facing_deg)) > TELLING_TURN_DEG
            if not (turned and abs(cone.sine - first.sine) > TELLING_SINE):
                return True
        self._suspects.pop(source, None)
        return False

    def forget(self) -> None:
        """Call this in silence."""
        self._suspects.clear()

    def _heard_in(self, cone: Cone, heard_at: int) -> bool:
        return self.ran(cone.t - AFTER, heard_at + BEFORE)
