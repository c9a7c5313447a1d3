"""Dynamic Weighting (Cohen-Lhyver, Argentieri and Gas, ROBIO 2015): attention to kinds of object that are rare."""

import math

import numpy as np

from avheadd.fusion.learning.labels import Floats, Labels
from avheadd.fusion.learning.store import Store

STEP_S = 0.1  # the authors count in steps; this is ours
TURN_ABOVE = 0.9


class DynamicWeighting:
    def __init__(self, store: Store, audio: Labels, visual: Labels) -> None:
        self._met = store.take("met", audio, visual)

    def count(self, sound: int, look: int) -> None:
        self._met[sound, look] += 1

    def draws_attention(self, sound: int, look: int, present_s: float) -> bool:
        """A kind is incongruent when its share of the objects is at most one over the number of kinds. The weight of
        such an object rises while it is present."""
        incongruent = self._met[sound, look] * np.count_nonzero(self._met) <= self._met.sum()
        return bool(incongruent) and 1 / (1 + 100 * math.exp(-2 * max(present_s, 0) / STEP_S)) > TURN_ABOVE

    def tables(self) -> dict[str, Floats]:
        return {"met": self._met}
