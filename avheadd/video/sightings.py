"""What one camera sees, as undistorted rays, and what it would have seen at the other camera's instant."""

import math
from dataclasses import dataclass

from avheadd.geometry.cameras import Eye
from avheadd.kernels.spots import Scanner, Spot
from avheadd.messages.base import Vector
from avheadd.messages.seeing import Image
from avheadd.units import SECOND
from avheadd.video.colours import is_vivid, tint_of
from avheadd.video.looks import colour_trust, could_be_a_point, is_burnt_out, is_crowded
from avheadd.video.matching import match_greedily
from avheadd.video.space import Placement, between

Pixel = tuple[float, float]

MOST_SIGHTINGS = 16
UNLIKE = 1.0  # the `unlikeness` beyond which two sightings are of different lights

_EXPECTED_PX = 8.0
_BUSY_SPOTS = 30
_FASTEST = math.radians(240) / SECOND  # that a light is followed from one frame to the next
_LONGEST_GAP = SECOND // 4


@dataclass(slots=True)
class Sighting:
    spot: Spot
    tint: Vector
    trust: float  # in its tint
    u: float  # x/z and y/z of its ray, in the head's optical axes
    v: float
    bearing: Vector  # the ray as it was captured, as a unit vector in the base frame
    among_many: bool  # the picture is full of specks and glints, any of which may look like a light


def unlikeness(one: Sighting, other: Sighting) -> float:
    """0 for the same look. Size and contrast get latitude, since each camera sets its own exposure."""
    a, b = one.spot, other.spot
    size, contrast = math.log(a.radius / b.radius), math.log(a.contrast / b.contrast)
    peak = math.log((a.background + a.contrast) / (b.background + b.contrast))  # alike on unlike backgrounds
    tint = math.dist(one.tint, other.tint) * min(one.trust, other.trust)
    return 1.5 * size**2 + 0.5 * min(contrast**2, (3 * peak) ** 2) + 1.5 * tint**2


def _stands_out(spot: Spot, expected: list[Pixel], busy: bool) -> bool:
    """A crowded spot must show a sign of being a light, or two in a busy picture."""
    if not is_crowded(spot) or is_burnt_out(spot) + is_vivid(tint_of(spot)) > busy:
        return True
    return any(math.dist(pixel, (spot.x, spot.y)) < _EXPECTED_PX + spot.radius for pixel in expected)


class Watcher:
    """One camera, and its last two pictures."""

    def __init__(self, eye: Eye) -> None:
        self._eye = eye
        self._scanner = Scanner()
        self.sightings: list[Sighting] = []
        self._before: list[Sighting] = []
        self._t = self._t_before = 0

    def look(self, image: Image, placement: Placement, expected: list[Pixel]) -> None:
        """A light right beside a brighter one is found only where it is `expected`."""
        found = self._scanner.scan(image.array(), expected)
        busy = len(found) > _BUSY_SPOTS
        spots = [spot for spot in found if could_be_a_point(spot) and _stands_out(spot, expected, busy)][
            :MOST_SIGHTINGS
        ]
        self._before, self._t_before, self._t = self.sightings, self._t, image.t
        self.sightings = []
        for spot, (u, v) in zip(spots, self._eye.undistort([(s.x, s.y) for s in spots]).tolist(), strict=True):
            forward = 1 / math.hypot(1, u, v)
            bearing = placement.turned(forward, -u * forward, -v * forward)
            self.sightings.append(Sighting(spot, tint_of(spot), colour_trust(spot), u, v, bearing, busy))

    def rewind(self, t: int, placement: Placement) -> None:
        """Moves each ray back to `t`. The pose accounts for the head's turn. The last picture accounts for the rest:
        the light's own motion, and the pose's error."""
        gap = self._t - self._t_before
        earlier = self._predecessors(_FASTEST * gap) if 0 < gap < _LONGEST_GAP else {}
        for index, sighting in enumerate(self.sightings):
            bearing = sighting.bearing
            if index in earlier:
                bearing = between(bearing, self._before[earlier[index]].bearing, min((self._t - t) / gap, 2.0))
            forward, left, up = placement.unturned(*bearing)
            if forward > 0:
                sighting.u, sighting.v = -left / forward, -up / forward

    def _predecessors(self, reach: float) -> dict[int, int]:
        return match_greedily(
            (apart, index, number)
            for index, sighting in enumerate(self.sightings)
            for number, other in enumerate(self._before)
            if (apart := math.dist(other.bearing, sighting.bearing)) < reach and unlikeness(other, sighting) < UNLIKE
        )
