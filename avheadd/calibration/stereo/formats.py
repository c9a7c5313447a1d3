"""What OpenCV, ROS and Kalibr each mean by their files."""

from typing import NamedTuple

import cv2
import numpy as np

from avheadd.calibration import CalibrationError
from avheadd.calibration.stereo.documents import Table, unknown_kind
from avheadd.calibration.stereo.pair import CameraPair, Size, lens_of
from avheadd.config.stereo import COEFFICIENTS, Lens, LensModel
from avheadd.geometry.axes import Array

_MODELS: dict[str, LensModel] = {
    **dict.fromkeys(("plumb_bob", "rational_polynomial", "radtan", "radial-tangential", "none"), "pinhole"),
    **dict.fromkeys(("equidistant", "equi", "fisheye"), "fisheye"),
}
_MATRIX = "M", "K", "CM", "cameraMatrix", "mtx"
_DISTORTION = "D", "distCoeffs", "distortionCoefficients", "dist", "distortion"
_LEFT, _RIGHT = ("1", "L", "left"), ("2", "R", "right")
_ROS_PROJECTION = "projection_matrix", "P"
_ROTATION_TOLERANCE = 0.01
_SKEW_TOLERANCE = 0.003  # of the focal length
_NEED_BOTH = "Give a calibration of both cameras together, or make one with --chessboard."


class Reading(NamedTuple):
    tool: str
    pair: CameraPair
    size: Size | None
    in_metres: bool


def interpret(tables: list[Table], model: LensModel | None) -> Reading:
    """`model` settles an OpenCV file that could mean either."""
    if cameras := [table for table in tables if table.find(*_ROS_PROJECTION) and table.find("distortion_model")]:
        if others := [table.origin for table in tables if table not in cameras]:
            raise CalibrationError(
                f"{others[0]} is no ROS camera file, as {cameras[0].origin} is. Give left.yaml and right.yaml."
            )
        return _ros(cameras)
    merged = _merged(tables)
    if merged.find("cam0"):
        return _kalibr(merged)
    if merged.find(*_sided(_MATRIX, _LEFT), *_sided(_MATRIX, _RIGHT), "T"):
        return _opencv(merged, model)
    if any(table.find(*_MATRIX, "intrinsics") for table in tables):
        raise CalibrationError(f"{merged.origin}: a single camera, with no baseline. {_NEED_BOTH}")
    raise unknown_kind(merged.origin)


def _merged(tables: list[Table]) -> Table:
    merged = Table({k: v for table in tables for k, v in table.entries.items()}, " and ".join(t.origin for t in tables))
    for names in ("cam0",), ("T",), _sided(_MATRIX, _LEFT):
        if sum(bool(table.find(*names)) for table in tables) > 1:
            raise CalibrationError(f"{merged.origin} each have a {names[0]}. Give the files of one calibration only.")
    return merged


