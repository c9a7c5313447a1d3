"""The map of the room: which bearing belongs to which voice, which sighting to which place, and which of them are one
object."""

import math
from collections.abc import Iterable
from itertools import combinations

from avheadd.fusion.body import Body, Cone, View
from avheadd.fusion.motors import Motors
from avheadd.fusion.things import FACE, SPEECH, SPELL_GAP, STEADY_SLACK_DEG, Place, Voice
from avheadd.geometry.axes import wrap_deg
from avheadd.messages.base import Vector
from avheadd.messages.hearing import Sound, Source
from avheadd.units import MILLISECOND, SECOND

MOST_VOICES = 8
MOST_PLACES = 64
JUMP_SINE = 0.3  # a source whose bearing jumps by more than this is another sound under the same id
RESUME_SINE = 0.13
SILENCE_SINE_PER_S = 0.15  # of two voices that fit a bearing, the one heard last is the likelier
SAME_PLACE_DEG = 6.0
JOIN_DEG = 7.0
JOIN_PER_LATERAL_DEG = 0.2  # bearings are worse to the side
CONE_SPREAD_DEG = 60.0  # how far in azimuth a high or low source can be from a level one on its cone
KEEP_DEG = 2.0  # how much better another place must fit, to take a voice from the one it has
FACE_BONUS_DEG = 6.0

# A bearing that is older or less sure than this only shows that its sound goes on.
STALE_BEARING = 400 * MILLISECOND
LEAST_CONFIDENCE = 0.3
FAIR_CONFIDENCE = 0.5  # needed to start a voice that could be the echo of another

SOUND_STALE = SECOND
SIGHT_STALE = 400 * MILLISECOND
VOICE_ENDS = 2500 * MILLISECOND
GLIMPSE = 300 * MILLISECOND  # what is met for less time than this doesn't stay on the map

Sighting = tuple[int, Vector, str]  # the sensor's id for it, its uvd, and how it looks


