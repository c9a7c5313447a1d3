"""What was heard in a long stream, in memory that doesn't grow with it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from avheadd.messages.hearing import Sound
from avheadd.units import SECOND

DIRECTION_DEG = 7  # bearings this near a direction's commonest one belong to it
LEAST_SHARE = 0.01
MAX_TRAIL = 6000


@dataclass
class _Bin:
    hops: int = 0
    azimuth_sum: float = 0.0
    confidence_sum: float = 0.0
    first: int = 0
    last: int = 0


class Direction(NamedTuple):
    azimuth_deg: float
    seconds: float
    confidence: float
    first_s: float
    last_s: float


class Summary:
    def __init__(self, max_itd_s: float) -> None:
        self._too_long_s = 1.08 * max_itd_s + 10e-6
        self._bins: defaultdict[int, _Bin] = defaultdict(_Bin)
        self._hops = self._heard = self._too_long = self._end = 0
        self._trail_step = 1
        self.trail: list[Sound] = []  # evenly spaced hops, for a plot

    def add(self, sounds: Iterable[Sound]) -> None:
        for sound in sounds:
            if self._hops % self._trail_step == 0:
                self._extend_trail(sound)
            self._hops += 1
            self._heard += bool(sound.sources)
            self._end = sound.t
            for source in sound.sources:
                self._too_long += abs(source.itd_s) > self._too_long_s
                degree = self._bins[round(source.azimuth_deg)]
                degree.hops += 1
                degree.azimuth_sum += source.azimuth_deg
                degree.confidence_sum += source.confidence
                degree.first, degree.last = degree.first or sound.t, sound.t

    def _extend_trail(self, sound: Sound) -> None:
        self.trail.append(sound)
        if len(self.trail) > MAX_TRAIL:
            self.trail, self._trail_step = self.trail[::2], 2 * self._trail_step

    @property
    def heard_s(self) -> float:
        return self._seconds(self._heard)

    @property
    def delays_too_long(self) -> bool:
        """Whether many delays are longer than the microphones allow, as on a solid head taken for an open one."""
        return self._too_long > 0.1 * self._heard

    def directions(self) -> list[Direction]:
        """The longest heard first."""
        bins, found = dict(self._bins), []
        while bins:
            peak = max(bins, key=lambda degree: bins[degree].hops)
            near = [bins.pop(degree) for degree in list(bins) if abs(degree - peak) <= DIRECTION_DEG]
            hops = sum(part.hops for part in near)
            if hops >= LEAST_SHARE * self._heard:
                azimuth = sum(part.azimuth_sum for part in near) / hops
                confidence = sum(part.confidence_sum for part in near) / hops
                first, last = min(part.first for part in near), max(part.last for part in near)
                found.append(Direction(azimuth, self._seconds(hops), confidence, first / SECOND, last / SECOND))
        return sorted(found, key=lambda direction: -direction.seconds)

    def _seconds(self, hops: int) -> float:
        return hops / max(self._hops, 1) * self._end / SECOND
