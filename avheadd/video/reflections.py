"""An LED's reflections. Each is of the same colour, farther and dimmer, and moves as its mirror image."""

import math
from dataclasses import dataclass
from itertools import permutations

from avheadd.messages.base import Vector
from avheadd.units import SECOND
from avheadd.video.space import between
from avheadd.video.tracks import MEMORY, Track

_TOGETHER = SECOND // 20
_PALER, _PURER, _PUREST = 0.1, 0.15, 0.5  # than its source, in any channel of its tint
_BLEACHING = 2.5  # what burning out adds to a middling channel, over what it adds to the weakest
_DIMMER = 0.8
_BENEATH = math.cos(math.radians(15))
_TELLING = math.radians(1)  # a move large enough to test
_STEADY = math.radians(2)  # a frame; a faster turn of the head shifts both by the pose's error
_MIRRORED, _INDEPENDENT = 0.25, 0.5  # the error, as a share of the move
_SMOOTHING = 0.3
_SETTLED_FRAMES = 2  # the depth of a moving light is poor at first
_YOUNG_FRAMES = 10  # too few to show that it stays put
_PATIENCE = SECOND  # for a moving source to go far enough
_DEPTH_WEIGHT = 0.1  # depth is much less certain than bearing


@dataclass(slots=True)
class _Suspicion:
    began: int
    places: tuple[Vector, Vector] | None = None  # of source and image at one time, which fix the mirror between them
    seen: int = 0
    holds: bool = False
    evidence: float = 0.0  # from their motion, -1 to 1


class Reflections:
    def __init__(self) -> None:
        self._suspicions: dict[tuple[int, int], _Suspicion] = {}
        self._first_t: int | None = None

    def without(self, leds: list[Track], t: int) -> list[Track]:
        """Two fixed lights that were already on can't be told from two LEDs, and both stay."""
        self._first_t = t if self._first_t is None else self._first_t
        if len(leds) < 2 and not self._suspicions:
            return leds
        for source, image in permutations(leds, 2):
            key = source.id, image.id
            if key not in self._suspicions and _could_reflect(source, image):
                self._suspicions[key] = _Suspicion(t)
            if suspicion := self._suspicions.get(key):
                suspicion.seen = t
                _test_motion(suspicion, source, image)
                suspicion.holds = (
                    suspicion.evidence > 0
                    if suspicion.evidence
                    else self._suspicious(source, image, t - suspicion.began)
                )
        in_view = {led.id for led in leds}
        for (_, image_id), suspicion in self._suspicions.items():
            if suspicion.evidence > 0 and image_id in in_view:  # it stays a reflection when its source leaves the view
                suspicion.seen = t
        self._suspicions = {key: each for key, each in self._suspicions.items() if t - each.seen < MEMORY}
        images = {image_id for (_, image_id), each in self._suspicions.items() if each.holds and each.seen == t}
        return [led for led in leds if led.id not in images]

    def _suspicious(self, source: Track, image: Track, waited: int) -> bool:
        """Until they move. A newcomer waits a few frames, and a source that has been moving will soon settle it."""
        lit_together = abs(source.born - image.born) < _TOGETHER and source.born != self._first_t
        drop = source.light.place[2] - image.light.place[2]
        restless = source.moved or source.frames < _YOUNG_FRAMES
        unproven = (
            image.frames < _YOUNG_FRAMES
            or (restless and (image.moved or image.born > source.born))
            or (source.moved and waited < _PATIENCE)
        )
        return lit_together or unproven or drop > _BENEATH * math.dist(source.light.place, image.light.place)


def _could_reflect(source: Track, image: Track) -> bool:
    """A burnt-out source looks paler than its dim reflection, and never the other way round."""
    if image.light.distance <= source.light.distance or image.flux > _DIMMER * source.flux:
        return False
    gains = [own - given for own, given in zip(image.tint, source.tint, strict=True)]
    purer = min(_PURER + _BLEACHING * max(min(source.tint) - min(image.tint), 0), _PUREST)
    return max(gains) < _PALER and (min(gains) > -purer or source.colour == image.colour)


def _test_motion(suspicion: _Suspicion, source: Track, image: Track) -> None:
    """One mirror must explain the whole move. Two LEDs may go the same way for a while, but they drift apart."""
    clear = source.light.pair.is_clear and image.light.pair.is_clear  # or depth is poor
    if not clear or min(source.frames, image.frames) < _SETTLED_FRAMES or min(source.stride, image.stride) > _STEADY:
        return
    if suspicion.places:
        _, image_then = suspicion.places
        expected = _mirrored(source.light.place, *suspicion.places)
        move = max(_apart(expected, image_then), _apart(image.light.place, image_then))
        if move < _TELLING:
            return
        error = _apart(expected, image.light.place) / move
        suspicion.evidence += _SMOOTHING * ((error < _MIRRORED) - (error > _INDEPENDENT) - suspicion.evidence)
        if error <= _INDEPENDENT:
            return
    suspicion.places = source.light.place, image.light.place


def _mirrored(point: Vector, source: Vector, image: Vector) -> Vector:
    """`point` in the mirror that takes `source` to `image`."""
    normal = [to - start for start, to in zip(source, image, strict=True)]
    height = sum(n * (middle - p) for n, middle, p in zip(normal, between(source, image, 0.5), point, strict=True))
    share = 2 * height / sum(n * n for n in normal)
    return point[0] + share * normal[0], point[1] + share * normal[1], point[2] + share * normal[2]


def _apart(one: Vector, other: Vector) -> float:
    """In radians, as seen from the base."""
    near, far = sorted((math.hypot(*one), math.hypot(*other)))
    across = math.sqrt(max(math.dist(one, other) ** 2 - (far - near) ** 2, 0))
    return math.hypot(across, _DEPTH_WEIGHT * (far - near)) / far
