"""Multimodal fusion and inference: names each object's sound and look, infers the one that is missing, and says
whether the object is worth turning to."""

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, get_args

from avheadd.fusion.learning.curious import Curious
from avheadd.fusion.learning.description import Description, describe
from avheadd.fusion.learning.labels import Floats, Labels, Scores
from avheadd.fusion.learning.learner import Frame, Learner, Verdict
from avheadd.fusion.learning.paper import Paper
from avheadd.fusion.learning.store import StateError, Store, pack, unpack
from avheadd.fusion.learning.weighting import STEP_S, DynamicWeighting

__all__ = ["MFI", "Decision", "Policy", "StateError"]

Policy = Literal["curious", "paper", "always"]
NO_VERDICT = Verdict(None, None, 0.0)
LEAST_NAMED = 0.5  # of a modality's frames; a few names among more unknowns are false alarms


class Decision(NamedTuple):
    """What the MFI makes of an object so far."""

    audio: str | None  # its sound's label, or None if that is unknown
    visual: str | None  # its look's
    turn: bool  # whether it deserves a look; once set, this holds until the object has been seen
    inferred: Literal["audio", "visual"] | None  # the label that comes from the map
    confidence: float  # that the labels given are right
    reason: str  # why it does or doesn't, in words


@dataclass
class _Tally:
    """One modality's frames in an encounter."""

    frames: int = 0
    named: int = 0

    @property
    def unknown(self) -> bool:
        return self.named < LEAST_NAMED * self.frames

    def add(self, scores: Floats | None, t: float) -> Frame | None:
        """Scores that are all zero, or all alike, name nothing."""
        if scores is None:
            return None
        self.frames += 1
        if not len(scores) or scores[scores.argmax()] == (scores[scores.argmin()] if len(scores) > 1 else 0):
            return None
        self.named += 1
        return Frame(scores, t)


@dataclass
class _Encounter:
    notes: Any  # the learner's
    began: float
    t: float
    heard: _Tally
    seen: _Tally
    verdict: Verdict = NO_VERDICT
    wanted: str | None = None  # why a look was asked for, until it comes


