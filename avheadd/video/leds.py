"""Telling an LED or a torch from a lamp, a window or a lit surface. Stereo gives each light its true size."""

import math

from avheadd.kernels.spots import Spot
from avheadd.video.colours import is_warm
from avheadd.video.tracks import Track

WIDEST_SOURCE = 0.03  # metres
WIDEST_GLOW = 0.045  # of a light that might be a lamp, glare included
OVERHEAD = 1.1  # metres above the head

_GLARE_EDGES = 3.0  # the glare round a burnt-out point reaches about this many times the width of its edge
_LEAST_GLARE_PX = 2.5
_ROUND = 1.25  # elongation
_BURNT_OUT = 232  # white is 235 on a limited-range camera
_CROWDED = 0.5
_SMOOTHING = 0.25


def judge(track: Track, focal: float, calibrating: bool) -> bool:
    """Adds this frame's vote to the track's, so that one odd frame changes nothing."""
    pair = track.light.pair
    metres_a_pixel = 1 / (focal * track.light.uvd[2])
    trusted = track.moved or calibrating
    vote = all(_looks_like_led(track, side.spot, metres_a_pixel, trusted) for side in (pair.left, pair.right))
    track.likeness += max(1 / track.frames, _SMOOTHING) * ((1 if vote else -1) - track.likeness)
    return track.likeness > 0


def _looks_like_led(track: Track, spot: Spot, metres_a_pixel: float, trusted: bool) -> bool:
    """A `trusted` light needs only be small. A fixed white one must also be unlike a ceiling spot or a pale object."""
    vivid = track.colour != "white"
    half_width = spot.radius / math.sqrt(spot.elongation)
    # A smear softens a lamp's edge too, so then the edge says nothing of glare.
    glare = _GLARE_EDGES * spot.edge if vivid or spot.elongation < _ROUND else 0.0
    if 2 * (half_width - max(glare, _LEAST_GLARE_PX)) * metres_a_pixel > WIDEST_SOURCE:
        return False
    if vivid or trusted:
        return True
    shines = spot.background + spot.contrast >= _BURNT_OUT or spot.contrast > spot.background
    lamp_like = is_warm(track.tint) and 2 * half_width * metres_a_pixel > WIDEST_GLOW
    return shines and spot.crowding < _CROWDED and not lamp_like and track.light.place[2] < OVERHEAD
