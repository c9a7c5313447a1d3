"""Bearings from samples."""

import numpy as np
from numpy.typing import NDArray

from avheadd.audio.tuning import STEADY, USUAL, design, hop_samples
from avheadd.geometry.ears import Ears
from avheadd.kernels.hearing import Listener
from avheadd.messages.hearing import Sound, Source
from avheadd.units import SECOND

MIN_RATE, MAX_RATE = 4000, 768_000
MIN_SPACING, MAX_SPACING = 0.01, 1.0


def spaced_ears(spacing: float, solid: bool = False) -> Ears:
    if not MIN_SPACING <= spacing <= MAX_SPACING:
        raise ValueError(f"the spacing must be {MIN_SPACING} to {MAX_SPACING:g} metres, not {spacing:g}")
    return Ears.spaced(spacing, "solid" if solid else "open")


class Locator:
    """Finds the sources in a stream of sound from two microphones, using no sample from the future.

    `mic_spacing` is in metres, or is an `Ears` for a solid or calibrated head. With `steady`, a sound that never
    changes is a source too, and each hop's delay is nearly unsmoothed. Ids count up from `last_id` + 1.
    """

    def __init__(self, rate: float, mic_spacing: float | Ears, *, steady: bool = False, last_id: int = 0) -> None:
        if not MIN_RATE <= rate <= MAX_RATE:
            raise ValueError(f"the sample rate must be {MIN_RATE} to {MAX_RATE} Hz, not {rate}")
        self.rate = round(rate)
        self.hop = hop_samples(self.rate)
        self.ears = mic_spacing if isinstance(mic_spacing, Ears) else spaced_ears(mic_spacing)
        self.kernel = Listener(*design(self.rate, self.ears.max_itd_s, STEADY if steady else USUAL), last_id)
        self._analysed = 0

    def process(self, samples: NDArray[np.float32]) -> list[Sound]:
        """Takes any number of (left, right) pairs, and returns a result for each hop that they complete. Its `t` is
        the end of the hop, in nanoseconds from the start of the stream. Refused samples change nothing."""
        results = []
        samples = np.ascontiguousarray(samples, np.float32)
        if not samples.flags.aligned:  # as from a buffer at an odd offset
            samples = samples.copy()
        if samples.ndim != 2:
            raise ValueError(f"samples must have shape (n, 2), not {samples.shape}")
        for heard in self.kernel.process(samples):
            self._analysed += self.hop
            sources = []
            for identity, itd_s, confidence, age_s in heard:
                sources.append(Source(identity, itd_s, self.ears.azimuth_deg(itd_s), confidence, age_s))
            results.append(Sound(t=self._analysed * SECOND // self.rate, sources=sources))
        return results