class MFI:
    """Feed it each object's class scores with `observe`, and `release` the object when it has gone.

    `policy` is `curious`, `paper` with its threshold `k_head`, or `always`, which learns as `curious` does and turns
    to everything. Sounds or looks in `always_look` always get a turn, and with `dynamic_weighting` so do rare pairs.
    Set `frozen` to stop it learning. `revision` rises whenever what it has learnt changes.
    """

    def __init__(
        self,
        audio_labels: Iterable[str] = (),
        visual_labels: Iterable[str] = (),
        policy: Policy = "curious",
        *,
        k_head: float = 0.75,
        always_look: Iterable[str] = (),
        dynamic_weighting: bool = False,
        seed: int = 0,
    ) -> None:
        if policy not in get_args(Policy):
            raise ValueError(f"policy must be one of {', '.join(get_args(Policy))}, not {policy!r}")
        if not 0 <= k_head <= 1:
            raise ValueError(f"k_head must be from 0 to 1, not {k_head}")
        self.policy = policy
        self.frozen = False  # while it is set, nothing is learnt
        self.revision = 0  # rises whenever what has been learnt changes
        self._k_head, self._seed, self._weighs_rarity = k_head, seed, dynamic_weighting
        self._always_look = {name.casefold() for name in Labels("always_look", always_look).names}
        self._given = Store(Labels("audio", audio_labels), Labels("visual", visual_labels))
        self._encounters: dict[Hashable, _Encounter] = {}
        self._build(self._given, self._given.audio, self._given.visual)

    @property
    def audio_labels(self) -> tuple[str, ...]:
        """The labels given at the start, then those added since. Arrays of scores follow this order."""
        return self._audio.names

    @property
    def visual_labels(self) -> tuple[str, ...]:
        """The same, for looks."""
        return self._visual.names

    @property
    def needs_name(self) -> bool:
        """Whether a sound's name could spare a turn. If not, there is no reason to wait for a classifier."""
        return self.policy != "always" and not self._learner.blank

    def observe(
        self, object_id: Hashable, audio: Scores | None, visual: Scores | None, t: float | None = None
    ) -> Decision:
        """Takes an object's newest frames. Each is an array in label order; or scores by label, which may bring new
        labels and is empty for "unknown"; or None for no new frame. `t` is in seconds, by default 0.1 a call.

        The Decision has the `audio` and `visual` labels or None, which of them is `inferred`, the `confidence` in
        them, whether to `turn`, and the `reason` in words."""
        if t is not None and not math.isfinite(t):
            raise ValueError(f"t must be a finite number of seconds, not {t}")
        heard, seen = self._vectors(audio, visual)
        encounter = self._encounter(object_id, t)
        first = not encounter.heard.named
        audio_frame, visual_frame = encounter.heard.add(heard, encounter.t), encounter.seen.add(seen, encounter.t)
        if audio_frame or visual_frame:
            self._learner.note(encounter.notes, audio_frame, visual_frame, not self.frozen)
        if encounter.heard.named or encounter.seen.named:
            encounter.verdict = self._learner.judge(encounter.notes, first)
        return self._decide(encounter)

    def release(self, object_id: Hashable) -> None:
        """Ends an encounter and learns from it. The id can then be used for another."""
        encounter = self._encounters.pop(object_id, None)
        if not encounter or self.frozen or encounter.heard.unknown:
            return
        if encounter.seen.unknown:
            self._learner.unsee(encounter.notes)
        if encounter.heard.named:
            self._learner.learn(encounter.notes)
            if encounter.verdict.audio is not None and encounter.verdict.visual is not None:
                self._weighting.count(encounter.verdict.audio, encounter.verdict.visual)
            self.revision += 1

    def discard(self, object_id: Hashable) -> None:
        """Ends an encounter without learning from it."""
        self._encounters.pop(object_id, None)

    def unsee(self, object_id: Hashable) -> None:
        """Drops what was seen of an object, which turned out to be something else."""
        if encounter := self._encounters.get(object_id):
            self._learner.unsee(encounter.notes)
            encounter.seen, encounter.verdict = _Tally(), NO_VERDICT

    def describe(self) -> Description:
        """The pairs learnt and the map's nodes, as a msgspec Struct."""
        return describe(self._learner, self._audio, self._visual, self.policy, self.frozen)

    def to_bytes(self) -> bytes:
        """All that has been learnt, under either learner."""
        return pack(self._store())

    def restore(self, data: bytes) -> None:
        """Replaces what has been learnt and ends every encounter, or raises StateError and changes nothing. The
        labels given at the start keep their order, and the state's other labels follow."""
        self._start_from(unpack(data))

    def reset(self) -> None:
        """Forgets all that has been learnt, added labels included, and ends every encounter."""
        self._start_from(self._given)

    def _start_from(self, store: Store) -> None:
        audio, visual = self._given.audio.including(store.audio.names), self._given.visual.including(store.visual.names)
        self._build(store, audio, visual)
        self._encounters.clear()
        self.revision += 1

    def _build(self, store: Store, audio: Labels, visual: Labels) -> None:
        curious, paper = Curious(store, audio, visual), Paper(store, audio, visual, self._k_head, self._seed)
        self._weighting = DynamicWeighting(store, audio, visual)
        self._audio, self._visual, self._parts = audio, visual, (curious, paper, self._weighting)
        self._learner: Learner[Any] = paper if self.policy == "paper" else curious

    def _store(self) -> Store:
        tables = {name: table for part in self._parts for name, table in part.tables().items()}
        return Store(self._audio, self._visual, tables)

    def _vectors(self, audio: Scores | None, visual: Scores | None) -> tuple[Floats | None, Floats | None]:
        sounds, looks = self._audio.admitting(audio), self._visual.admitting(visual)
        vectors = None if audio is None else sounds.vector(audio), None if visual is None else looks.vector(visual)
        if sounds is not self._audio or looks is not self._visual:
            self._build(self._store(), sounds, looks)
        return vectors

    def _encounter(self, object_id: Hashable, t: float | None) -> _Encounter:
        if encounter := self._encounters.get(object_id):
            encounter.t = encounter.t + STEP_S if t is None else t
        else:
            encounter = _Encounter(self._learner.begin(), t or 0.0, t or 0.0, _Tally(), _Tally())
            self._encounters[object_id] = encounter
        return encounter

    def _decide(self, encounter: _Encounter) -> Decision:
        verdict, heard, seen = encounter.verdict, encounter.heard, encounter.seen
        sound = None if heard.unknown or (seen.unknown and not heard.named) else self._audio.name(verdict.audio)
        look = None if seen.unknown or (heard.unknown and not seen.named) else self._visual.name(verdict.visual)
        inferred: Literal["audio", "visual"] | None
        inferred = "audio" if sound and not heard.named else "visual" if look and not seen.named else None
        wanted = self._standing_reason(encounter, sound, look)
        if seen.frames:
            encounter.wanted = None
            reason = wanted or ("it has been heard and seen" if heard.frames else "it is silent, and has been seen")
        else:
            encounter.wanted = encounter.wanted or wanted or self._curiosity(encounter)
            wanted = wanted or encounter.wanted
            reason = wanted or verdict.reason or "waiting for its sound to be named"
        return Decision(sound, look, wanted is not None, inferred, verdict.confidence if sound or look else 0.0, reason)

    def _standing_reason(self, encounter: _Encounter, sound: str | None, look: str | None) -> str | None:
        """A reason to turn that having seen the object doesn't end."""
        if self.policy == "always":
            return "the policy is to turn to everything"
        if not encounter.heard.frames:
            return None
        for label in (sound, look):
            if label and label.casefold() in self._always_look:
                return f"{label} always gets a look"
        audio, visual = encounter.verdict[:2]
        if self._weighs_rarity and audio is not None and visual is not None and sound and look:
            rare = self._weighting.draws_attention(audio, visual, encounter.t - encounter.began)
            return f"{sound} from {look} is rare here" if rare else None
        return None

    def _curiosity(self, encounter: _Encounter) -> str | None:
        """A reason to look at what hasn't been seen."""
        if self._learner.blank:
            return "nothing has been learnt yet"
        if encounter.heard.unknown:
            return "its sound is unknown"
        return encounter.verdict.reason if encounter.verdict.turn else None
