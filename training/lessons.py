"""Stretches of the scenes as the kernel describes them, each with the delay that it should point to."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from avheadd import Locator
from avheadd.audio.tuning import BIN_CUES, HOP_CUES, hop_samples
from bench.hearing_scenes import Array, Rng, free_field_deg
from training.rooms import HEAD_ANGLES, RATE, dummy_head
from training.scenes import Scene, Turn

ONSET_HOPS, MIDDLE_HOPS, NOISE_HOPS = 18, 12, 14
WHOLE_STEP, MOST_HOPS = 4, 40
FIRST_HOP = 9  # that gives evidence


@dataclass(frozen=True)
class Lesson:
    """A row for each bin, of each hop, that stands above the noise."""

    scene: Scene
    kind: str
    turn: Turn | None
    hops: Array
    bins: Array
    cues: Array  # the hop's, then the bin's
    gates: Array
    phasors: Array  # (rows, 3, 2): its own, the noise's and its echo's

    def degrees(self, itds: Array) -> Array:
        if self.scene.solid:
            return np.interp(itds, np.maximum.accumulate(dummy_head()[1]), HEAD_ANGLES)
        return free_field_deg(itds, self.scene.spacing)


def describe(scene: Scene) -> tuple[Array, Array]:
    """Each hop's shared cues, and its rows of values for each bin."""
    locator, described = Locator(RATE, scene.spacing), []
    for end in range(locator.hop, len(scene.samples), locator.hop):
        locator.kernel.process(scene.samples[end - locator.hop : end])
        described.append(np.frombuffer(locator.kernel.describe(), np.float32))
    shared, own = np.hsplit(np.array(described), [HOP_CUES])
    own = own.reshape(len(own), BIN_CUES + 7, -1)
    own[:, -2:] = np.roll(own[:, -2:], 1, axis=0)  # the echo's phasor comes a hop early
    return shared, own


def lessons(scene: Scene, rng: Rng) -> Iterator[Lesson]:
    """Of the noise, of each onset, of a moment in between, and of the whole first turn. A room misleads alike whenever
    a frequency comes again, which only that last shows."""
    (shared, own), (first, second) = describe(scene), scene.turns
    start, end, next_start = (sample // hop_samples(RATE) for sample in (first.start, first.end, second.start))
    end = min(end, next_start - 2)
    quiet = rng.choice([FIRST_HOP, *rng.integers(FIRST_HOP, start - 6 - NOISE_HOPS, 3)])
    middle = rng.integers(start + ONSET_HOPS, max(end - MIDDLE_HOPS, start + ONSET_HOPS + 1))
    for kind, turn, stretch in (
        ("noise", None, slice(quiet, quiet + NOISE_HOPS)),
        ("onset", first, slice(start - 2, min(start + ONSET_HOPS, end))),
        ("middle", first, slice(middle, min(middle + MIDDLE_HOPS, end))),
        ("whole", first, slice(start + rng.integers(WHOLE_STEP), end, WHOLE_STEP)),
        ("onset", second, slice(next_start - 2, next_start + ONSET_HOPS)),
    ):
        hops, bins = np.nonzero(own[stretch, BIN_CUES])
        cues, gates, phasors = np.hsplit(own[stretch][hops, :, bins], [BIN_CUES, BIN_CUES + 1])
        cues = np.hstack([shared[stretch][hops], cues])
        yield Lesson(scene, kind, turn, hops, bins, cues, gates[:, 0], phasors.reshape(-1, 3, 2))
