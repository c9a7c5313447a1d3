"""A head's delay against angle, from the delays heard at each stop of a sweep."""

import numpy as np
from scipy.optimize import isotonic_regression

from avheadd.calibration.errors import CalibrationError
from avheadd.calibration.refusals import SWAPPED
from avheadd.config.calibration import DelayTable
from avheadd.geometry.axes import Array, direction
from avheadd.geometry.ears import USUAL_DISTANCE, Ears

LEAST_REACH_DEG = 45.0  # on each side; within it, the ball is as good as a table
APART_DEG = 3.0
STRAY_DEG = 15.0
LEAST_CORRELATION = 0.9


def make_table(ears: Ears, points: Array, itd: Array) -> DelayTable | None:
    """`points` are the loudspeaker's places in the head frame, and `ears` has no table. None if they are too narrow."""
    ahead = points[:, 0] > (ears.left[0] + ears.right[0]) / 2  # a real head is not the same from behind
    angles, itd = ears.lateral_deg(points[ahead]), itd[ahead]
    if not len(angles) or min(-angles.min(), angles.max()) < LEAST_REACH_DEG:
        return None
    agreement = np.corrcoef(angles.argsort().argsort(), itd.argsort().argsort())[0, 1]
    if agreement < -0.5:
        raise CalibrationError(SWAPPED)
    angles, itd = _without_strays(ears, angles, itd)
    if agreement < 0.5 or np.corrcoef(angles, itd)[0, 1] < LEAST_CORRELATION:
        raise CalibrationError(
            "The delays didn't follow the head's turn. Make the noise the loudest thing in the room, and move the "
            "head and the stand away from walls."
        )
    return _to_the_sides(ears, angles, isotonic_regression(itd).x)


def _without_strays(ears: Ears, angles: Array, itd: Array) -> tuple[Array, Array]:
    """In order, and without the stops where an echo was louder than the phone."""
    order = np.argsort(angles)
    angles, itd = angles[order], itd[order]
    excess = itd - modelled(ears, angles)
    around = np.median(np.lib.stride_tricks.sliding_window_view(np.pad(excess, 2, mode="reflect"), 5), axis=1)
    kept = (abs(excess - around) < ears.max_itd_s * STRAY_DEG / 90) & (np.diff(angles, prepend=-np.inf) > APART_DEG)
    return angles[kept], itd[kept]


def modelled(ears: Ears, lateral_deg: Array) -> Array:
    facing_deg = -float(ears.lateral_deg(USUAL_DISTANCE * direction(0)))
    return ears.itd(USUAL_DISTANCE * direction(lateral_deg + facing_deg))


def _to_the_sides(ears: Ears, angles: Array, itd: Array) -> DelayTable:
    """Past the last stop on each side, the delay grows as the model's does."""
    rows = list(zip(angles.tolist(), itd.tolist(), strict=True))
    for last, side in ((0, -1), (-1, 1)):
        beyond = side * np.arange(90.0, abs(angles[last]) + APART_DEG, -10)
        growth = modelled(ears, beyond) - modelled(ears, angles[last])
        rows += zip(beyond.tolist(), (itd[last] + growth).tolist(), strict=True)
    rows.sort()
    return DelayTable(angle_deg=tuple(round(row[0], 1) for row in rows), itd_s=tuple(round(row[1], 7) for row in rows))
