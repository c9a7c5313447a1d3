"""The published MFI, with its equations corrected as docs/learning.md lists. Numbers in brackets are the paper's."""

from copy import copy
from dataclasses import dataclass, field

import numpy as np

from avheadd.fusion.learning.labels import Floats, Labels, padded
from avheadd.fusion.learning.learner import Frame, Learner, Verdict
from avheadd.fusion.learning.maps import LabelledMap
from avheadd.fusion.learning.store import Store
from avheadd.fusion.msom import MSOM

SIDE = 11
SCHEDULE = np.linspace((0.1, 0.1), (0.46, 1.36), 10).tolist()  # rate and sigma for each frame that an object teaches


@dataclass
class Mean:
    total: Floats = field(default_factory=lambda: np.zeros(0))
    frames: int = 0

    def add(self, frame: Frame) -> None:
        self.total = padded(self.total, len(frame.scores)) + frame.scores.clip(0, 1)
        self.frames += 1

    def value(self, size: int) -> Floats | None:
        return padded(self.total, size) / self.frames if self.frames else None


@dataclass
class Notes:
    """The paper learns at every frame. Here that goes into a draft of the map, and reaches the real one only when
    the encounter is released, so that a discarded encounter leaves no trace."""

    audio: Mean = field(default_factory=Mean)
    visual: Mean = field(default_factory=Mean)
    lessons: list[tuple[Floats, Floats]] = field(default_factory=list)
    draft: MSOM | None = None
    inferred: tuple[int, int] | None = None  # the first category inferred by ear
    checked: tuple[int, int] | None = None  # and the first found with both modalities


class Paper(Learner[Notes]):
    def __init__(self, store: Store, audio: Labels, visual: Labels, k_head: float, seed: int) -> None:
        self._audio, self._visual, self._k_head = audio, visual, k_head
        self._looks = store.take("paper.looks", SIDE, SIDE).ravel()
        unused = np.where(self._looks, 0.0, 1.0).reshape(SIDE, SIDE)  # a new class must not disturb the others
        self.map = LabelledMap(store, "paper", audio, visual, unused, seed)
        self._checked = store.take("paper.checked", audio, visual)
        self._confirmed = store.take("paper.confirmed", audio, visual)

    @property
    def blank(self) -> bool:
        return not self._looks.any()

    def begin(self) -> Notes:
        return Notes()

    def note(self, notes: Notes, audio: Frame | None, visual: Frame | None, learning: bool) -> None:
        if audio:
            notes.audio.add(audio)
        if visual:
            notes.visual.add(visual)
        heard, seen = self._means(notes)
        if learning and heard is not None and seen is not None and len(notes.lessons) < len(SCHEDULE):
            draft = self._draft(notes)
            notes.lessons.append((heard, seen))
            self._teach(draft, notes.lessons, len(notes.lessons) - 1)

    def unsee(self, notes: Notes) -> None:
        notes.visual, notes.lessons, notes.draft, notes.checked = Mean(), [], None, None

    def judge(self, notes: Notes, first: bool) -> Verdict:
        heard, seen = self._means(notes)
        if self.blank and not notes.lessons:
            return Verdict(_top(heard), _top(seen), 0.0, True, "nothing has been learnt yet")
        sound, look = category = self._category(notes)
        if seen is not None:
            notes.checked = None if heard is None else notes.checked or category
            return Verdict(sound, look, self._ratio(category))
        # The turn is decided once, like the count in (10): a second chance at each frame would only add turns.
        notes.inferred = notes.inferred or category
        turn = not self._k_head <= self._ratio(notes.inferred) < 1  # (11)
        return Verdict(sound, look, self._ratio(category), turn, self._explain(notes.inferred))

    def learn(self, notes: Notes) -> None:
        if not notes.lessons:
            return
        if notes.inferred:
            self._checked[notes.inferred] += 1
            self._confirmed[notes.inferred] += notes.inferred == notes.checked
        self._looks[self._teach(self.map.som, notes.lessons)] += 1

    def looks(self) -> Floats:
        return self._looks

    def shares(self) -> Floats:
        shares = np.zeros_like(self._checked)
        if not self.blank:
            audio, visual = self.map.halves()
            np.add.at(shares, (audio.argmax(1), visual.argmax(1)), self._looks)
        normalised: Floats = shares / np.maximum(shares.sum(1, keepdims=True), 1)
        return normalised

    def tables(self) -> dict[str, Floats]:
        return {
            **self.map.tables(),
            "paper.looks": self._looks.reshape(SIDE, SIDE),
            "paper.checked": self._checked,
            "paper.confirmed": self._confirmed,
        }

    def _ratio(self, category: tuple[int, int]) -> float:
        return min(float(self._confirmed[category] / max(self._checked[category], 1)), 1.0)  # (10)

    def _explain(self, category: tuple[int, int]) -> str:
        pair = f"{self._audio.names[category[0]]} with {self._visual.names[category[1]]}"
        return f"{pair} was confirmed in {self._confirmed[category]:.0f} of {self._checked[category]:.0f} looks"

    def _means(self, notes: Notes) -> tuple[Floats | None, Floats | None]:
        return notes.audio.value(len(self._audio)), notes.visual.value(len(self._visual))

    def _category(self, notes: Notes) -> tuple[int, int]:
        weights = (self._draft(notes) if notes.lessons else self.map.som).infer(*self._means(notes))
        return int(weights.audio.argmax()), int(weights.visual.argmax())  # (7)

    def _draft(self, notes: Notes) -> MSOM:
        if notes.draft is None or notes.draft.shape != self.map.som.shape:
            notes.draft = copy(self.map.som)
            self._teach(notes.draft, notes.lessons)
        return notes.draft

    def _teach(self, som: MSOM, lessons: list[tuple[Floats, Floats]], start: int = 0) -> int:
        """Returns the last winner."""
        winner = 0
        for (heard, seen), (rate, sigma) in zip(lessons[start:], SCHEDULE[start:], strict=False):
            winner = som.learn(padded(heard, len(self._audio)), padded(seen, len(self._visual)), rate, sigma)
        return winner


def _top(scores: Floats | None) -> int | None:
    return None if scores is None else int(scores.argmax())
