"""A known pair of cameras, and the command."""

import json

import cv2
import numpy as np

from avheadd.calibration.stereo.pair import CameraPair
from avheadd.config.stereo import Lens
from avheadd.geometry.axes import direction, to_uvd
from avheadd.geometry.cameras import StereoRig
from tests.support import avheadd

SIZE = 640, 480
ROTATION = cv2.Rodrigues(np.array([0.02, -0.03, 0.01]))[0]
TRANSLATION = np.array([-0.07, 0.002, -0.001])
PINHOLE = CameraPair(
    Lens(focal=(520, 523), centre=(325, 236), distortion=(-0.25, 0.08, 0.001, -0.0005, 0.0)),
    Lens(focal=(526, 528), centre=(312, 247), distortion=(-0.22, 0.06, -0.001, 0.0002, 0.0)),
    ROTATION,
    TRANSLATION,
)
FISHEYE = CameraPair(
    Lens(focal=(240, 241), centre=(325, 236), distortion=(0.03, -0.02, 0.005, 0.0), model="fisheye"),
    Lens(focal=(243, 243), centre=(312, 247), distortion=(0.02, -0.01, 0.002, 0.0), model="fisheye"),
    ROTATION,
    TRANSLATION,
)


def uvd_error(stereo, pair):
    """The largest error in what `stereo` makes of the pixels that the true pair gives."""
    points = direction(*np.meshgrid([-22, 0, 22], [-16, 16])).reshape(-1, 3) * np.linspace(0.5, 2, 6)[:, None]
    pixels = StereoRig(pair.stereo(SIZE)).project(points)
    return np.abs(StereoRig(stereo).triangulate(*pixels) - to_uvd(points)).max()


def calibrate(config, *arguments):
    return avheadd("--config", config, *arguments, program="avheadd-calibrate")


def figures(config, *arguments):
    result = calibrate(config, "--json", *arguments)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)
