"""Which of the things that deserve a look gets the head."""

from avheadd.fusion.body import Body
from avheadd.fusion.look import Look
from avheadd.fusion.steering import Steering
from avheadd.fusion.surroundings import Surroundings
from avheadd.fusion.things import FACE, Place, Target, Voice
from avheadd.units import MILLISECOND, SECOND

LEAST_DWELL = 600 * MILLISECOND  # on a sound that goes on, however much else is waiting
PERSISTENCE = 150 * MILLISECOND  # what a sound needs to take the head from one that goes on; an echo has less
LAPSE = 300 * MILLISECOND  # a sound that has been silent for this long no longer holds the head
STALE = 1500 * MILLISECOND  # a sound that ended this long ago is no longer worth a turn
RECENT_MOVE = 500 * MILLISECOND


def wants_a_look(voice: Voice, now: int) -> bool:
    if voice.doubted or now - voice.met > STALE:
        return False
    return voice.owed_a_look or (voice.sounding and voice.decision is not None and voice.decision.turn)


class Attention:
    """Sounds come before silent things, and a sound that hasn't had its look before one that has."""

    def __init__(self, surroundings: Surroundings, body: Body, steering: Steering, share_s: float) -> None:
        self.look: Look | None = None
        self._surroundings, self._body, self._steering = surroundings, body, steering
        self._share = round(share_s * SECOND)

    @property
    def target(self) -> Target | None:
        return self.look.target if self.look else None

    def choose(self, now: int, follows_lights: bool) -> None:
        """With `follows_lights`, a silent light is worth a look even if it keeps still."""
        self._release(now)
        rivals = [voice for voice in self._surroundings.voices if voice is not self.target and wants_a_look(voice, now)]
        rivals.sort(key=lambda voice: (not voice.owed_a_look, not voice.sounding, voice.attended, -voice.met))
        if voice := next((voice for voice in rivals if self._yields_to(voice, now)), None):
            self._begin(voice, now)
        elif self._idle(now) and (place := self._most_striking(now, follows_lights)):
            self._begin(place, now)

    def _begin(self, target: Target, now: int) -> None:
        self.look = Look(target, self._body, self._steering, now)

    def _release(self, now: int) -> None:
        """A voice that has ended leaves the head on its place, for as long as that is in view."""
        target = self.target
        if isinstance(target, Voice) and target not in self._surroundings.voices:
            self.look = None
            if place := target.seen_at:
                self._begin(place, now)
        elif isinstance(target, Place) and not target.visible:
            self.look = None

    def _yields_to(self, rival: Voice, now: int) -> bool:
        look = self.look
        if look is None or isinstance(look.target, Place):
            return True
        dwelt = now - look.arrived if look.arrived else 0
        if now - look.target.met > LAPSE and rival.owed_a_look:
            return now - rival.met < LAPSE or dwelt > LEAST_DWELL
        if rival.cone.t - rival.onset < PERSISTENCE:
            return False
        if not look.complete:
            return dwelt > self._share
        if rival.owed_a_look or not wants_a_look(look.target, look.target.met):
            return dwelt > LEAST_DWELL
        has_the_floor = now - rival.met < LAPSE < now - look.target.met
        return dwelt > (self._share // 3 if has_the_floor else self._share) and now - rival.met < LEAST_DWELL

    def _idle(self, now: int) -> bool:
        look = self.look
        if look is None:
            return True
        target = look.target
        return isinstance(target, Place) and look.complete and now - max(look.arrived, target.moved) > self._share

    def _most_striking(self, now: int, follows_lights: bool) -> Place | None:
        """Something that moves, or else something in view that hasn't had a look since it appeared."""
        striking = [
            place
            for place in self._surroundings.places
            if place.visible
            and place is not self.target
            and (
                (place.moved and now - place.moved < RECENT_MOVE)
                or (not place.attended and not place.sounds and not place.voice and follows_lights)
                or (place.look == FACE and self.look is None)
            )
        ]
        return max(striking, key=lambda place: (place.look == FACE, place.moved), default=None)
