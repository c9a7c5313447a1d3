"""Tells the MFI what each object sounds and looks like, and lets it learn only the pairs that can be believed."""

from dataclasses import dataclass

from avheadd.fusion import pairing
from avheadd.fusion.mfi import MFI, Decision
from avheadd.fusion.surroundings import Surroundings
from avheadd.fusion.things import STEADY_SLACK_DEG, Place, Voice
from avheadd.messages.naming import Scores
from avheadd.units import MILLISECOND, SECOND

NAMING_WAIT = 220 * MILLISECOND  # after this, a sound that no classifier has named is unknown
SOUNDING_FRAME = 100 * MILLISECOND
SILENT_FRAME = 500 * MILLISECOND
LONGEST_ENCOUNTER = 10 * SECOND
OUTSIDE_OPINION_LASTS = 3 * SECOND
FADE = 200 * MILLISECOND  # a sound lasts about this long after the evidence for its last bearing
TALKED_OVER = 500 * MILLISECOND
CLASSIFIER_LASTS = 60 * SECOND

LEAST_AGREEMENT = LEAST_DISSENT = 2  # frames


@dataclass
class _Encounter:
    began: int
    named: bool = False
    dissent: int = 0  # frames in a row that gave its sound another name
    spoilt: bool = False
    place: Place | None = None  # whose look the MFI has been given
    agreement: int = 0  # frames in which that place alone was in line with the sound, less the others


