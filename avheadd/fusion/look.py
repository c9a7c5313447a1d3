"""One look at one thing: turn to it, and if the cameras find nothing there, search for it."""

import math

from avheadd.fusion.body import Body
from avheadd.fusion.steering import IN_VIEW_DEG, Steering
from avheadd.fusion.things import Place, Target, Voice
from avheadd.geometry.axes import clamp
from avheadd.geometry.ears import USUAL_DISTANCE
from avheadd.messages.attention import Gaze
from avheadd.units import MILLISECOND

SEEN_DEADBAND_DEG = 0.4
HEARD_DEADBAND_DEG = 0.8
PAUSE = 300 * MILLISECOND  # at each stop, for late frames to come in
GLANCE_DEG = 15.0  # enough of a turn to tell front from back
SHORT_DEG = 1.0  # the ears leave the last of a turn to the eyes, so that their error is not an overshoot

Stop = tuple[float, float, str]  # pan and tilt, from the sound and from eye level, and what the stop is for


class Look:
    def __init__(self, target: Target, body: Body, steering: Steering, now: int) -> None:
        self.target = target
        self.arrived = 0  # when the head first faced the target
        self._body, self._steering = body, steering
        self._from_deg = self._goal_deg = body.poses.at(now)[0]
        self._search_deg = 0.0
        self._stops: list[Stop] = []
        self._stopped = 0  # when the head reached the stop that it is at
        self._planned = isinstance(target, Place)
        target.attended = now

    @property
    def reason(self) -> str:
        if isinstance(self.target, Voice):
            return self.target.why
        return "staying with what it heard" if self.target.sounds else f"following a {self.target.kind}"

    @property
    def complete(self) -> bool:
        """The head has faced the target, and found it or given up."""
        return bool(self.arrived) and self._planned and not self._stops

    def steer(self, now: int) -> Gaze | None:
        target = self.target
        if isinstance(target, Place):
            return self._by_eye(target, now)
        return self._by_eye(target.found_at, now) if target.found_at else self._by_ear(target, now)

    def advance(self, now: int, search_deg: float) -> None:
        """`search_deg` is how far up and down to search, or 0 for not at all."""
        target = self.target
        target.attended, self._search_deg = now, search_deg
        if isinstance(target, Voice) and target.seen_at:
            self._stops, self._planned = [], True
        elif isinstance(target, Voice) and target.side.settled and self._stops and self._stops[-1][0]:
            del self._stops[-1]
        if not self._steering.arrived(now):
            self._stopped = 0
            return
        self.arrived, self._stopped = self.arrived or now, self._stopped or now
        if isinstance(target, Place):
            return
        target.faced, target.owed_a_look = target.faced or now, False
        if now - self._stopped < PAUSE or self.complete:
            return
        self._stopped = 0
        if self._planned:
            del self._stops[0]
        else:
            self._stops, self._planned = self._plan(target), True

    def _by_eye(self, place: Place, now: int) -> Gaze | None:
        pan, tilt = self._body.aim(place.azimuth_deg, place.elevation_deg, place.distance)
        return self._steering.point(self._way_to(pan, True), tilt, now, self.reason, place.id, SEEN_DEADBAND_DEG)

    def _by_ear(self, voice: Voice, now: int) -> Gaze | None:
        pan, tilt = self._body.aim(voice.azimuth_deg, 0.0, USUAL_DISTANCE)[0], self._steering.tilt.rest_deg
        pan, reason = self._way_to(pan, voice.side.settled or voice.side.behind), voice.why
        if self._search_deg and not self.complete:
            pan -= clamp(pan - self._from_deg, -SHORT_DEG, SHORT_DEG)
        if self._stops:
            aside, up, reason = self._stops[0]
            pan, tilt = pan + aside, tilt + up
        elif (remembered := voice.place) and remembered.look:
            tilt = self._body.aim(remembered.azimuth_deg, remembered.elevation_deg, remembered.distance)[1]
        return self._steering.point(pan, tilt, now, reason, voice.id, HEARD_DEADBAND_DEG)

    def _way_to(self, pan_deg: float, may_cross: bool) -> float:
        """From the last goal and not from the pose, so that a way once taken is kept to."""
        pan_deg = self._steering.way_to(pan_deg, self._goal_deg, may_cross)
        self._goal_deg = self._steering.limited(pan_deg)
        return pan_deg

    def _plan(self, voice: Voice) -> list[Stop]:
        short = self._steering.short_deg[0]
        if voice.searched or voice.found or abs(short) > IN_VIEW_DEG:
            return []
        voice.searched = True
        stops: list[Stop] = []
        if search_deg := self._search_deg:
            stops = [(0.0, search_deg, "searching above"), (0.0, -search_deg, "searching below")]
        if voice.sounding and not (voice.side.settled or short) and self._body.poses.latest:
            stops.append((self._glance_deg(voice), 0.0, "glancing aside, to tell front from back"))
        return stops

    def _glance_deg(self, voice: Voice) -> float:
        """Toward the side that the sound is on, if the neck has room there."""
        glance = math.copysign(GLANCE_DEG, voice.cone.sine)
        return glance if self._steering.reaches(self._goal_deg + glance) else -glance