def _sided(names: tuple[str, ...], marks: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(spelling for name in names for mark in marks for spelling in (name + mark, mark + name))


def _lens(table: Table, matrix: Array, distortion: Array, model: LensModel) -> Lens:
    (fx, skew, _), (zero, fy, _), bottom = matrix = matrix.reshape(3, 3)
    if min(fx, fy) <= 0 or not np.allclose([zero, *bottom], [0, 0, 0, 1]) or abs(skew) > _SKEW_TOLERANCE * fx:
        raise table.error("a camera matrix should read fx 0 cx, 0 fy cy, 0 0 1")
    if len(distortion) not in COEFFICIENTS[model]:
        raise table.error(f"no {model} lens has {len(distortion)} distortion coefficients")
    return lens_of(matrix, distortion, model)


def _named_model(table: Table) -> LensModel:
    if (name := table.word("distortion_model")) not in _MODELS:
        raise table.error(f"distortion_model is {name or 'missing'!r}, and we know {', '.join(_MODELS)}")
    return _MODELS[name]


def _rotation(table: Table, name: str, values: Array) -> Array:
    matrix = np.asarray(cv2.Rodrigues(values)[0] if values.size == 3 else values.reshape(3, 3), dtype=float)
    if np.abs(matrix @ matrix.T - np.eye(3)).max() > _ROTATION_TOLERANCE or np.linalg.det(matrix) < 0:
        raise table.error(f"{name} is no rotation")
    return matrix


def _size(table: Table) -> Size | None:
    whole, width, height = ("resolution", "image_size", "size"), ("image_width", "width"), ("image_height", "height")
    if table.find(*width):
        across, down = *table.numbers(width, 1), *table.numbers(height, 1)
    elif table.find(*whole):
        across, down = table.numbers(whole, 2)
    else:
        return None
    if min(across, down) < 1 or across % 1 or down % 1:
        raise table.error(f"{across:g}x{down:g} is no size of picture")
    return int(across), int(down)


def _shared_size(first: Table, second: Table) -> Size | None:
    if _size(first) != _size(second):
        raise first.error(f"its resolution differs from that in {second.origin}, and both cameras must have one")
    return _size(first)


def _opencv(table: Table, model: LensModel | None) -> Reading:
    for wanted, file in (_sided(_MATRIX, _LEFT), "intrinsics.yml"), (("T",), "extrinsics.yml"):
        if not table.find(*wanted):
            raise CalibrationError(f"{table.origin}: {wanted[0]} is missing. Give the other file too, often {file}.")
    lenses = []
    for marks in _LEFT, _RIGHT:
        distortion = table.numbers(_sided(_DISTORTION, marks), *COEFFICIENTS["pinhole"][1:])
        matrix = table.numbers(_sided(_MATRIX, marks), 9)
        lenses.append(_lens(table, matrix, distortion, model or _opencv_model(table, len(distortion))))
    pair = CameraPair(
        lenses[0], lenses[1], _rotation(table, "R", table.numbers(("R",), 9, 3)), table.numbers(("T",), 3)
    )
    return Reading("OpenCV", pair, _size(table), in_metres=False)


def _opencv_model(table: Table, coefficients: int) -> LensModel:
    if table.find("distortion_model"):
        return _named_model(table)
    if table.find("fisheye_model"):
        return "pinhole" if table.word("fisheye_model") in ("0", "false") else "fisheye"
    if coefficients in COEFFICIENTS["fisheye"]:
        raise CalibrationError(
            f"{table.origin}: four distortion coefficients fit either of OpenCV's lens models. Add --lens fisheye if "
            "cv2.fisheye made the file, and otherwise --lens pinhole."
        )
    return "pinhole"


def _ros(tables: list[Table]) -> Reading:
    if len(tables) > 2:
        raise CalibrationError(
            f"These are the files of {len(tables)} cameras. Give only the left one and the right one."
        )
    if len(tables) == 1:
        raise CalibrationError(f"{tables[0].origin} is of a single camera. Give the pair's left.yaml and right.yaml.")
    first, second = sorted(map(_RosCamera, tables), key=lambda camera: bool(camera.shift.any()))
    both = f"{first.table.origin} and {second.table.origin}"
    if np.array_equal(first.shift, second.shift):
        raise CalibrationError(f"{both} have no baseline between them: each is of a single camera. {_NEED_BOTH}")
    size = _shared_size(first.table, second.table)
    if not np.allclose(first.projection[1, 1:3], second.projection[1, 1:3], rtol=1e-3):
        raise CalibrationError(f"{both} are from different calibrations, as their projections differ. {_NEED_BOTH}")
    back = second.rectification.T
    pair = CameraPair(first.lens, second.lens, back @ first.rectification, back @ (second.shift - first.shift))
    return Reading("ROS", pair, size, in_metres=True)


class _RosCamera:
    def __init__(self, table: Table) -> None:
        self.table = table
        distortion = table.numbers(("distortion_coefficients", "D"), *COEFFICIENTS["pinhole"][1:])
        model = _named_model(table)
        if model == "fisheye" and not distortion[4:].any():  # some drivers pad it to five
            distortion = distortion[:4]
        self.lens = _lens(table, table.numbers(("camera_matrix", "K"), 9), distortion, model)
        self.rectification = _rotation(table, "rectification_matrix", table.numbers(("rectification_matrix", "R"), 9))
        self.projection = table.numbers(_ROS_PROJECTION, 12).reshape(3, 4)
        if self.projection.diagonal().min() <= 0:
            raise table.error("projection_matrix is empty, as that of an uncalibrated camera is")
        self.shift = self.projection[:, 3] / self.projection.diagonal()  # in the rectified axes


def _kalibr(chain: Table) -> Reading:
    if not chain.find("cam1"):
        raise CalibrationError(f"{chain.origin} is of a single camera, cam0. {_NEED_BOTH}")
    if chain.find("cam2"):
        raise CalibrationError(f"{chain.origin} has over two cameras. Keep only the head's pair, as cam0 and cam1.")
    first, second = chain.table("cam0"), chain.table("cam1")
    if second.find("T_cn_cnm1") or not second.find("T_cam_imu", "T_imu_cam"):
        step = _transform(second, "T_cn_cnm1")
    else:
        step = _from_imu(second) @ np.linalg.inv(_from_imu(first))
    pair = CameraPair(_kalibr_lens(first), _kalibr_lens(second), step[:3, :3], step[:3, 3])
    return Reading("Kalibr", pair, _shared_size(first, second), in_metres=True)


def _kalibr_lens(table: Table) -> Lens:
    if (name := table.word("camera_model")) not in ("pinhole", ""):
        raise table.error(f"camera_model is {name!r}, and we know Kalibr's pinhole-radtan and pinhole-equi")
    fx, fy, cx, cy = table.numbers(("intrinsics",), 4)
    model, undistorted = _named_model(table), table.word("distortion_model") == "none"
    distortion = np.zeros(0) if undistorted else table.numbers(("distortion_coeffs", *_DISTORTION), 4, 5)
    return _lens(table, np.array([fx, 0, cx, 0, fy, cy, 0, 0, 1]), distortion, model)


def _from_imu(table: Table) -> Array:
    inverted = table.find("T_imu_cam")
    return np.linalg.inv(_transform(table, inverted)).astype(float) if inverted else _transform(table, "T_cam_imu")


def _transform(table: Table, name: str) -> Array:
    rows = table.numbers((name,), 16, 12).reshape(-1, 4)
    if len(rows) == 4 and not np.allclose(rows[3], (0, 0, 0, 1)):
        raise table.error(f"the last row of {name} should be 0 0 0 1")
    _rotation(table, name, rows[:3, :3])
    return np.vstack([rows[:3], (0, 0, 0, 1)])
