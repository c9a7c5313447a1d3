"""Faults that show only in the pictures: a frozen camera, swapped cameras, a stale calibration."""

import math
from collections import deque
from statistics import median_low

from avheadd.messages.seeing import Image
from avheadd.units import SECOND
from avheadd.video.pairing import Pair

FROZEN_AFTER = SECOND

_ROW_TOLERANCE = math.radians(0.6)  # a fresh calibration leaves about 0.25 degrees, and a knock 2 or 3
_FRAMES_KEPT = 30
_FRAMES_AGREEING = 20
_CLEAR_CONTRAST = 20
_PROBE_BYTES = 2048
_BLANK_PERIOD = 12  # a picture of one colour repeats after this many bytes, in any format


class Freeze:
    """A live sensor's noise never repeats, unless the picture is all black or all white."""

    def __init__(self) -> None:
        self.frozen = False
        self._probe = self._whole = b""
        self._changed = 0

    def see(self, image: Image, now: int) -> None:
        middle = len(image.pixels) // 2
        probe = bytes(image.pixels[middle : middle + _PROBE_BYTES])
        whole = bytes(image.pixels) if probe == self._probe else b""
        if not whole or whole != self._whole:
            self._changed = now
        self._probe, self._whole = probe, whole
        self.frozen = now - self._changed >= FROZEN_AFTER and not whole.startswith(memoryview(whole)[_BLANK_PERIOD:])


class Alignment:
    """Whether the pairs agree with the calibration. A point lies on one row in both eyes, and in front of them."""

    def __init__(self, calibrated: bool) -> None:
        self.swapped = self.stale = False
        self._calibrated = calibrated
        self._behind: deque[bool] = deque(maxlen=_FRAMES_KEPT)
        self._off_row: deque[bool] = deque(maxlen=_FRAMES_KEPT)
        self.row_error = 0.0  # the latest, in radians

    def see(self, pairs: list[Pair]) -> None:
        clear = [p for p in pairs if p.is_clear and p.left.spot.contrast >= _CLEAR_CONTRAST]
        if not clear:
            return
        self.row_error = median_low([abs(pair.row_error) for pair in clear])
        self._off_row.append(self.row_error > _ROW_TOLERANCE)
        self._behind.append(2 * sum(pair.behind for pair in clear) > len(clear))
        self.swapped = _agreed(self._behind, self.swapped)
        self.stale = self._calibrated and _agreed(self._off_row, self.stale)

    def admits(self, pair: Pair) -> bool:
        """Rows that are known not to agree still give a good bearing."""
        return not self.swapped and (abs(pair.row_error) < _ROW_TOLERANCE or self.stale or not self._calibrated)


def _agreed(votes: deque[bool], standing: bool) -> bool:
    """A verdict stands until enough frames agree on the other."""
    return standing != (votes.count(not standing) >= _FRAMES_AGREEING)
