"""OpenCV's solvers for each lens model: first each camera alone, then both together. None means that one failed."""

import math
from typing import Any, NamedTuple

import cv2
import numpy as np

from avheadd.calibration.stereo.board import Board, View
from avheadd.calibration.stereo.pair import CameraPair, Size, lens_of
from avheadd.config.stereo import LensModel
from avheadd.geometry.axes import Array
from avheadd.geometry.cameras import project

_UNTIL = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS
_PINHOLE_SETTLED, _FISHEYE_SETTLED = (_UNTIL, 60, 1e-7), (_UNTIL, 8, 1e-6)  # the second takes full Gauss-Newton steps

# OpenCV 5 moved the fisheye flags out of their own namespace, and renumbered them.
_FISHEYE: Any = cv2.fisheye if hasattr(cv2.fisheye, "CALIB_FIX_SKEW") else cv2


class Fit(NamedTuple):
    pair: CameraPair
    errors_px: Array  # rms, of each view
    normals: Array  # of the board, in each view

    @property
    def rms_px(self) -> float:
        return float(np.sqrt(np.mean(self.errors_px**2)))


def fit_pinhole(board: Board, views: list[View], size: Size, flags: int) -> Fit | None:
    points = [board.points.astype(np.float32)] * len(views)
    lefts, rights = [view.left.astype(np.float32) for view in views], [view.right.astype(np.float32) for view in views]
    try:
        (k1, d1), (k2, d2) = (
            cv2.calibrateCamera(points, eye, size, None, None, flags=flags)[1:3] for eye in (lefts, rights)
        )
        flags |= cv2.CALIB_USE_INTRINSIC_GUESS
        solved = cv2.stereoCalibrateExtended(
            points, lefts, rights, k1, d1, k2, d2, size, np.eye(3), np.zeros(3), flags=flags, criteria=_PINHOLE_SETTLED
        )
    except cv2.error:
        return None
    return _assessed(board, views, "pinhole", (*solved[1:7], *solved[9:11]))


def fit_fisheye(board: Board, views: list[View], size: Size, focal: float) -> Fit | None:
    """From a guess at the focal length. The last coefficient stays zero: only the picture's very edge could fix it."""
    points = [board.points[None]] * len(views)
    lefts, rights = [view.left[None] for view in views], [view.right[None] for view in views]
    guess = np.array([[focal, 0, size[0] / 2], [0, focal, size[1] / 2], [0, 0, 1]])
    flags = _FISHEYE.CALIB_USE_INTRINSIC_GUESS | _FISHEYE.CALIB_RECOMPUTE_EXTRINSIC
    flags |= _FISHEYE.CALIB_FIX_SKEW | _FISHEYE.CALIB_FIX_K4
    try:
        (k1, d1), (k2, d2) = (
            cv2.fisheye.calibrate(points, eye, size, guess.copy(), np.zeros(4), flags=flags)[1:3]
            for eye in (lefts, rights)
        )
        solved = cv2.fisheye.stereoCalibrate(
            points, lefts, rights, k1, d1, k2, d2, size, flags=flags, criteria=_FISHEYE_SETTLED
        )
    except cv2.error:
        return None
    return _assessed(board, views, "fisheye", solved[1:])


def _assessed(board: Board, views: list[View], model: LensModel, solved: tuple[Any, ...]) -> Fit | None:
    k1, d1, k2, d2, rotation, translation, turns, places = solved
    if not min(*k1.diagonal(), *k2.diagonal()) > 0:
        return None
    pair = CameraPair(lens_of(k1, d1, model), lens_of(k2, d2, model), rotation, translation.ravel())
    errors, normals = [], []
    for view, turn, place in zip(views, turns, places, strict=True):
        attitude = cv2.Rodrigues(turn)[0]
        in_first = board.points @ attitude.T + place.ravel()
        in_second = in_first @ pair.rotation.T + pair.translation
        misses = np.vstack([project(pair.first, in_first) - view.left, project(pair.second, in_second) - view.right])
        errors.append(math.sqrt(2 * np.mean(misses**2)))
        normals.append(attitude[:, 2])
    return Fit(pair, np.array(errors), np.array(normals)) if np.isfinite(errors).all() else None
