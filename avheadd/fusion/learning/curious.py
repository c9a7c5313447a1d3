"""Our own learner: it weighs each classifier by its record, and looks when a look is likely to teach something."""

from dataclasses import dataclass

import numpy as np

from avheadd.fusion.learning.labels import Floats, Labels
from avheadd.fusion.learning.learner import Frame, Learner, Verdict
from avheadd.fusion.learning.pairs import PairMap
from avheadd.fusion.learning.reliability import Evidence, Reliability
from avheadd.fusion.learning.store import Store

IMAGINED_HEARINGS = 4.0  # of each sound, so that a rare one isn't taken for an error
RETAINED = 0.998  # of the hearings, at each encounter
TOLERATED_RISK = 0.15  # of inferring the wrong look, for a sound as common as the others
LEAST_COMMONNESS = 0.6  # so that even the rarest sound is checked in the end
SURE_AT_ONCE, SURE_LATER = 0.9, 0.7  # that the sound is one which deserves a look
LEAST_SUPPORT = 0.25  # from the map, for an inference to be offered


@dataclass
class Notes:
    audio: Evidence | None = None
    visual: Evidence | None = None


class Curious(Learner[Notes]):
    def __init__(self, store: Store, audio: Labels, visual: Labels) -> None:
        self._sounds, self._looks = audio.names, visual.names
        self._ear, self._eye = Reliability(store, audio), Reliability(store, visual)
        self._pairs = PairMap(store, audio, visual)
        self._heard = store.take("heard", audio)
        self.map = self._pairs.map
        self._plan()

    @property
    def blank(self) -> bool:
        return self._blank

    def begin(self) -> Notes:
        return Notes()

    def note(self, notes: Notes, audio: Frame | None, visual: Frame | None, learning: bool) -> None:
        if audio:
            notes.audio = self._ear.add(notes.audio, audio)
        if visual:
            notes.visual = self._eye.add(notes.visual, visual)

    def unsee(self, notes: Notes) -> None:
        notes.visual = None

    def judge(self, notes: Notes, first: bool) -> Verdict:
        if notes.visual is None:
            return self._judge_by_ear(self._sounds_given(notes), first)
        seen = self._eye.likelihood(notes.visual)
        if notes.audio is None:
            return self._judge_by_eye(seen / seen.sum())
        sounds = self._sounds_given(notes)
        sound = int(sounds.argmax())
        looks = self._expected[sound] * seen
        look = int(looks.argmax())
        return Verdict(sound, look, float(sounds[sound] * looks[look] / looks.sum()))

    def learn(self, notes: Notes) -> None:
        seen = self._eye.likelihood(notes.visual)
        if notes.audio:
            sounds = self._sounds_given(notes)
            self._ear.learn(notes.audio, sounds)
            if notes.visual:
                self._eye.learn(notes.visual, (sounds / (self._expected @ seen)) @ self._expected * seen)
                self._pairs.learn(sounds, seen)
            self._heard = RETAINED * self._heard + sounds
            self._pairs.age(1 / self._variety())
        elif notes.visual:
            self._eye.learn(notes.visual, seen / seen.sum())
        self._plan()

    def looks(self) -> Floats:
        return self._pairs.looks

    def shares(self) -> Floats:
        return self._shares

    def tables(self) -> dict[str, Floats]:
        return {"heard": self._heard, **self._ear.tables(), **self._eye.tables(), **self._pairs.tables()}

    def _variety(self) -> float:
        """How many sounds have been heard."""
        return max(float(np.minimum(self._heard, 1).sum()), 1.0)

    def _plan(self) -> None:
        """Works out, once for each encounter, all that doesn't depend on the frames."""
        self._blank = not self._pairs.looks.any()
        self._prior = self._heard + IMAGINED_HEARINGS
        self._shares = self._pairs.shares()
        unmet = np.maximum(1 - self._shares.sum(1, keepdims=True), 1e-6)
        self._expected = self._shares + unmet / max(len(self._looks), 1)
        self._support = self._shares.max(1, initial=0)
        # What a look teaches pays off each time that the sound comes back.
        commonness = (self._heard + 1) / (self._heard.sum() / self._variety() + 1)
        worth = (1 - self._support) * np.maximum(commonness, LEAST_COMMONNESS)
        self._deserving = (worth > TOLERATED_RISK).astype(np.float64)

    def _sounds_given(self, notes: Notes) -> Floats:
        sounds = self._prior * self._ear.likelihood(notes.audio)
        if notes.visual:
            sounds *= self._expected @ self._eye.likelihood(notes.visual)
        sounds /= sounds.sum()
        return sounds

    def _judge_by_ear(self, sounds: Floats, first: bool) -> Verdict:
        sound = int(sounds.argmax())
        name, support = self._sounds[sound], float(self._support[sound])
        turn = bool(sounds @ self._deserving > (SURE_AT_ONCE if first else SURE_LATER))
        waits = bool(self._deserving[sound]) and not turn
        listening = f"it may be {name}; listening further"
        if support < LEAST_SUPPORT:
            reason = listening if waits else f"what makes {name} is not known yet"
            return Verdict(sound, None, float(sounds[sound]), turn, reason)
        look = int(self._shares[sound].argmax())
        reason = listening if waits else self._explain(sound, look, turn)
        return Verdict(sound, look, float(sounds[sound]) * support, turn, reason)

    def _explain(self, sound: int, look: int, turn: bool) -> str:
        name, likely = self._sounds[sound], self._looks[look]
        if not turn:
            return f"{name} is known to come from {likely}"
        if not self._deserving[sound]:
            return f"it may not be {name}"
        if self._shares[sound].sum() - self._support[sound] > TOLERATED_RISK:
            return f"{name} has come from more than one kind of thing"
        return f"checking that {name} comes from {likely}"

    def _judge_by_eye(self, looks: Floats) -> Verdict:
        look = int(looks.argmax())
        shares = self._shares[:, look]
        if shares.max(initial=0) < LEAST_SUPPORT:
            return Verdict(None, look, float(looks[look]))
        sounds = self._prior * shares
        sound = int(sounds.argmax())
        return Verdict(sound, look, float(looks[look] * sounds[sound] / (self._prior @ self._expected[:, look])))
