"""Which spot in the left picture is which in the right."""

import math
from dataclasses import dataclass
from itertools import combinations

from avheadd.video.matching import match_greedily
from avheadd.video.sightings import UNLIKE, Sighting, unlikeness

NEAREST = 0.15  # metres

_ROW_SEARCH = math.radians(4)  # wide enough for cameras that are uncalibrated, or were knocked
_ROW_SCALE = math.radians(0.5)
_DEPTH_SCALE = 0.5  # metres
_BEHIND_COST = 2.0  # rays that part still pair, as that is how swapped cameras show
_ALIKE = 0.3  # unlikeness
_CLEAR = 0.33  # crowding
_BEHIND = math.radians(0.25)


@dataclass(slots=True)
class Pair:
    left: Sighting
    right: Sighting
    disparity: float
    row_error: float
    unlikeness: float
    cost: float

    @property
    def behind(self) -> bool:
        return self.disparity < -_BEHIND

    @property
    def is_clear(self) -> bool:
        """Surely one light."""
        left, right = self.left.spot, self.right.spot
        return self.unlikeness < _ALIKE and max(left.crowding, right.crowding) < _CLEAR


def pair_up(lefts: list[Sighting], rights: list[Sighting], baseline: float) -> list[Pair]:
    """Takes the cheapest pairs first, then exchanges partners while that lowers the total. The cost is convex in
    disparity, so like lights along one row end up paired in order."""
    options = {
        (i, j): pair
        for i, left in enumerate(lefts)
        for j, right in enumerate(rights)
        if abs(left.v - right.v) < _ROW_SEARCH and (pair := _consider(left, right, baseline))
    }
    partners = match_greedily((pair.cost, i, j) for (i, j), pair in options.items())
    while len(options) > len(partners) and _exchange(partners, options):
        pass
    return [options[key] for key in partners.items()]


def _consider(left: Sighting, right: Sighting, baseline: float) -> Pair | None:
    disparity, row_error = left.u - right.u, left.v - right.v
    if abs(disparity) > baseline / NEAREST or (unlike := unlikeness(left, right)) > UNLIKE:
        return None
    cost = math.log1p((row_error / _ROW_SCALE) ** 2) + 4 * unlike + (disparity * _DEPTH_SCALE / baseline) ** 2
    return Pair(left, right, disparity, row_error, unlike, cost + _BEHIND_COST * (disparity < -_BEHIND))


def _exchange(partners: dict[int, int], options: dict[tuple[int, int], Pair]) -> bool:
    for (a, b), (c, d) in combinations(partners.items(), 2):
        possible = (a, d) in options and (c, b) in options
        if possible and options[a, d].cost + options[c, b].cost < options[a, b].cost + options[c, d].cost:
            partners[a], partners[c] = d, b
            return True
    return False
