"""Capture times from the sample count. A sound card's own timestamps may be zero, or on another clock."""

from avheadd.units import SECOND

LONGEST_WAIT = SECOND // 4  # a longer one is a stall, and the backlog after it says nothing of the card's speed


class SampleClock:
    """Fits the count to the monotonic clock. A block may arrive late but never early, so the fit follows the earliest
    arrivals: at once when a block beats it, and over the next second when none has come near it for a second."""

    def __init__(self, rate: int) -> None:
        self._rate = rate
        self._period = SECOND / rate
        self._t = self._arrived = 0
        self._watched = self._least_late = 0
        self.running = False
        self.count = 0  # of samples, with those that were lost

    def anchor(self, now: int, waiting: int) -> None:
        """Starts the fit afresh, at the start or after a loss. `waiting` samples are captured and not yet read."""
        t = now - waiting * SECOND // self._rate
        if self.running:
            t = max(t, self._t)
            self.count += max(1, (t - self._t) * self._rate // SECOND)
        self._t, self._arrived, self._period, self._watched = t, now, SECOND / self._rate, 0
        self.running = True

    def stamp(self, samples: int, arrived: int) -> int:
        """The capture time of the last sample of a block. It always increases."""
        self._t = max(self._t + 1, min(self._t + round(samples * self._period), arrived))
        late = arrived - self._t
        if not self._watched or late < self._least_late:
            self._least_late = late
        self._watched += min(arrived - self._arrived, LONGEST_WAIT)
        if self._watched >= SECOND:
            self._period, self._watched = (SECOND + self._least_late) / self._rate, 0
        self._arrived = arrived
        self.count += samples
        return self._t
