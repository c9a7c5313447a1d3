"""Naming the colour of a light. A tint is red, green and blue, scaled so that the largest is 1."""

import colorsys
from bisect import bisect

from avheadd.kernels.spots import Spot
from avheadd.messages.base import Vector

WHITE: Vector = (1.0, 1.0, 1.0)

_VIVID, _VIVID_IF_WARM = 0.58, 0.72  # saturation
_WARM, _WARM_GREEN, _WARM_BLUE = 0.25, 0.55, 0.16
_HUE_ENDS_DEG = (15, 40, 80, 160, 200, 265, 335)
_HUE_NAMES = ("red", "orange", "yellow", "green", "cyan", "blue", "magenta", "red")


def tint_of(spot: Spot) -> Vector:
    red, green, blue = max(spot.red, 0.0), max(spot.green, 0.0), max(spot.blue, 0.0)
    top = max(red, green, blue)
    return (red / top, green / top, blue / top) if top else WHITE


def colour_name(tint: Vector) -> str:
    hue, saturation, _ = colorsys.rgb_to_hsv(*tint)
    vivid = saturation >= (_VIVID_IF_WARM if is_warm(tint) else _VIVID)
    return _HUE_NAMES[bisect(_HUE_ENDS_DEG, 360 * hue)] if vivid else "white"


def is_vivid(tint: Vector) -> bool:
    """Of a colour that neither daylight nor a lamp has."""
    return min(tint) <= (1 - _VIVID) * max(tint) and not is_warm(tint)


def is_warm(tint: Vector) -> bool:
    """As a lamp is. An amber LED has less blue still."""
    red, green, blue = tint
    return red - blue > _WARM and green > _WARM_GREEN and blue > _WARM_BLUE
