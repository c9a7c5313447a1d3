"""The two kinds of thing that the head keeps track of. An object is a voice, a place, or a voice at a place."""

import math
from bisect import bisect_left

from avheadd.fusion.belief import Side
from avheadd.fusion.body import Cone, View
from avheadd.fusion.mfi import Decision
from avheadd.geometry.axes import clamp, wrap_deg
from avheadd.geometry.ears import USUAL_DISTANCE
from avheadd.geometry.polar import point_at
from avheadd.messages.base import Vector
from avheadd.units import SECOND

FACE = "face"
SPEECH = "speech"

# An estimate moves quickly to a bearing that differs by more than noise, and averages the others.
NOISE_DEG = 3.0
QUICK_S = 0.02
STEADY_S = 0.25
SIGHT_GAIN = 0.7
MOVED_DEG = 5.0

STEADY_SLACK_DEG = 1.0  # a head with less is still, or following something
QUICK_TURN_SLACK_DEG, USELESS_SLACK_DEG = 2.0, 10.0
SEEN_BEHIND = 0.02  # the chance that a sound in line with a light comes from behind the head
SPELL_GAP = 7 * SECOND // 10  # a longer silence ends a spell of sound
TRAIL = 48  # frames


def _beyond(error: float, slack: float) -> float:
    """The part of an error that the head's own movement can't explain."""
    return error - clamp(error, -slack, slack)


class Place:
    """Somewhere in the room where a light or a face was seen, or a sound was heard."""

    def __init__(self, id: int, azimuth_deg: float, now: int) -> None:
        self.id = id
        self.azimuth_deg, self.elevation_deg, self.distance = azimuth_deg, 0.0, USUAL_DISTANCE
        self.look: str | None = None  # a colour or "face"; None if it has only been heard
        self.visible = False
        self.appeared = self.seen = 0  # when its last spell in view began and ended, by capture time
        self.met = now  # when it was last heard or seen
        self.moved = 0
        self.suspected_of: str | None = None  # the last sound from its direction, if that may have been chance
        self.sounds = 0  # how many separate sounds have come from here
        self.voice: Voice | None = None
        self.decision: Decision | None = None
        self.named = 0  # when the MFI was last told how it looks
        self.classified = 0  # when another program last said how it looks
        self.attended = 0
        self._rested_at = azimuth_deg, 0.0
        self._trail: list[tuple[int, float, float]] = []

    @property
    def kind(self) -> str:
        return FACE if self.look == FACE else "light"

    def point_at(self, t: int) -> Vector:
        """Where it was then, as far as is known."""
        if self._trail:
            _, azimuth, elevation = self._trail[min(bisect_left(self._trail, (t,)), len(self._trail) - 1)]
            return point_at(azimuth, elevation, self.distance)
        return point_at(self.azimuth_deg, self.elevation_deg, self.distance)

    def angle_from(self, azimuth_deg: float, elevation_deg: float) -> float:
        return math.hypot(wrap_deg(azimuth_deg - self.azimuth_deg), elevation_deg - self.elevation_deg)

    def see(self, where: Vector, look: str, view: View, now: int) -> None:
        azimuth, elevation, self.distance = where
        if self.visible:
            self.azimuth_deg += SIGHT_GAIN * _beyond(wrap_deg(azimuth - self.azimuth_deg), view.slack_deg)
            self.elevation_deg += SIGHT_GAIN * _beyond(elevation - self.elevation_deg, view.slack_deg)
        else:
            self.azimuth_deg, self.elevation_deg, self.visible, self.appeared = azimuth, elevation, True, view.t
            self._trail.clear()
        if view.slack_deg > STEADY_SLACK_DEG or self.appeared == view.t:
            self._rested_at = self.azimuth_deg, self.elevation_deg
        elif self.angle_from(*self._rested_at) > MOVED_DEG:
            self._rested_at, self.moved = (self.azimuth_deg, self.elevation_deg), now
        self.look, self.seen, self.met = look, view.t, now
        self._trail.append((view.t, self.azimuth_deg, self.elevation_deg))
        del self._trail[:-TRAIL]


class Voice:
    """One sound, from its first bearing until it has been silent for a while."""

    def __init__(self, id: int, cone: Cone, now: int) -> None:
        self.id = id
        self.cone, self.side = cone, Side(cone)
        self.azimuth_deg = cone.level_azimuth_deg(behind=False)
        self.onset = self.spell = cone.t  # when it, and its latest spell, began
        self.began = self.met = now  # when it was first and last heard, by the time of handling
        self.sounding = True
        self.place: Place | None = None
        self.decision: Decision | None = None
        self.owed_a_look = False
        self.why = "a new sound"  # it is owed one
        self.faced = 0  # when the head first faced it
        self.found = False  # something was seen there
        self.searched = self.glanced = False
        self.attended = 0
        self.doubted_until = 0  # it may be the robot's own speech, unless it is heard after this
        self._bearings = 1

    @property
    def doubted(self) -> bool:
        return self.cone.t < self.doubted_until

    @property
    def seen_at(self) -> Place | None:
        """Its place, while that is in view."""
        return self.place if self.place and self.place.visible else None

    @property
    def found_at(self) -> Place | None:
        """Its place, if it has been seen there. A place that is only remembered is just a guess."""
        return self.place if self.found else None

    @property
    def object_id(self) -> int:
        return (self.found_at or self).id

    @property
    def chance_behind(self) -> float:
        return min(self.side.chance_behind, SEEN_BEHIND) if self.seen_at else self.side.chance_behind

    @property
    def lateral_deg(self) -> float:
        """Its angle off the broadside when it was last heard, smoothed."""
        return math.degrees(math.asin(self.cone.sine_of(point_at(self.azimuth_deg, 0.0, USUAL_DISTANCE))))

    def miss_deg(self, place: Place) -> float:
        """How far the place is from this sound's cone."""
        return abs(math.degrees(math.asin(self.cone.sine_of(place.point_at(self.cone.t)))) - self.lateral_deg)

    def hear(self, cone: Cone, met: int) -> None:
        self.met = met
        if cone.slack_deg > USELESS_SLACK_DEG:
            return
        elapsed, turn = (cone.t - self.cone.t) / SECOND, wrap_deg(cone.facing_deg - self.cone.facing_deg)
        if cone.t - self.cone.t > SPELL_GAP:
            self.spell = cone.t
        self.cone = cone
        self._bearings += 1
        if self.faced and self.seen_at:
            self.side.confirm_ahead(cone)
        else:
            self.side.update(cone)
        error = _beyond(wrap_deg(cone.level_azimuth_deg(self.side.behind) - self.azimuth_deg), cone.slack_deg)
        if cone.slack_deg > QUICK_TURN_SLACK_DEG and error * turn > 0 and not self.side.was_behind:
            return  # it may be an echo. A turn that falls short can go on, but one that is too long is an overshoot
        gain = elapsed / (QUICK_S if abs(error) > NOISE_DEG else STEADY_S)
        self.azimuth_deg += error * clamp(gain, 1 / self._bearings, 1.0)


Target = Voice | Place
