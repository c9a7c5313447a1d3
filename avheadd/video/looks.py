"""What a spot looks like in one picture, before its distance is known."""

from avheadd.kernels.spots import Spot

_BURNT_OUT = 232  # white is 235 on a limited-range camera
_WIDE_PX = 15.0  # radius
_HARD_EDGES = 22.0  # radius over edge
_HALO_EDGE_PX = 0.85  # about twice a sharp lens's
_ROUND = 1.35  # elongation
_LONGEST_SMEAR = 12.0  # elongation
_CROWDED, _EVEN = 0.5, 0.125  # crowding
_MIXING = 0.8  # the trust that the worst crowding takes away
_WHITE, _AMPLE_ROOM = 256, 170  # grey levels
_GRAIN = 10.0  # grey levels that noise alone may raise the surroundings by


def could_be_a_point(spot: Spot) -> bool:
    """A point of light looks wide only by its glare, which has a soft edge."""
    hard_and_wide = spot.radius > _WIDE_PX and spot.radius > _HARD_EDGES * spot.edge
    return not (spot.cut or hard_and_wide or spot.elongation > _LONGEST_SMEAR)


def is_wide(spot: Spot) -> bool:
    return spot.radius > _WIDE_PX


def is_burnt_out(spot: Spot) -> bool:
    return spot.peak >= _BURNT_OUT


def is_haloed(spot: Spot) -> bool:
    """A burnt-out point fades gently into its own glare, where a lamp ends sharply."""
    return spot.edge > _HALO_EDGE_PX and is_burnt_out(spot) and is_round(spot)


def is_round(spot: Spot) -> bool:
    return spot.elongation < _ROUND


def is_crowded(spot: Spot) -> bool:
    """As the bright specks of a textured surface are."""
    return spot.crowding > _CROWDED


def colour_trust(spot: Spot) -> float:
    """0 to 1. A neighbour mixes its colour in, and a bright background leaves no room for the light's own."""
    return (1 - _MIXING * spot.crowding) * min((_WHITE - spot.background) / _AMPLE_ROOM, 1)


def stands_alone(spot: Spot) -> bool:
    return spot.crowding < _EVEN or spot.crowding * spot.contrast < _GRAIN
