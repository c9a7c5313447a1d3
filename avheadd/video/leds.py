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
_ROUND = 1.25  # elongation
_LONG = 1.8  # beyond this, only its motion can explain its shape
_SMEAR_SLACK_PX = 4.0
_BURNT_OUT = 232  # white is 235 on a limited-range camera
_EVEN, _CROWDED = 0.2, 0.5  # crowding
_SMOOTHING = 0.25
_DOUBT = 0.02  # for each frame without a vote


def judge(track: Track, focal: float) -> bool:
    """Whether it is an LED. Each picture has a vote, so that one odd frame changes nothing."""
    pair = track.light.pair
    left, right = _vote(track, pair.left.spot, focal), _vote(track, pair.right.spot, focal)
    if vote := min(left, right) or max(left, right):
        track.likeness += _SMOOTHING * (vote - track.likeness)
    elif track.likeness > 0:
        track.likeness -= _DOUBT
    return track.likeness > 0


def _vote(track: Track, spot: Spot, focal: float) -> int:
    """1 for an LED, -1 against, and 0 if a smear or a bright neighbour spoils the measure."""
    metres_a_pixel = 1 / (focal * track.light.uvd[2])
    half_width = spot.radius / math.sqrt(spot.elongation)
    width, smear = 2 * half_width * metres_a_pixel, 2 * half_width * (spot.elongation - 1)
    if width > WIDEST_GLARE or (spot.elongation > _LONG and smear > _SMEAR_SLACK_PX + focal * track.stride):
        return -1
    if spot.elongation > _LONG and (track.frames == 1 or spot.crowding > _CROWDED):
        return 0
    plain = track.colour == "white" and not track.moved
    smeared, burnt_out = spot.elongation > _ROUND, spot.background + spot.contrast >= _BURNT_OUT
    clean = not smeared and spot.crowding < _EVEN
    glare = _GLARE_EDGES * spot.edge if burnt_out and clean else 0.0
    small = 2 * (half_width - max(glare, _LEAST_GLARE_PX)) * metres_a_pixel <= WIDEST_SOURCE
    if not (small or clean) or (plain and (smeared or spot.crowding > _CROWDED)):
        return 0
    if not plain:
        return 1 if small else -1
    # White and fixed, it might be a ceiling spot, a small lamp or a pale object.
    shines = burnt_out or spot.contrast > spot.background
    lamp_like = track.light.place[2] > OVERHEAD or (is_warm(track.tint) and width > WIDEST_WARM)
    return 1 if small and shines and not lamp_like else -1
