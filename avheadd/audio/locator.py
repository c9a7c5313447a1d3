"""Bearings from samples."""

import numpy as np
from numpy.typing import NDArray

from avheadd.audio.tuning import STEADY, USUAL, hop_samples, new_listener
from avheadd.geometry.ears import Ears
from avheadd.messages.hearing import Sound, Source
from avheadd.units import SECOND


class Locator:
    def __init__(self, rate: int, mic_spacing: float | Ears, *, steady: bool = False) -> None:
        self.rate, self.hop = rate, hop_samples(rate)
        self.ears = mic_spacing if isinstance(mic_spacing, Ears) else Ears.spaced(mic_spacing)
        self._listener = new_listener(rate, self.ears.max_itd_s, STEADY if steady else USUAL)
        self._end = 0

    def process(self, samples: NDArray[np.float32]) -> list[Sound]:
        results = []
        rate, azimuth = self.rate, self.ears.azimuth_deg
        for heard in self._listener.process(np.ascontiguousarray(samples, np.float32)):
            self._end += self.hop
            sources = [Source(i, delay / rate, azimuth(delay / rate), sure, age / rate) for i, delay, sure, age in heard]
            results.append(Sound(t=self._end * SECOND // rate, sources=sources))
        return results
