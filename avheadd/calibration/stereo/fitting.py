"""Both lenses and the step between them, from views of the board."""

import math

import cv2
import numpy as np

from avheadd.calibration import CalibrationError
from avheadd.calibration.stereo.board import Board, View
from avheadd.calibration.stereo.pair import BASELINES, Size
from avheadd.calibration.stereo.solvers import Fit, fit_fisheye, fit_pinhole
from avheadd.config.stereo import LensModel

LEAST_VIEWS = 6
MOST_VIEWS = 40  # more take longer, and add little

_REPEATED = 0.01  # of the picture's width; a view this near another adds nothing
_CLEARLY_BETTER = 0.9  # the share of the error that a less usual lens model must get below
_OUTLYING = 2.5  # times the median view's error
_FINE, _WORST = 0.0006, 0.0016  # errors as shares of the picture's width: 0.4 and 1 px in 640
_LEAST_TILT_DEG = 15.0
_WIDE_FOCAL = 0.65  # in picture widths, as are the starting guesses below
_FISHEYE_FOCALS = 0.4, 0.3, 0.6


def fit_stereo(board: Board, views: list[View], size: Size, model: LensModel | None = None) -> tuple[Fit, list[View]]:
    """The fit, and the views that it had to leave out. Refuses views that can't fix the answer."""
    views = _varied(board, views, size)
    outliers: list[View] = []
    if all(np.abs(view.left - view.right).max() < 1 for view in views):
        raise CalibrationError("The left and right pictures are the same. Give one from each camera.")
    if len(views) < LEAST_VIEWS:
        raise CalibrationError(
            f"There are only {len(views)} different views of the board, and it takes {LEAST_VIEWS} or more. Show it in "
            "15 to 20 places, near and far, and tilted each way."
        )
    fit = _best_fit(board, views, size, model)
    while len(views) > max(LEAST_VIEWS, 2 * len(outliers)):
        if fit.errors_px.max() < max(_OUTLYING * np.median(fit.errors_px), _FINE * size[0]):
            break
        outliers.append(views.pop(fit.errors_px.argmax()))
        fit = _best_fit(board, views, size, model)
    _check(fit, board, size)
    return fit, outliers


def _varied(board: Board, views: list[View], size: Size) -> list[View]:
    kept: list[View] = []
    for view in views:
        if all(board.apart_px(view, other) > _REPEATED * size[0] for other in kept):
            kept.append(view)
    return [kept[index] for index in np.linspace(0, len(kept) - 1, min(len(kept), MOST_VIEWS)).round().astype(int)]


def _check(fit: Fit, board: Board, size: Size) -> None:
    if not fit.rms_px <= _WORST * size[0]:
        raise CalibrationError(
            f"The views disagree by {fit.rms_px:.1f} px. Fix the board to something flat and stiff, hold it still for "
            "each pair of pictures, and see that the cameras neither move nor refocus."
        )
    if (tilt_deg := math.degrees(math.acos(min(np.abs(fit.normals @ fit.normals.T).min(), 1)))) < _LEAST_TILT_DEG:
        raise CalibrationError(
            f"The board's tilt varied by only {tilt_deg:.0f} degrees, which leaves the focal length unknown. Tilt it "
            "about 30 degrees each way."
        )
    if not BASELINES[0] <= fit.pair.baseline <= BASELINES[1]:
        raise CalibrationError(
            f"With squares of {1000 * board.square:g} mm the cameras would be {1000 * fit.pair.baseline:.0f} mm apart. "
            "Measure a square, and correct --square."
        )


def _best_fit(board: Board, views: list[View], size: Size, model: LensModel | None) -> Fit:
    """The simplest lens model that no other clearly beats."""
    best = None
    if model != "fisheye":
        for flags in cv2.CALIB_FIX_K3, 0:
            best = _better(best, fit_pinhole(board, views, size, flags))
    doubtful = not best or best.rms_px > _FINE * size[0] or best.pair.first.focal[0] < _WIDE_FOCAL * size[0]
    if model != "pinhole" and doubtful:
        fits = (fit_fisheye(board, views, size, share * size[0]) for share in _FISHEYE_FOCALS)
        best = _better(best, next(filter(None, fits), None))
    if not best:
        raise CalibrationError("No lens fits these views. Show the whole board in more places, tilted each way.")
    return best


def _better(usual: Fit | None, other: Fit | None) -> Fit | None:
    return other if other and (not usual or other.rms_px < _CLEARLY_BETTER * usual.rms_px) else usual
