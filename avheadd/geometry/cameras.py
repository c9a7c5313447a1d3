"""The stereo pair: between pixels and the head frame. Pixel (0, 0) is the centre of the top left pixel."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from avheadd.config import Config
from avheadd.config.stereo import Lens, Stereo
from avheadd.config.video import Video
from avheadd.errors import ConfigError
from avheadd.geometry.axes import Array
from avheadd.geometry.field_of_view import pinhole_focal_px

_HEAD_TO_OPTICAL = np.array([[0.0, -1, 0], [0, 0, -1], [1, 0, 0]])
_STILL = np.zeros(3)
_CONVERGED = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 50, 1e-4)  # OpenCV's 5 steps leave pixels in a corner
_ASPECT_TOLERANCE = 0.005

# OpenCV 5 folded undistortPointsIter into undistortPoints.
_undistort_pinhole = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)


def camera_matrix(lens: Lens) -> Array:
    (fx, fy), (cx, cy) = lens.focal, lens.centre
    return np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1.0]])


def project(lens: Lens, points: Array) -> Array:
    """Pixels (n, 2) of points (n, 3) in the camera's own optical axes."""
    through = cv2.fisheye.projectPoints if lens.model == "fisheye" else cv2.projectPoints
    pixels = through(points.reshape(-1, 1, 3), _STILL, _STILL, camera_matrix(lens), _coefficients(lens))[0]
    return np.asarray(pixels, dtype=float).reshape(-1, 2)


def _coefficients(lens: Lens) -> Array:
    return np.array(lens.distortion or (0.0,) * 4)


def ideal_stereo(video: Video) -> Stereo:
    """Parallel pinholes, from the field of view and the baseline."""
    focal = pinhole_focal_px(video)
    lens = Lens(focal=(focal, focal), centre=((video.width - 1) / 2, (video.height - 1) / 2))
    size = video.width, video.height
    return Stereo(size=size, rotation=(0, 0, 0), translation=(-video.baseline, 0, 0), left=lens, right=lens)


def resized(stereo: Stereo, size: tuple[int, int]) -> Stereo:
    """The same cameras at another resolution. Another shape of frame is a crop, which can't be known."""
    if size == stereo.size:
        return stereo
    across, down = size[0] / stereo.size[0], size[1] / stereo.size[1]
    if abs(across / down - 1) > _ASPECT_TOLERANCE:
        raise ConfigError(
            f"the cameras were calibrated at {stereo.size[0]}x{stereo.size[1]}, and frames of {size[0]}x{size[1]} have "
            f"another shape. Set video.width = {stereo.size[0]} and video.height = {stereo.size[1]}, or run "
            "avheadd-calibrate --chessboard at this resolution"
        )

    def scaled(lens: Lens) -> Lens:
        (fx, fy), (cx, cy) = lens.focal, lens.centre
        centre = (cx + 0.5) * across - 0.5, (cy + 0.5) * down - 0.5
        return Lens(focal=(fx * across, fy * down), centre=centre, distortion=lens.distortion, model=lens.model)

    left, right = scaled(stereo.left), scaled(stereo.right)
    return Stereo(size=size, rotation=stereo.rotation, translation=stereo.translation, left=left, right=right)


class Eye:
    """One camera. `turn` takes its own optical axes to the head's, and it sits `offset` metres to the right."""

    def __init__(self, lens: Lens, turn: Array, offset: float) -> None:
        self._lens, self._matrix, self._distortion = lens, camera_matrix(lens), _coefficients(lens)
        self._undistort = cv2.fisheye.undistortPoints if lens.model == "fisheye" else _undistort_pinhole
        self._turn = turn
        self._place = np.array([offset, 0.0, 0.0])

    def project(self, points: ArrayLike) -> Array:
        """Pixels (..., 2) of head-frame points (..., 3), which may lie outside the picture. NaN behind the camera."""
        optical = (np.asarray(points, dtype=float) @ _HEAD_TO_OPTICAL.T - self._place) @ self._turn
        pixels = np.full((*optical.shape[:-1], 2), np.nan)
        ahead = optical[..., 2] > 0
        if ahead.any():
            pixels[ahead] = project(self._lens, optical[ahead])
        return pixels

    def undistort(self, pixels: ArrayLike) -> Array:
        """The rays through pixels (..., 2), as (x/z, y/z) in the head's optical axes. A point has one y/z in both
        eyes."""
        given = np.array(pixels, dtype=float, order="C")
        if not given.size:
            return given
        lens = self._matrix, self._distortion
        rays = self._undistort(given.reshape(-1, 1, 2), *lens, R=self._turn, P=None, criteria=_CONVERGED)
        return np.asarray(rays, dtype=float).reshape(given.shape)


class StereoRig:
    """The head frame's origin is midway between the cameras, its y axis runs through both, and its x axis is as
    near as that allows to where they look on average."""

    def __init__(self, stereo: Stereo) -> None:
        left_to_right = np.asarray(cv2.Rodrigues(np.array(stereo.rotation, dtype=float))[0], dtype=float)
        right_camera = -left_to_right.T @ stereo.translation
        self.size = stereo.size
        self.baseline = float(np.linalg.norm(right_camera))
        self.focal = (stereo.left.focal[1] + stereo.right.focal[1]) / 2  # pixels a radian, mid-picture
        across = right_camera / self.baseline
        down = np.cross(left_to_right[2] + (0, 0, 1), across)
        down /= np.linalg.norm(down)
        turn = np.array([across, down, np.cross(across, down)])
        self.left = Eye(stereo.left, turn, -self.baseline / 2)
        self.right = Eye(stereo.right, turn @ left_to_right.T, self.baseline / 2)

    @classmethod
    def from_config(cls, config: Config) -> "StereoRig":
        video, stereo = config.video or Video(), config.calibration.stereo
        return cls(resized(stereo, (video.width, video.height)) if stereo else ideal_stereo(video))

    def project(self, points: ArrayLike) -> tuple[Array, Array]:
        """The left and right pixels of head-frame points."""
        return self.left.project(points), self.right.project(points)

    def triangulate(self, left_px: ArrayLike, right_px: ArrayLike) -> Array:
        """`uvd` (..., 3). Noise can make `d` zero or negative for a distant point."""
        left, right = self.left.undistort(left_px), self.right.undistort(right_px)
        return np.concatenate([(left + right) / 2, (left - right)[..., :1] / self.baseline], axis=-1)
