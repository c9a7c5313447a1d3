"""A histogram of delays that costs little to add to and never grows."""

import math
from collections import Counter
from itertools import accumulate

from avheadd.messages.health import Latency

BINS_PER_OCTAVE = 16


class Histogram:
    def __init__(self) -> None:
        self._counts: Counter[int] = Counter()
        self._longest = 0
        self._summary: Latency | None = None

    def add(self, delay_ns: int) -> None:
        self._counts[math.ceil(BINS_PER_OCTAVE * math.log2(max(delay_ns / 1000, 1)))] += 1
        self._longest = max(self._longest, delay_ns)
        self._summary = None

    def summary(self) -> Latency:
        if self._summary is None:
            bins = [(round(2 ** (index / BINS_PER_OCTAVE), 1), n) for index, n in sorted(self._counts.items())]
            self._summary = summarise(bins, self._longest / 1000)
        return self._summary


def summarise(bins: list[tuple[float, int]], max_us: float) -> Latency:
    """Percentiles are their bin's upper edge, so they err high by up to 4%."""
    totals = list(accumulate(count for _, count in bins))

    def percentile(share: float) -> float:
        return min(max_us, next(edge for (edge, _), n in zip(bins, totals, strict=True) if n >= share * totals[-1]))

    return Latency(totals[-1], percentile(0.5), percentile(0.99), max_us, bins)
