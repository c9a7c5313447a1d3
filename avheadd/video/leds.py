"""Telling an LED or a torch from a lamp, a window or a lit surface. Stereo gives each light its true size."""

import math

from avheadd.kernels.spots import Spot
from avheadd.video.colours import is_vivid, is_warm
from avheadd.video.looks import is_burnt_out, is_crowded, is_haloed, is_round, is_wide, stands_alone
from avheadd.video.sightings import Sighting
from avheadd.video.tracks import Track

WIDEST_SOURCE = 0.03  # metres
WIDEST_GLARE = 0.14  # of the brightest torch
WIDEST_WARM = 0.045  # of a fixed light of a lamp's colour, glare included
OVERHEAD = 1.1  # metres above the head

_GLARE_EDGES = 7.5  # the glare round a burnt-out point reaches about this many times the width of its edge
_LEAST_GLARE_PX = 2.5
_SPECK_PX = 3.0  # radius
_ROUND_PX, _ROUND_SHARE = 2.5, 0.15  # more length than width
_LONG = 1.8  # elongation; beyond this, only its motion can explain its shape
_SMEAR_SLACK_PX = 4.0
_SWEPT_PX = 8.0  # a frame; at this speed, a smear softens any edge
_JOSTLED = 0.3  # crowding that can bend an outline
_FAINT = 25  # contrast

_FOR, _HESITANT, _UNSURE, _AGAINST = 1.0, 0.5, 0.0, -1.0
_SMOOTHING = 0.25
_CONVINCED = 0.2  # one frame for is enough, or two hesitant ones
_DOUBT = 0.02  # for each frame that is unsure


def judge(track: Track, focal: float, sweep_px: float) -> bool:
    """Whether it is an LED. Each picture has a vote, so that one odd frame changes nothing. `sweep_px` is how far the
    head's turn has moved the picture since the last frame."""
    pair, swept = track.light.pair, sweep_px > _SWEPT_PX
    glaring = not swept and is_haloed(pair.left.spot) and is_haloed(pair.right.spot)
    left = _vote(track, pair.left, focal, swept, glaring)
    right = _AGAINST if left == _AGAINST else _vote(track, pair.right, focal, swept, glaring)
    vote = min(left, right)
    if vote == _UNSURE and track.is_led:  # one clear picture is enough to keep an LED, though seldom to find one
        vote = max(left, right)
    elif vote == _UNSURE and _FOR in (left, right) and _is_coloured_point(track):
        vote = _HESITANT
    if vote:
        track.likeness += _SMOOTHING * (vote - track.likeness)
    elif track.likeness > -_CONVINCED:
        track.likeness -= _DOUBT
    track.is_led = track.likeness > (0 if track.is_led else _CONVINCED)
    return track.is_led


def _is_coloured_point(track: Track) -> bool:
    left, right = track.light.pair.left, track.light.pair.right
    return is_vivid(track.tint) and is_round(left.spot) and is_round(right.spot) and not left.among_many


def _vote(track: Track, sighting: Sighting, focal: float, swept: bool, glaring: bool) -> float:
    """Unsure when a smear or a bright neighbour spoils the measure. A halo in both pictures outweighs either."""
    spot, metres_a_pixel = sighting.spot, 1 / (focal * track.light.uvd[2])
    across_px = 2 * spot.radius / math.sqrt(spot.elongation)
    smear_px, width, long = across_px * (spot.elongation - 1), across_px * metres_a_pixel, spot.elongation > _LONG
    if width > WIDEST_GLARE or (long and smear_px > _SMEAR_SLACK_PX + focal * track.stride):
        return _AGAINST

    smeared, alone = smear_px > max(_ROUND_PX, _ROUND_SHARE * across_px), stands_alone(spot)
    if glaring and not sighting.among_many:
        smeared, alone = False, True
    blurred = smeared or (swept and not track.is_led)
    if width - 2 * _glare_px(spot, blurred, alone) * metres_a_pixel > WIDEST_SOURCE:
        return _AGAINST if alone and not blurred else _UNSURE
    if (long and is_crowded(spot)) or (track.frames == 1 and (long or (is_wide(spot) and not alone))):
        return _UNSURE

    # It is small enough. It must also show a sign of being a light, or two among many specks and glints.
    signs = track.moved + is_burnt_out(spot) + (alone and not (smeared and sighting.among_many))
    if signs < (2 if sighting.among_many else 1):
        return _UNSURE
    # A ceiling spot may borrow the colour of what is beside it.
    if track.moved or (is_vivid(track.tint) and (track.light.place[2] <= OVERHEAD or track.light.pair.is_clear)):
        return _FOR
    # A white sliver may be a window, seen between things. Only a neighbour excuses a shape that isn't round.
    excused = is_burnt_out(spot) and spot.crowding > _JOSTLED and not (long or swept or sighting.among_many)
    misshapen = (smeared or not is_round(spot)) and not excused
    speck = spot.radius < _SPECK_PX and not alone
    return _UNSURE if misshapen or speck else _vote_on_fixed_white(track, spot, width)


def _glare_px(spot: Spot, smeared: bool, alone: bool) -> float:
    """How much of its radius may be glare. A smear softens a lamp's edge too, and so in part does an uneven ground."""
    if smeared or not is_burnt_out(spot):
        return _LEAST_GLARE_PX
    return max(_GLARE_EDGES * spot.edge * (1 if alone else 0.5), _LEAST_GLARE_PX)


def _vote_on_fixed_white(track: Track, spot: Spot, width: float) -> float:
    """Small as it is, it might be a pale object, a ceiling spot or a little lamp."""
    warm = is_warm(track.tint)
    shines = spot.contrast > spot.background or (is_burnt_out(spot) and spot.contrast > _FAINT and not warm)
    if not shines or track.light.place[2] > OVERHEAD:
        return _AGAINST
    if width <= WIDEST_WARM:
        return _FOR
    if not stands_alone(spot):  # a neighbour may lend it both its width and its warmth
        return _HESITANT
    return _AGAINST if warm else _FOR
