import cv2
import numpy as np
import pytest

from avheadd.geometry.axes import direction
from avheadd.geometry.cameras import StereoRig
from avheadd.geometry.neck import Neck
from avheadd.kernels import render
from avheadd.messages.seeing import Frames
from avheadd.sim.cast import Actor
from avheadd.sim.scene import SHIPPED, load_scene, parse_scene
from tests.sim.support import NOISELESS, config_of, deliveries, still

DARK = f"room.light = 0\n[head]\n{NOISELESS}"
RIG = StereoRig.from_config(config_of(parse_scene("")))


def last_frames(scene, seconds=0.2, angles=still, **options):
    return [m for _, m in deliveries(scene, seconds, angles, without=["audio"], **options) if isinstance(m, Frames)][-1]


def centroid(image):
    moments = cv2.moments(image.array()[..., 0].astype(float))
    return moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]


@pytest.mark.parametrize("speed", [0, 150])
@pytest.mark.parametrize("size", [(640, 480), (320, 240)])
def test_a_light_is_where_the_calibration_says_at_each_eyes_own_time(speed, size):
    source = "[[sources]]\ncolour = 'white'\nbrightness = 0.15\nazimuth_deg = 21\nelevation_deg = 13"
    scene = f"{DARK}camera_skew = '15ms'\ntilt.pivot = [-0.03, 0, -0.05]\n{source}"
    config = f"[video]\nwidth = {size[0]}\nheight = {size[1]}"
    frames = last_frames(scene, angles=lambda t: (speed * t, 5), config=config)
    rig = StereoRig.from_config(config_of(parse_scene(scene), config))
    assert frames.right.t - frames.left.t == pytest.approx(15e6, abs=1)
    for eye, image in ((rig.left, frames.left), (rig.right, frames.right)):
        point = Neck(tilt_pivot=(-0.03, 0, -0.05)).to_head(1.5 * direction(21, 13), speed * image.t / 1e9, 5)
        assert centroid(image) == pytest.approx(eye.project(point), abs=0.05)


def test_a_bright_led_has_a_white_core_in_a_coloured_halo_and_keeps_its_times():
    scene = f"{DARK}[[sources]]\ncolour = 'green'\nbrightness = 10\nlit = [[0, 0.3]]"
    image = last_frames(scene).left
    x, y = np.round(centroid(image)).astype(int)
    bgr = cv2.cvtColor(image.array(), cv2.COLOR_YUV2BGR_YUYV).astype(int)
    assert bgr[y, x].min() > 245
    assert bgr[y + 6, x, 1] > 3 * bgr[y + 6, x, [0, 2]].max() + 30
    assert last_frames(scene, 0.4).left.array()[..., 0].max() == 0


def test_short_exposure_dims_the_room_and_grain_is_as_asked():
    usual, short = (last_frames("head.grain = 2", short_exposure=s).left.array()[160:240, 280:360, 0] for s in (0, 1))
    assert usual.mean() / short.mean() == pytest.approx(4, rel=0.05)
    assert usual.std() == pytest.approx(2, rel=0.1)


@pytest.mark.parametrize("kind", ["lamp", "window", "screen"])
def test_clutter_stays_put_in_the_room(kind):
    image = last_frames(f"{DARK}[[clutter]]\nkind = '{kind}'\nazimuth_deg = 50", angles=lambda t: (40, 0)).right
    left, top, width, height = cv2.boundingRect((image.array()[..., 0] > 80).astype(np.uint8))
    assert (left + width / 2, top + height / 2) == pytest.approx(RIG.right.project(2.8 * direction(10)), abs=5)


def test_a_figure_stands_under_its_light_until_it_leaves():
    scene = "head.grain = 0\n[[sources]]\nfigure = true\nend = 0.3"
    there, gone = (last_frames(scene, seconds).left.array()[..., 0] for seconds in (0.2, 0.4))
    rows, columns = np.nonzero(there != gone)
    assert (columns.mean(), rows.min()) == pytest.approx(RIG.left.project((1.5, 0, 0)), abs=2)
    assert rows.max() == 479


def test_a_mirror_shows_a_light_that_is_behind_the_head():
    scene = f"{DARK}[[clutter]]\nkind = 'mirror'\ndistance = 1\n[[sources]]\ncolour = 'red'\nazimuth_deg = "
    x, y, z = 1.5 * direction(160)
    assert centroid(last_frames(scene + "160").left) == pytest.approx(RIG.left.project((2 - x, y, z)), abs=0.2)
    assert last_frames(scene + "100").left.array()[..., 0].max() == 0


def test_opencv_finds_the_chessboards_corners_where_they_are():
    image = last_frames((SHIPPED / "chessboard.toml").read_text()).left
    found, corners = cv2.findChessboardCornersSB(image.array()[..., 0].copy(), (9, 6), flags=cv2.CALIB_CB_ACCURACY)
    board, t = Actor(0, load_scene("chessboard").sources[0], 0), image.t / 1e9
    flat = 0.025 * np.array([(0, x - 4, y - 2.5) for x in range(9) for y in range(6)])
    expected = RIG.left.project(flat @ board.attitude(t).T + board.light_at(t))
    assert found
    assert np.linalg.norm(corners.reshape(-1, 1, 2) - expected, axis=-1).min(axis=1).mean() < 0.1


def test_the_kernels_draw_only_on_their_frame_whatever_they_are_given():
    rng = np.random.default_rng(0)
    memory = np.full((3, 12, 18, 2), 7, np.uint8)
    for scale in 10.0 ** rng.choice([-300, -3, 0, 1, 2, 9, 300], 300):
        render.paint(memory[1], scale * rng.standard_normal((8, 3)), scale * rng.random((2, 3)))
        render.shine(memory[1], np.abs(scale * rng.standard_normal((2, 9))) + 0.1)
    assert (memory[[0, 2]] == 7).all() and (memory[1] != 7).any()


@pytest.mark.parametrize(
    ("frame", "glows"),
    [
        (np.zeros((8, 7, 2), np.uint8), np.ones((1, 9))),
        (np.zeros((8, 16, 2), np.uint8)[:, ::2], np.ones((1, 9))),
        (np.zeros((8, 8, 2), np.uint8), np.ones((1, 8))),
        (np.zeros((8, 8, 2), np.uint8), np.full((1, 9), np.nan)),
    ],
)
def test_the_kernels_refuse_wrong_shapes_strides_and_numbers(frame, glows):
    with pytest.raises(ValueError):
        render.shine(frame, glows)
