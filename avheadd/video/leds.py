"""Telling an LED or a torch from a lamp, a window or a lit surface. Stereo gives each light its true size."""

import math

from avheadd.kernels.spots import Spot
from avheadd.video.colours import is_warm
from avheadd.video.tracks import Track

WIDEST_SOURCE = 0.03  # metres
WIDEST_GLARE = 0.14  # of the brightest torch
WIDEST_WARM = 0.045  # of a fixed light of a lamp's colour, glare included
OVERHEAD = 1.1  # metres above the head

_GLARE_EDGES = 3.0  # the glare round a burnt-out point reaches about this many times the width of its edge
_LEAST_GLARE_PX = 2.5
_WIDE_PX = 15.0  # radius; a point looks wider than this only by its glare, which has a soft edge
_HARD_EDGES = 10.0  # radius over edge
_ROUND_PX = 2.5  # more length than width
_LONG = 1.8  # elongation; beyond this, only its motion can explain its shape
_SMEAR_SLACK_PX = 4.0
_BURNT_OUT = 232  # white is 235 on a limited-range camera
_EVEN, _CROWDED = 0.125, 0.5  # crowding

_FOR, _HESITANT, _UNSURE, _AGAINST = 1.0, 0.33, 0.0, -1.0
_SMOOTHING = 0.25
_CONVINCED = 0.2  # one frame for is enough, or four hesitant ones
_DOUBT = 0.02  # for each frame that is unsure


def judge(track: Track, focal: float) -> bool:
    """Whether it is an LED. Each picture has a vote, so that one odd frame changes nothing."""
    pair = track.light.pair
    left, right = _vote(track, pair.left.spot, focal), _vote(track, pair.right.spot, focal)
    if left or right:
        vote = _AGAINST if _AGAINST in (left, right) else (left + right) / 2
        track.likeness += _SMOOTHING * (vote - track.likeness)
    elif track.likeness > 0:
        track.likeness -= _DOUBT
    track.is_led = track.likeness > (0 if track.is_led else _CONVINCED)
    return track.is_led


def _vote(track: Track, spot: Spot, focal: float) -> float:
    """Unsure when a smear or a bright neighbour spoils the measure."""
    metres_a_pixel = 1 / (focal * track.light.uvd[2])
    across_px = 2 * spot.radius / math.sqrt(spot.elongation)
    smear_px = across_px * (spot.elongation - 1)
    wide, long, crowded = spot.radius > _WIDE_PX, spot.elongation > _LONG, spot.crowding > _CROWDED
    if (
        across_px * metres_a_pixel > WIDEST_GLARE
        or (wide and spot.radius > _HARD_EDGES * spot.edge)
        or (long and smear_px > _SMEAR_SLACK_PX + focal * track.stride)
    ):
        return _AGAINST
    clean = smear_px < _ROUND_PX and spot.crowding < _EVEN
    glare_px = max(_GLARE_EDGES * spot.edge * (clean and _is_burnt_out(spot)), _LEAST_GLARE_PX)
    if (across_px - 2 * glare_px) * metres_a_pixel > WIDEST_SOURCE:
        return _AGAINST if clean else _UNSURE
    if (wide or long) and (crowded or track.frames == 1):
        return _UNSURE
    if track.moved or not (track.colour == "white" or is_warm(track.tint)):
        return _FOR
    return _UNSURE if crowded or smear_px > _ROUND_PX else _vote_on_fixed_white(track, spot, across_px * metres_a_pixel)


def _vote_on_fixed_white(track: Track, spot: Spot, width: float) -> float:
    """Small as it is, it might be a pale object, a ceiling spot or a little lamp."""
    shines = _is_burnt_out(spot) or spot.contrast > spot.background
    if not shines or track.light.place[2] > OVERHEAD:
        return _AGAINST
    if width > WIDEST_WARM:
        return _AGAINST if is_warm(track.tint) else _HESITANT
    return _FOR


def _is_burnt_out(spot: Spot) -> bool:
    return spot.background + spot.contrast >= _BURNT_OUT