class Naming:
    def __init__(self, mfi: MFI, surroundings: Surroundings) -> None:
        self.paused = False
        self._mfi, self._surroundings = mfi, surroundings
        self._encounters: dict[Voice, _Encounter] = {}
        self._silent: set[Place] = set()  # the places that the MFI knows by look alone
        self._namer = ("", 0)  # the classifier that last named a sound, and when

    def meet(self, voice: Voice, now: int) -> None:
        self._encounters[voice] = _Encounter(now)
        voice.owed_a_look = self._surroundings.blind(now) or not self._mfi.needs_name

    def score(self, scores: Scores, facing: Voice | Place | None, now: int) -> None:
        if scores.modality == "audio":
            self._score_sound(scores, now)
        else:
            self._score_look(scores, facing, now)

    def update(self, now: int) -> None:
        for voice, encounter in self._encounters.items():
            self._update_voice(voice, encounter, now)
        silent = {place for place in self._surroundings.places if place.visible and not _heard(place)}
        for place in self._silent - silent:
            self._mfi.discard(place)
        self._silent = silent
        for place in self._surroundings.places:
            if place in silent and now - place.named >= SILENT_FRAME:
                place.decision = self._mfi.observe(place, None, self._frame(place, now), now / SECOND)

    def part(self, voice: Voice) -> None:
        self._conclude(voice, self._encounters.pop(voice))

    def _score_sound(self, scores: Scores, now: int) -> None:
        namer, named = self._namer
        if scores.scores:
            self._namer = scores.classifier, now
        elif namer not in ("", scores.classifier) and now - named < CLASSIFIER_LASTS:
            return  # one classifier's "unknown" doesn't speak for another that knows
        if (voice := self._voice_for(scores)) and not self._outdated(voice, scores):
            self._name(voice, scores, now)

    def _name(self, voice: Voice, scores: Scores, now: int) -> None:
        """Another name right after a pause, twice running, is another thing in the same direction."""
        encounter, name = self._encounters[voice], voice.decision and voice.decision.audio
        resumed = voice.spell > max(encounter.began, scores.t - SECOND)
        if resumed and name and scores.scores and scores.scores.get(name, 0.0) < max(scores.scores.values()) / 2:
            encounter.dissent += 1
            if encounter.dissent < LEAST_DISSENT:
                return
            encounter = self._renew(voice, now)
            self._surroundings.leave(voice)
            voice.faced, voice.searched = 0, False
        encounter.named, encounter.dissent = True, 0
        self._observe(voice, scores.scores, None, now)

    def _voice_for(self, scores: Scores) -> Voice | None:
        if scores.source is not None:
            return self._surroundings.voice_of(scores.source)

        def overlap(voice: Voice) -> int:
            return min(scores.t, voice.cone.t + SOUNDING_FRAME) - max(scores.t_start, voice.onset - SOUNDING_FRAME)

        heard = [voice for voice in self._surroundings.voices if overlap(voice) >= 0]
        foremost = self._surroundings.foremost
        return foremost if foremost in heard else max(heard, key=overlap, default=None)

    def _outdated(self, voice: Voice, scores: Scores) -> bool:
        """What was classified came after the voice had stopped: the background, or mostly a later sound."""
        later = (other for other in self._surroundings.voices if voice.cone.t < other.onset < scores.t)
        return scores.t_start - voice.cone.t > FADE or (scores.t - voice.cone.t > TALKED_OVER and any(later))

    def _score_look(self, scores: Scores, facing: Voice | Place | None, now: int) -> None:
        """Without a source, the scores are about what the head is looking at, or else the most lasting light."""
        subject: Voice | Place | None
        if scores.source is not None:
            subject = self._surroundings.place_of(scores.source)
        elif isinstance(facing, Voice):
            subject = facing.seen_at or (facing if facing.faced and facing.faced <= scores.t else None)
        else:
            subject = facing or next((place for place in self._surroundings.places if place.visible), None)
        if isinstance(subject, Voice) and scores.scores:
            self._encounters[subject].agreement += LEAST_AGREEMENT
            self._observe(subject, None, scores.scores, now)
        elif isinstance(subject, Place) and scores.scores:
            self._score_place(subject, scores.scores, now)

    def _score_place(self, place: Place, scores: dict[str, float], now: int) -> None:
        subject = place.voice or place
        if not _classified(place, now):
            self._mfi.unsee(subject)  # a classifier's word replaces the colour
        place.classified = now
        if place.voice:
            self._encounters[place.voice].place = place
            self._observe(place.voice, None, scores, now)
        else:
            self._silent.add(place)
            place.decision = self._mfi.observe(place, None, scores, now / SECOND)

    def _update_voice(self, voice: Voice, encounter: _Encounter, now: int) -> None:
        encounter.spoilt |= self.paused
        if encounter.place and encounter.place is not voice.place:
            self._mfi.unsee(voice)
            encounter.place, encounter.agreement, voice.decision = None, 0, None
        if not encounter.named and now - encounter.began >= NAMING_WAIT:
            encounter.named = True
            self._observe(voice, {}, None, now)
        elif voice.decision is None:
            self._observe(voice, None, None, now)
        if (place := voice.seen_at) and encounter.named and now - place.named >= SOUNDING_FRAME:
            self._show(voice, place, encounter, now)
        if now - encounter.began > LONGEST_ENCOUNTER and now - voice.met < FADE:
            self._renew(voice, now)

    def _show(self, voice: Voice, place: Place, encounter: _Encounter, now: int) -> None:
        """A light that is only near the bearing must not spare the look that would tell whether it is the source."""
        if voice.faced or pairing.in_line(voice, place):
            encounter.place = place
            self._observe(voice, None, self._frame(place, now), now)
            if voice.cone.slack_deg < 2 * STEADY_SLACK_DEG or not voice.sounding:
                encounter.agreement += 1 if pairing.alone_in_line(voice, place, self._surroundings) else -1

    def _renew(self, voice: Voice, now: int) -> _Encounter:
        self._conclude(voice, self._encounters[voice])
        self._encounters[voice] = _Encounter(now)
        return self._encounters[voice]

    def _observe(self, voice: Voice, audio: dict[str, float] | None, visual: dict[str, float] | None, now: int) -> None:
        decision = voice.decision = self._mfi.observe(voice, audio, visual, now / SECOND)
        if not decision.turn and (reason := self._overruling_reason(voice, decision, now)):
            decision = voice.decision = decision._replace(turn=True, reason=reason)
        if decision.turn:
            voice.owed_a_look, voice.why = not voice.faced, decision.reason

    def _overruling_reason(self, voice: Voice, decision: Decision, now: int) -> str:
        """Only a sound that is known can be passed over, so two unnamed talkers go on sharing the head."""
        if self._surroundings.blind(now):
            return "without cameras, every sound gets a turn"
        if not self._mfi.needs_name:
            return "nothing has been learnt yet"
        unknown = decision.audio is None or decision.inferred == "audio"
        return "its sound is unknown" if unknown and self._encounters[voice].named else ""

    def _frame(self, place: Place, now: int) -> dict[str, float] | None:
        place.named = now
        return {place.look: 1.0} if place.look and not _classified(place, now) else None

    def _conclude(self, voice: Voice, encounter: _Encounter) -> None:
        clean = encounter.agreement >= LEAST_AGREEMENT and not (encounter.spoilt or self.paused or voice.doubted)
        if clean and (encounter.place is None or pairing.belong_together(voice, encounter.place, self._surroundings)):
            self._mfi.release(voice)
        else:
            self._mfi.discard(voice)


def _heard(place: Place) -> bool:
    """Its sound is known at first hand, so there is nothing to infer."""
    decision = place.decision
    unchanged = decision and (decision.visual == place.look or place.classified)
    return bool(place.voice or (decision and unchanged and decision.audio and not decision.inferred))


def _classified(place: Place, now: int) -> bool:
    return bool(place.classified) and now - place.classified < OUTSIDE_OPINION_LASTS
