"""Lights over time, in the base frame, so that they keep their ids while the head turns."""

import math
from dataclasses import dataclass
from itertools import count

from avheadd.messages.base import Vector
from avheadd.units import SECOND
from avheadd.video.colours import colour_name
from avheadd.video.matching import match_greedily
from avheadd.video.pairing import Pair
from avheadd.video.space import Placement, between

MEMORY = SECOND  # a light that blinks or is hidden for less keeps its id

_GATE = math.radians(3)
_GATE_GROWTH = math.radians(180) / SECOND
_GATE_MOST = math.radians(14)
_COASTING = SECOND // 4  # the longest that a light is expected to keep its velocity
_TINT_GATE = 0.75
_DEPTH_GATE = 0.6  # share of 1/distance
_FLUX_GATE = math.log(12)  # so that an LED doesn't take over the track of a lamp that it passes
_MOVED = math.radians(0.5)
_SMOOTHING = 0.2


@dataclass(slots=True)
class Light:
    """What both cameras see in one frame."""

    pair: Pair
    uvd: Vector
    position: Vector  # head frame
    distance: float
    bearing: Vector  # a unit vector in the base frame
    place: Vector  # base frame
    tint: Vector
    trust: float  # in its tint
    flux: float

    @classmethod
    def of(cls, pair: Pair, baseline: float, placement: Placement) -> "Light":
        left, right = pair.left, pair.right
        u, v, d = (left.u + right.u) / 2, (left.v + right.v) / 2, pair.disparity / baseline
        position = 1 / d, -u / d, -v / d
        distance = math.hypot(*position)
        (x, y, z), (x0, y0, z0) = placement.turned(*position), placement.origin
        bearing = x / distance, y / distance, z / distance
        tint = between(left.tint, right.tint, right.trust**2 / (left.trust**2 + right.trust**2))
        trust = max(left.trust, right.trust)
        flux = left.spot.contrast * left.spot.radius**2 + right.spot.contrast * right.spot.radius**2
        return cls(pair, (u, v, d), position, distance, bearing, (x0 + x, y0 + y, z0 + z), tint, trust, flux)


class Track:
    def __init__(self, id: int, light: Light, t: int) -> None:
        self.id = id
        self.light = light
        self.born = self.seen = t
        self.frames = 1
        self.tint, self.flux = light.tint, light.flux
        self.moved = False  # of itself, while the head was still
        self.stride = math.inf  # how far it has moved in the picture since it was last seen, in radians
        self.likeness = 0.0  # to an LED, from -1 to 1
        self.is_led = False
        self._anchor: Vector | None = None
        self._before, self._seen_before = light.bearing, t

    @property
    def colour(self) -> str:
        return colour_name(self.tint)

    def expected(self, t: int) -> Vector:
        if self.frames == 1:
            return self.light.bearing
        return between(
            self.light.bearing, self._before, -min(t - self.seen, _COASTING) / (self.seen - self._seen_before)
        )

    def update(self, light: Light, t: int, head_still: bool) -> None:
        self._before, self._seen_before = self.light.bearing, self.seen
        self.stride = math.dist(light.uvd[:2], self.light.uvd[:2])
        self.light, self.seen = light, t
        self.frames += 1
        weight = max(1 / self.frames, _SMOOTHING)
        self.tint = between(self.tint, light.tint, weight * light.trust)
        self.flux += weight * (light.flux - self.flux)
        # A track may hop between the specks of a texture, which is no motion.
        telling = head_still and light.pair.is_clear and t - self._seen_before < _COASTING
        self._anchor = (self._anchor or light.bearing) if telling else None
        if self._anchor and math.dist(self._anchor, light.bearing) > _MOVED:
            self.moved = True


class Tracker:
    def __init__(self) -> None:
        self._tracks: list[Track] = []
        self._ids = count(1)

    def update(self, lights: list[Light], t: int, head_still: bool) -> list[Track]:
        """The tracks that are in view."""
        self._tracks = [track for track in self._tracks if 0 < t - track.seen < MEMORY]
        partners = match_greedily(self._options(lights, t))
        for index, light in enumerate(lights):
            if index in partners:
                self._tracks[partners[index]].update(light, t, head_still)
            else:
                self._tracks.append(Track(next(self._ids), light, t))
        return [track for track in self._tracks if track.seen == t]

    def _options(self, lights: list[Light], t: int) -> list[tuple[float, int, int]]:
        options = []
        for number, track in enumerate(self._tracks):
            expected, gate = track.expected(t), min(_GATE + _GATE_GROWTH * (t - track.seen), _GATE_MOST)
            for index, light in enumerate(lights):
                if (off := math.dist(expected, light.bearing)) > gate:
                    continue
                tint = math.dist(track.tint, light.tint) * min(track.light.trust, light.trust) / _TINT_GATE
                depth = abs(math.log(light.distance / track.light.distance)) / _DEPTH_GATE
                flux = abs(math.log(light.flux / track.light.flux)) / _FLUX_GATE
                if max(tint, depth, flux) < 1:
                    options.append((off / _GATE + tint + flux + 2 * depth + (t - track.seen) / MEMORY, index, number))
        return options
