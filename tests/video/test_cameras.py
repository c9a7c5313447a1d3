import cv2
import numpy as np
import pytest
from msgspec.structs import replace

from avheadd.config import Config
from avheadd.config.calibration import Calibration
from avheadd.config.stereo import Lens, Stereo
from avheadd.config.video import Video
from avheadd.errors import ConfigError
from avheadd.geometry.axes import direction, from_uvd, to_uvd
from avheadd.geometry.cameras import StereoRig, camera_matrix

BARREL = Lens(focal=(530, 534), centre=(330, 236), distortion=(-0.28, 0.1, 0.001, -0.0005, 0.02))
FISHEYE = Lens(focal=(300, 301), centre=(315, 244), distortion=(0.03, -0.02, 0.01, -0.002), model="fisheye")
POINTS = direction(*np.meshgrid([-28, 0, 25], [-20, 5, 20])).reshape(-1, 3) * np.linspace(0.5, 4, 9)[:, None]


def askew(lens):
    return Stereo(
        size=(640, 480), rotation=(0.02, -0.04, 0.01), translation=(-0.08, 0.002, 0.003), left=lens, right=lens
    )


def test_an_uncalibrated_rig_follows_the_field_of_view_and_baseline():
    rig = StereoRig.from_config(Config(video=Video(fov_deg=90, baseline=0.1)))
    left, right = rig.project([2.0, 0.05, 0.5])
    assert left == pytest.approx([319.5, 239.5 - 80])
    assert right == pytest.approx([319.5 - 16, 239.5 - 80])
    assert np.isnan(rig.left.project([-1.0, 0, 0])).all()
    assert rig.triangulate(np.empty((0, 2)), np.empty((0, 2))).shape == (0, 3)


@pytest.mark.parametrize("lens", [BARREL, FISHEYE])
def test_triangulating_undoes_projecting(lens):
    rig = StereoRig(askew(lens))
    left, right = rig.project(POINTS)
    assert rig.triangulate(left, right) == pytest.approx(to_uvd(POINTS), abs=1e-4)
    assert rig.left.undistort(left)[:, 1] == pytest.approx(rig.right.undistort(right)[:, 1], abs=1e-5)


def test_rotation_and_translation_mean_what_they_do_in_opencv():
    stereo, lens = askew(BARREL), (camera_matrix(BARREL), np.array(BARREL.distortion))
    in_left = POINTS[:, [1, 2, 0]] * (-1, -1, 1)
    left = cv2.projectPoints(in_left, np.zeros(3), np.zeros(3), *lens)[0][:, 0]
    right = cv2.projectPoints(in_left, np.array(stereo.rotation), np.array(stereo.translation), *lens)[0][:, 0]
    rig = StereoRig(stereo)
    from_left_camera = from_uvd(rig.triangulate(left, right)) - (0, rig.baseline / 2, 0)
    assert np.linalg.norm(from_left_camera, axis=1) == pytest.approx(np.linalg.norm(in_left, axis=1), rel=1e-4)


def test_a_calibration_serves_another_resolution_of_the_same_shape_only():
    calibration = Calibration(stereo=askew(BARREL))
    halved = StereoRig.from_config(Config(video=Video(width=320, height=240), calibration=calibration))
    assert halved.left.project(POINTS) == pytest.approx((StereoRig(askew(BARREL)).left.project(POINTS) - 0.5) / 2)
    with pytest.raises(ConfigError, match=r"calibrated at 640x480.*1280x720"):
        StereoRig.from_config(Config(video=Video(width=1280, height=720), calibration=calibration))


@pytest.mark.parametrize(
    "make, advice",
    [
        (lambda: replace(askew(BARREL), translation=(0.08, 0, 0)), "negative x"),
        (lambda: replace(askew(BARREL), translation=(0, 0, 0)), "negative x"),
        (lambda: replace(BARREL, focal=(0, 500)), "above zero"),
        (lambda: replace(BARREL, model="fisheye"), "5 distortion coefficients"),
        (lambda: Video(left=0), "both left and right"),
        (lambda: Video(left=0, right=2, side_by_side=0), "not both"),
    ],
)
def test_impossible_settings_are_refused(make, advice):
    with pytest.raises(ValueError, match=advice):
        make()