class Surroundings:
    def __init__(self, body: Body, forget_after_s: float) -> None:
        self.voices: list[Voice] = []
        self.places: list[Place] = []
        self.foremost: Voice | None = None  # the current talker, or the last
        self.last_id = 0
        self.cameras_until = 0  # they are taken to work until then
        self.motors = Motors()
        self._body = body
        self._forget_after = round(forget_after_s * SECOND)
        self._sources: dict[int, Voice] = {}
        self._sights: dict[str, dict[int, Place]] = {"blobs": {}, "faces": {}}
        self._runs: dict[str, int] = {}

    def blind(self, now: int) -> bool:
        return now >= self.cameras_until

    def voice_of(self, source: int) -> Voice | None:
        return self._sources.get(source)

    def place_of(self, sight: int) -> Place | None:
        return self._sights["blobs"].get(sight) or self._sights["faces"].get(sight)

    def hear(self, sound: Sound, now: int) -> list[Voice]:
        """Returns the voices that are new."""
        if self._restarted("sound", sound.run):
            self._sources.clear()
        for earlier in self.voices:
            earlier.sounding = False
        if not sound.sources:
            self.motors.forget()
        known = len(self.voices)
        for source in reversed(sound.sources[:MOST_VOICES]):
            if math.isfinite(source.azimuth_deg + source.age_s) and (voice := self._hear(source, sound.t, now)):
                voice.sounding = True
                self._sources[source.id] = self.foremost = voice
        return self.voices[known:]

    def see(self, sensor: str, run: int, sightings: Iterable[Sighting], view: View, now: int) -> bool:
        """Returns whether something came into view."""
        known = self._sights[sensor]
        if self._restarted(sensor, run):
            known.clear()
        appeared = False
        for id, uvd, look in sightings:
            if not math.isfinite(sum(uvd)):
                continue
            where = self._body.locate(uvd, view)
            place = known.get(id)
            if place is None or place.seen == view.t:
                place = known[id] = self._recognised(where, look, view) or self._add(self._new_id(), where[0], now)
            appeared |= not place.visible
            place.see(where, look, view, now)
        return appeared

    def join(self) -> None:
        """Gives each voice the place that fits it best, if any does."""
        for voice in self.voices:
            if not voice.sounding and voice.found:
                continue
            free = (place for place in self._candidates(voice) if not (place.voice and _outranks(place.voice, voice)))
            place = min(free, key=lambda place: _cost(voice, place), default=None)
            if place is not voice.place:
                self._move(voice, place)
            voice.found |= voice.seen_at is not None

    def leave(self, voice: Voice) -> Place | None:
        """Parts a voice from its place, and returns that."""
        if place := voice.place:
            place.voice, voice.place, voice.found = None, None, False
            if place.id == voice.id:
                voice.id = self._new_id()
        return place

    def age(self, now: int, spared: object) -> list[Voice]:
        """Lets time pass. Returns the voices that have ended, which `spared` won't."""
        for place in self.places:
            place.visible &= now - place.met < SIGHT_STALE
        for voice in self.voices:
            voice.sounding &= now - voice.met < SOUND_STALE
        crowded = sorted(self.voices, key=lambda voice: voice.met)[:-MOST_VOICES]
        ended = [v for v in self.voices if v in crowded or (now - v.met > VOICE_ENDS and v is not spared)]
        for voice in ended:
            self._end(voice)
        self._forget(now)
        return ended + self._merge_twins()

    def clear(self) -> list[Voice]:
        """Forgets everything. Returns the voices that this ends."""
        ended = list(self.voices)
        for voice in ended:
            self._end(voice)
        self.places.clear()
        for known in self._sights.values():
            known.clear()
        return ended

    def _new_id(self) -> int:
        self.last_id += 1
        return self.last_id

    def _restarted(self, sensor: str, run: int) -> bool:
        changed = self._runs.get(sensor) != run
        self._runs[sensor] = run
        return changed

    def _hear(self, source: Source, t: int, now: int) -> Voice | None:
        age = round(source.age_s * SECOND)
        voice = self._sources.get(source.id)
        if age > STALE_BEARING or source.confidence < LEAST_CONFIDENCE:
            return voice if age < SOUND_STALE else None
        cone = self._body.cone(source.azimuth_deg, t, age)
        if self.motors.spoil(cone, t, source.confidence):
            return voice
        if voice is None or not _continues(voice, cone):
            known, voice = voice, self._resumed(cone)
            vouched_for = voice is not None and voice is known is self.foremost
            if not vouched_for and self.motors.explain(source.id, cone, t):
                return None
        if voice is None:
            if source.confidence < FAIR_CONFIDENCE and any(now - other.met < SOUND_STALE for other in self.voices):
                return None
            voice = Voice(self._new_id(), cone, now)
            self.voices.append(voice)
        elif cone.t > voice.cone.t:  # through a pause, a source is listed with its last bearing
            voice.hear(cone, max(voice.met, now - age))
        return voice

    def _resumed(self, cone: Cone) -> Voice | None:
        """The voice that this bearing takes up again, after a pause or a turn has cost it its id."""

        def cost(voice: Voice) -> float:
            return voice.side.misfit(cone) + SILENCE_SINE_PER_S * abs(cone.t - voice.cone.t) / SECOND

        reach = RESUME_SINE + math.radians(cone.slack_deg)
        return min((voice for voice in self.voices if voice.side.misfit(cone) < reach), key=cost, default=None)

    def _recognised(self, where: Vector, look: str, view: View) -> Place | None:
        """The place that this sighting was last seen at, under another id."""
        alike = (place for place in self.places if place.look == look and place.seen < view.t)
        place = min(alike, key=lambda place: place.angle_from(where[0], where[1]), default=None)
        return place if place and place.angle_from(where[0], where[1]) < SAME_PLACE_DEG + view.slack_deg else None

    def _add(self, id: int, azimuth_deg: float, now: int) -> Place:
        self.places.append(Place(id, azimuth_deg, now))
        return self.places[-1]

    def _candidates(self, voice: Voice) -> list[Place]:
        """The places that a voice could be coming from."""
        reach = JOIN_DEG + voice.cone.slack_deg + JOIN_PER_LATERAL_DEG * abs(voice.lateral_deg)
        steady = voice.cone.slack_deg < STEADY_SLACK_DEG  # in mid-turn a bearing sweeps past what is remembered
        return [
            place
            for place in self.places
            if (steady or place.visible or place is voice.place)
            and abs(wrap_deg(place.azimuth_deg - voice.azimuth_deg))
            < (CONE_SPREAD_DEG if place.look else 2 * SAME_PLACE_DEG)
            and voice.miss_deg(place) < (reach if place.visible else SAME_PLACE_DEG) + KEEP_DEG * (place is voice.place)
        ]

    def _move(self, voice: Voice, place: Place | None) -> None:
        if place and place.voice:
            self.leave(place.voice)
        left = self.leave(voice)
        if place is None:
            return
        place.voice, voice.place = voice, place
        if not place.visible:
            return
        if left and not left.visible and (not left.look or place.angle_from(*_angles(left)) < JOIN_DEG):
            self.places.remove(left)  # what was remembered there has been replaced
        place.id = min(place.id, voice.id)  # so that an object that is heard and then seen keeps its id

    def _merge_twins(self) -> list[Voice]:
        """A sound that lost its id in a turn may have become two voices, which then agree. Returns the spare one."""
        for pair in combinations(self.voices, 2):
            kept, spare = sorted(pair, key=lambda voice: -voice.attended)
            if abs(wrap_deg(kept.azimuth_deg - spare.azimuth_deg)) < SAME_PLACE_DEG:
                self.leave(spare)
                self.voices.remove(spare)
                self._sources = {id: kept if voice is spare else voice for id, voice in self._sources.items()}
                self.foremost = kept if self.foremost is spare else self.foremost
                kept.met, kept.sounding = max(kept.met, spare.met), kept.sounding or spare.sounding
                return [spare]
        return []

    def _end(self, voice: Voice) -> None:
        self.voices.remove(voice)
        self._sources = {id: other for id, other in self._sources.items() if other is not voice}
        if self.foremost is voice:
            self.foremost = None
        if voice.place is None and not voice.doubted and (voice.faced or voice.cone.t - voice.onset >= GLIMPSE):
            voice.place = self._add(voice.id, voice.azimuth_deg, voice.met)
        if place := voice.place:
            place.voice, place.decision, place.met = None, voice.decision, max(place.met, voice.met)
            place.sounds += 1

    def _forget(self, now: int) -> None:
        kept = [place for place in self.places if place.visible or place.voice or self._memorable(place, now)]
        if len(kept) > MOST_PLACES:
            kept = sorted(kept, key=lambda place: (place.voice is not None, place.met))[-MOST_PLACES:]
        self.places = kept
        for known in self._sights.values():
            for id in [id for id, place in known.items() if not place.visible]:
                del known[id]

    def _memorable(self, place: Place, now: int) -> bool:
        glimpsed = not (place.sounds or place.attended) and place.seen - place.appeared < GLIMPSE
        return now - place.met < (SECOND if glimpsed else self._forget_after)


def _angles(place: Place) -> tuple[float, float]:
    return place.azimuth_deg, place.elevation_deg


def _continues(voice: Voice, cone: Cone) -> bool:
    """Whether a source is still the voice that it was. After a pause, its id is no proof."""
    if cone.t - voice.cone.t > SPELL_GAP:
        return False
    reach = JUMP_SINE + math.radians(cone.slack_deg)
    return abs(cone.sine - voice.cone.sine) < JUMP_SINE or voice.side.misfit(cone) < reach


def _outranks(holder: Voice, voice: Voice) -> bool:
    return holder is not voice and (holder.sounding or not voice.sounding)


def _cost(voice: Voice, place: Place) -> tuple[bool, float]:
    """What is in view comes before what is remembered, and a face before a light unless the sound isn't speech."""
    speech = not voice.decision or voice.decision.audio in (SPEECH, None)
    bonus = KEEP_DEG * (place is voice.place) + FACE_BONUS_DEG * (speech and place.look == FACE)
    return not place.visible, voice.miss_deg(place) - bonus
