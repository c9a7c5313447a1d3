"""One look at one thing: turn to it, and if the cameras find nothing there, search for it."""

import math
from typing import NamedTuple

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
LONGEST_GLANCE = 1500 * MILLISECOND  # it ends as soon as the sound is heard again
GLANCE_DEG = 15.0  # enough of a turn to tell front from back
SHORT_DEG = 1.0


class Stop(NamedTuple):
    reason: str
    aside_deg: float = 0.0  # from the sound
    up_deg: float = 0.0  # from eye level
    pause: int = PAUSE


class Look:
    def __init__(self, target: Target, body: Body, steering: Steering, now: int) -> None:
        self.target = target
        self.arrived = 0  # when the head first faced the target
        self._body, self._steering = body, steering
        self._from_deg = self._goal_deg = self._search_pan_deg = body.poses.at(now)[0]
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
        there = self._steering.arrived(now)
        self._stopped = (self._stopped or now) if there else 0
        self.arrived = self.arrived or self._stopped
        if isinstance(target, Place):
            return
        if there:
            target.faced, target.owed_a_look = target.faced or now, False
        if target.seen_at or (target.side.settled and self._stops and self._stops[0].aside_deg):
            self._stops, self._planned = [], True
        elif there and now - self._stopped >= (self._stops[0].pause if self._stops else PAUSE):
            self._move_on(target, now)

    def _by_eye(self, place: Place, now: int) -> Gaze | None:
        pan, tilt = self._body.aim(place.azimuth_deg, place.elevation_deg, place.distance)
        return self._steering.point(self._way_to(pan, True), tilt, now, self.reason, place.id, SEEN_DEADBAND_DEG)

    def _by_ear(self, voice: Voice, now: int) -> Gaze | None:
        pan, tilt = self._body.aim(voice.azimuth_deg, 0.0, USUAL_DISTANCE)[0], self._steering.tilt.rest_deg
        pan, reason = self._way_to(pan, voice.side.settled or voice.side.behind), voice.why
        if self._search_deg and not self.complete:
            pan = self._leaving_the_rest_to_the_eyes(pan)
        if self._stops:
            reason, aside, up, _ = self._stops[0]
            pan, tilt = pan + aside, tilt + up
        elif (remembered := voice.place) and remembered.look:
            tilt = self._body.aim(remembered.azimuth_deg, remembered.elevation_deg, remembered.distance)[1]
        return self._steering.point(pan, tilt, now, reason, voice.id, HEARD_DEADBAND_DEG)

    def _leaving_the_rest_to_the_eyes(self, pan_deg: float) -> float:
        """The turn stops a little short, and the search doesn't follow a bearing that stays in view, so that the
        ears' errors don't become an overshoot."""
        if not self.arrived or abs(pan_deg - self._search_pan_deg) > IN_VIEW_DEG:
            self._search_pan_deg = pan_deg - clamp(pan_deg - self._from_deg, -SHORT_DEG, SHORT_DEG)
        return self._search_pan_deg

    def _way_to(self, pan_deg: float, may_cross: bool) -> float:
        """From the last goal and not from the pose, so that a way once taken is kept to."""
        pan_deg = self._steering.way_to(pan_deg, self._goal_deg, may_cross)
        self._goal_deg = self._steering.limited(pan_deg)
        return pan_deg

    def _move_on(self, voice: Voice, now: int) -> None:
        if self._stops:
            del self._stops[0]
        elif not self._planned:
            self._stops, self._planned = self._search(voice), True
        if not self._stops:
            self._stops = self._glance(voice, now)
        if self._stops:
            self._stopped = 0

    def _search(self, voice: Voice) -> list[Stop]:
        if voice.searched or voice.found or not self._search_deg or abs(self._steering.short_deg[0]) > IN_VIEW_DEG:
            return []
        voice.searched = True
        return [Stop("searching above", up_deg=self._search_deg), Stop("searching below", up_deg=-self._search_deg)]

    def _glance(self, voice: Voice, now: int) -> list[Stop]:
        """For a sound that goes on, when its next bearing won't tell front from back anyway."""
        if voice.glanced or voice.found or voice.side.settled or self._steering.short_deg[0]:
            return []
        if not self._body.poses.latest or voice.met < self.arrived or now - voice.met > PAUSE:
            return []
        voice.glanced = True
        aside = math.copysign(GLANCE_DEG, voice.cone.sine)
        aside = aside if self._steering.reaches(self._goal_deg + aside) else -aside
        return [Stop("glancing aside, to tell front from back", aside_deg=aside, pause=LONGEST_GLANCE)]
