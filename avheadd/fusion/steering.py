"""From where the head should look to the Gaze messages that tell it: within its limits, and only when they are news."""

import math

from avheadd.config.servo import Axis, Servo
from avheadd.geometry.axes import clamp, wrap_deg
from avheadd.geometry.neck import PoseHistory
from avheadd.messages.attention import Gaze
from avheadd.units import SECOND

REPEAT = SECOND // 5  # so that a restarted servo worker resumes
ARRIVED_DEG = 2.5
IN_VIEW_DEG = 25.0  # how far beyond the pan limit the cameras can still be expected to find something
LATE_S = 0.5  # a head that is this much later than it should be is taken to have got as far as it will

_UNBOUNDED_PAN = Axis(travel_deg=(-180.0, 180.0))
_UNBOUNDED_TILT = Axis(travel_deg=(-90.0, 90.0))


class Steering:
    def __init__(self, servo: Servo | None, poses: PoseHistory) -> None:
        self.pan, self.tilt = (servo.pan, servo.tilt) if servo else (_UNBOUNDED_PAN, _UNBOUNDED_TILT)
        self.gaze: Gaze | None = None
        self.short_deg = (0.0, 0.0)  # how far the limits keep the pan and the tilt from where they were sent
        self._pan_limits, self._tilt_limits = self.pan.limits_deg, self.tilt.limits_deg
        self._poses = poses
        self._due = 0

    def reaches(self, azimuth_deg: float) -> bool:
        return self._pan_limits[0] <= azimuth_deg <= self._pan_limits[1]

    def way_to(self, pan_deg: float, from_deg: float, may_cross: bool) -> float:
        """The same direction, by the way that the head should take: the short one or, if a limit blocks that and it
        `may_cross`, the long one where that brings the target into view."""
        near = from_deg + wrap_deg(pan_deg - from_deg)
        miss = near - self.limited(near)
        if not (miss and may_cross):
            return near
        far = near - math.copysign(360.0, miss)
        far_miss = abs(far - self.limited(far))
        return far if not far_miss or far_miss < IN_VIEW_DEG < abs(miss) - far_miss else near

    def limited(self, pan_deg: float) -> float:
        return clamp(pan_deg, *self._pan_limits)

    def point(
        self, pan_deg: float, tilt_deg: float, now: int, reason: str, object: int | None = None, deadband: float = 0.0
    ) -> Gaze | None:
        """The command, unless the last one is within `deadband` of it."""
        pan, tilt = self.limited(pan_deg), clamp(tilt_deg, *self._tilt_limits)
        self.short_deg = pan_deg - pan, tilt_deg - tilt
        if gaze := self.gaze:
            step = max(abs(pan - gaze.pan_deg), abs(tilt - gaze.tilt_deg))
            if step < deadband:
                if gaze.object != object or gaze.reason != reason:
                    self.gaze = Gaze(
                        t=gaze.t, pan_deg=gaze.pan_deg, tilt_deg=gaze.tilt_deg, object=object, reason=reason
                    )
                return None
        self.gaze = Gaze(t=now, pan_deg=pan, tilt_deg=tilt, object=object, reason=reason)
        if not gaze or step > ARRIVED_DEG:
            self._due = 0
        return self.gaze

    def hold(self, now: int, reason: str) -> None:
        """Keeps the head where it was last sent or, having sent it nowhere, where it stands."""
        if self.gaze:
            self.point(self.gaze.pan_deg, self.gaze.tilt_deg, now, reason, deadband=math.inf)
        elif (pose := self._poses.latest) and not pose.moving:
            self.halt(now, reason)

    def halt(self, now: int, reason: str) -> None:
        """The next `repeat` sends the head to where it is now."""
        self.point(*self._poses.at(now), now - REPEAT, reason)

    def rest(self, now: int) -> Gaze | None:
        return self.point(self.pan.rest_deg, self.tilt.rest_deg, now, "resting", deadband=ARRIVED_DEG)

    def repeat(self, now: int) -> Gaze | None:
        if not (gaze := self.gaze) or now - gaze.t < REPEAT:
            return None
        self.gaze = Gaze(t=now, pan_deg=gaze.pan_deg, tilt_deg=gaze.tilt_deg, object=gaze.object, reason=gaze.reason)
        return self.gaze

    def arrived(self, now: int) -> bool:
        if not (gaze := self.gaze) or not (pose := self._poses.latest):
            return True
        pan, tilt = abs(gaze.pan_deg - pose.pan_deg), abs(gaze.tilt_deg - pose.tilt_deg)
        if not self._due:
            self._due = now + round((LATE_S + max(_move_s(pan, self.pan), _move_s(tilt, self.tilt))) * SECOND)
        return max(pan, tilt) < ARRIVED_DEG or now > self._due


def _move_s(distance_deg: float, axis: Axis) -> float:
    """At most how long a move takes."""
    return distance_deg / axis.top_speed_deg_s + axis.top_speed_deg_s / axis.acceleration_deg_s2
