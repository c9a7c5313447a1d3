"""Both lenses and the step between them, from views of the board."""

import math
from typing import Any, NamedTuple

import cv2
import numpy as np

from avheadd.calibration import CalibrationError
from avheadd.calibration.stereo.board import Board, View
from avheadd.calibration.stereo.pair import BASELINES, CameraPair, Size, lens_of
from avheadd.config.stereo import Lens, LensModel
from avheadd.geometry.axes import Array
from avheadd.geometry.cameras import project

LEAST_VIEWS = 6
MOST_VIEWS = 40  # the solver's time grows with the cube of them, and more add little

_REPEATED = 0.01  # of the picture's width; a view this near another adds nothing
_SETTLED = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 60, 1e-7)
_CLEARLY_BETTER = 0.9  # the share of the error that a less usual lens model must get below
_OUTLYING = 2.5  # times the median view's error
_FINE, _WORST = 0.0006, 0.0016  # errors as shares of the picture's width: 0.4 and 1 px in 640
_LEAST_TILT_DEG = 15.0
_FISHEYE_FOCALS = 0.3, 0.45  # starting guesses, in picture widths

# OpenCV 5 moved the fisheye flags out of their own namespace, and renumbered them.
_FISHEYE: Any = cv2.fisheye if hasattr(cv2.fisheye, "CALIB_FIX_SKEW") else cv2


class Fit(NamedTuple):
    pair: CameraPair
    errors_px: Array  # rms, of each view
    normals: Array  # of the board, in each view

    @property
    def rms_px(self) -> float:
        return float(np.sqrt(np.mean(self.errors_px**2)))


def fit_stereo(board: Board, views: list[View], size: Size, model: LensModel | None = None) -> tuple[Fit, list[View]]:
    """The fit, and the views that it had to leave out. Refuses views that can't fix the answer."""
    views, outliers = _varied(board, views, size), []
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
    candidates = []
    if model != "fisheye":
        candidates += [(_fit_pinhole, flags) for flags in (cv2.CALIB_FIX_K3, 0)]
    if model != "pinhole":
        candidates += [(_fit_fisheye, round(share * size[0])) for share in _FISHEYE_FOCALS]
    best = None
    for solve, setting in candidates:
        try:
            fit = solve(board, views, size, setting)
        except cv2.error:  # the model doesn't suit these views
            continue
        if math.isfinite(fit.rms_px) and (not best or fit.rms_px < _CLEARLY_BETTER * best.rms_px):
            best = fit
    if not best:
        raise CalibrationError("No lens fits these views. Show the whole board in more places, tilted each way.")
    return best


def _fit_pinhole(board: Board, views: list[View], size: Size, flags: int) -> Fit:
    points = [board.points.astype(np.float32)] * len(views)
    lefts, rights = [view.left.astype(np.float32) for view in views], [view.right.astype(np.float32) for view in views]
    alone = [cv2.calibrateCamera(points, eye, size, None, None, flags=flags)[1:3] for eye in (lefts, rights)]
    _, k1, d1, k2, d2, rotation, translation, _, _, turns, places, _ = cv2.stereoCalibrateExtended(
        points, lefts, rights, *alone[0], *alone[1], size, None, None,
        flags=flags | cv2.CALIB_USE_INTRINSIC_GUESS, criteria=_SETTLED,
    )  # fmt: skip
    pair = CameraPair(_lens(k1, d1, "pinhole"), _lens(k2, d2, "pinhole"), rotation, translation.ravel())
    return _assessed(pair, board, views, turns, places)


def _fit_fisheye(board: Board, views: list[View], size: Size, focal: int) -> Fit:
    points = [board.points[None]] * len(views)
    lefts, rights = [view.left[None] for view in views], [view.right[None] for view in views]
    guess = np.array([[focal, 0, size[0] / 2], [0, focal, size[1] / 2], [0, 0, 1]])
    flags = _FISHEYE.CALIB_USE_INTRINSIC_GUESS | _FISHEYE.CALIB_RECOMPUTE_EXTRINSIC | _FISHEYE.CALIB_FIX_SKEW
    flags |= _FISHEYE.CALIB_FIX_K4  # which only the very edge of the picture could fix
    alone = [
        cv2.fisheye.calibrate(points, eye, size, guess.copy(), np.zeros(4), flags=flags)[1:3] for eye in (lefts, rights)
    ]
    _, k1, d1, k2, d2, rotation, translation, turns, places = cv2.fisheye.stereoCalibrate(
        points, lefts, rights, *alone[0], *alone[1], size, flags=flags, criteria=_SETTLED
    )
    pair = CameraPair(_lens(k1, d1, "fisheye"), _lens(k2, d2, "fisheye"), rotation, translation.ravel())
    return _assessed(pair, board, views, turns, places)


def _lens(matrix: Array, distortion: Array, model: LensModel) -> Lens:
    if not matrix.diagonal().min() > 0:
        raise cv2.error("the fit diverged")
    return lens_of(matrix, distortion, model)


def _assessed(pair: CameraPair, board: Board, views: list[View], turns: list[Array], places: list[Array]) -> Fit:
    errors, normals = [], []
    for view, turn, place in zip(views, turns, places, strict=True):
        attitude = cv2.Rodrigues(turn)[0]
        in_first = board.points @ attitude.T + place.ravel()
        in_second = in_first @ pair.rotation.T + pair.translation
        misses = np.vstack([project(pair.first, in_first) - view.left, project(pair.second, in_second) - view.right])
        errors.append(math.sqrt(2 * np.mean(misses**2)))
        normals.append(attitude[:, 2])
    return Fit(pair, np.array(errors), np.array(normals))
