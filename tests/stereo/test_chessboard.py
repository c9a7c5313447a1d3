import re
import shutil
from itertools import pairwise

import cv2
import numpy as np
import pytest

from avheadd.calibration import CalibrationError
from avheadd.calibration.stereo.board import Board, View
from avheadd.calibration.stereo.fitting import fit_stereo
from avheadd.calibration.stereo.folder import find_views, list_shots
from avheadd.config.reading import load_config
from avheadd.geometry.cameras import project
from avheadd.sim.head import true_stereo
from tests.stereo.support import FISHEYE, PINHOLE, SIZE, calibrate, figures, uvd_error
from tests.support import DATA, needs_data

BOARD = Board((9, 6), 0.025)
FLAGS = "--chessboard", "9x6", "--square", "25mm"
PHOTOS = DATA / "chessboard"


def views_through(pair, count=15, tilt=0.5, noise_px=0.1):
    rng, views, reach = np.random.default_rng(3), [], pair.first.focal[0] / 520
    while len(views) < count:
        attitude = cv2.Rodrigues(rng.uniform(-1, 1, 3) * (tilt, tilt, 0.3))[0]
        points = (BOARD.points - BOARD.points.mean(0)) @ attitude.T + rng.uniform((-0.25, -0.2, 0.3), (0.3, 0.2, 0.7))
        points[:, 2] -= points[:, 2].mean() * (1 - reach)
        eyes = np.array(
            [project(pair.first, points), project(pair.second, points @ pair.rotation.T + pair.translation)]
        )
        if ((eyes > 0) & (eyes < SIZE)).all():
            views.append(View(*(eyes + rng.normal(0, noise_px, eyes.shape)), str(len(views))))
    return views


@pytest.mark.parametrize("pair", [PINHOLE, FISHEYE])
def test_the_lens_model_is_chosen_and_recovered(pair):
    fit, outliers = fit_stereo(BOARD, views_through(pair), SIZE)
    assert (fit.pair.first.model, outliers) == (pair.first.model, [])
    assert fit.rms_px == pytest.approx(0.14, abs=0.01)
    assert fit.pair.baseline == pytest.approx(pair.baseline, abs=2e-4)
    assert uvd_error(fit.pair.stereo(SIZE), pair) < 0.02


def test_a_view_that_moved_between_its_pictures_is_left_out():
    views = views_through(PINHOLE)
    views[4] = views[4]._replace(right=views[4].right + np.array([6, 3]))
    fit, outliers = fit_stereo(BOARD, views, SIZE)
    assert [view.name for view in outliers] == ["4"]
    assert fit.pair.baseline == pytest.approx(PINHOLE.baseline, abs=2e-4)


def mismatched(views):
    return [View(one.left, other.right) for one, other in pairwise(views)]


@pytest.mark.parametrize(
    "views, board, words",
    [
        (views_through(PINHOLE, 4) * 5, BOARD, "only 4 different views"),
        (views_through(PINHOLE, tilt=0), BOARD, "tilt varied by only"),
        (views_through(PINHOLE, tilt=0.05), BOARD, "tilt varied by only"),
        (views_through(PINHOLE, 8, noise_px=2), BOARD, "disagree by"),
        (mismatched(views_through(PINHOLE, 7)), BOARD, "disagree by"),
        ([View(view.left, view.left) for view in views_through(PINHOLE)], BOARD, "pictures are the same"),
        (views_through(PINHOLE, 8), Board((9, 6), 0.003), "correct --square"),
    ],
)
def test_views_that_cannot_fix_the_answer_are_refused(views, board, words):
    with pytest.raises(CalibrationError, match=words):
        fit_stereo(board, views, SIZE)


@pytest.mark.parametrize("corners, turns", [((9, 6), 2), ((7, 7), 1), ((7, 7), 3)])
def test_corners_are_put_in_one_order(corners, turns):
    board = Board(corners, 20)
    model = board.points[:, :2]
    turned = np.rot90(model.reshape(*corners[::-1], 2), turns).reshape(-1, 2) - (300, 0)
    assert np.array_equal(board.ordered_like(turned, model), model - (300, 0))


@pytest.mark.parametrize(
    "left, right",
    [
        ("left{}.png", "right{}.png"),
        ("Left/{}.JPG", "Right/{}.JPG"),
        ("left/left_{}.png", "right/right_{}.png"),
        ("calib_{}_L.png", "calib_{}_R.png"),
        ("imageL{}.png", "imageR{}.png"),
        ("cam0/{}.png", "cam1/{}.png"),
    ],
)
def test_pictures_pair_by_their_names(tmp_path, left, right):
    pairs = [(tmp_path / left.format(number), tmp_path / right.format(number)) for number in (1, 2, 3)]
    for path in *pairs[0], pairs[1][0], *pairs[2], tmp_path / "._left1.png", tmp_path / "notes.txt":
        path.parent.mkdir(exist_ok=True)
        path.touch()
    assert list_shots(tmp_path) == ([pairs[0], pairs[2]], [f"Left out {pairs[1][0].name}, with no partner."])


@needs_data
def test_real_photographs(tmp_path):
    result = figures(tmp_path / "head.toml", *FLAGS, "--images", PHOTOS)
    assert result["baseline_m"] == pytest.approx(0.0832, abs=0.0005)
    assert result["rms_px"] <= 0.25 and result["views"] == 13
    assert load_config(tmp_path / "head.toml").calibration.stereo.translation[0] == pytest.approx(-0.0832, abs=0.0005)


@needs_data
def test_large_side_by_side_photographs_that_begin_with_the_right_eye(tmp_path):
    for path in PHOTOS.glob("left*"):
        both = np.hstack([cv2.imread(str(each), 0) for each in (PHOTOS / path.name.replace("left", "right"), path)])
        cv2.imwrite(str(tmp_path / f"{path.stem[4:]}.png"), cv2.resize(both, None, fx=2, fy=2))
    (tmp_path / "damaged.png").write_bytes(b"\x89PNG")
    result = figures(tmp_path / "head.toml", "--chessboard", "6X9", "--square", "2.5cm", "--images", tmp_path)
    assert result["baseline_m"] == pytest.approx(0.0832, abs=0.0005)
    assert result["stereo"]["left"]["centre"][0] == pytest.approx(685, abs=4)
    assert "damaged.png" in result["notes"][0] and "exchanged" in result["notes"][1]


@needs_data
def test_folders_that_hold_no_views_say_why(tmp_path):
    def views(board=BOARD):
        return find_views(board, list_shots(tmp_path)[0])

    with pytest.raises(CalibrationError, match="has 0 pictures"):
        views()
    shutil.copy(PHOTOS / "left01.jpg", tmp_path)
    with pytest.raises(CalibrationError, match="has no partner"):
        views()
    shutil.copy(PHOTOS / "right01.jpg", tmp_path)
    with pytest.raises(CalibrationError, match="Use --chessboard 9x6"):
        views(Board((10, 7), 0.025))
    with pytest.raises(CalibrationError, match="No board of 12x9"):
        views(Board((12, 9), 0.025))
    for name in "left02.png", "right02.png":
        cv2.imwrite(str(tmp_path / name), np.zeros((240, 320), np.uint8))
    with pytest.raises(CalibrationError, match="is not 640x480"):
        views()


def test_the_simulated_head_with_unsynchronised_cameras(tmp_path):
    scene = tmp_path / "scene.toml"
    scene.write_text(
        '[head]\ncamera_skew = "16ms"\n[[sources]]\ndistance = 0.6\nwave = [17, 13, 0.17]\nwobble_deg = 30\n'
        'pace = 0.7\nboard = { corners = [9, 6], square = "25mm" }\n'
    )
    result = figures(tmp_path / "head.toml", *FLAGS, "--sim", scene)
    assert result["notes"] == []
    assert result["baseline_m"] == pytest.approx(0.06, abs=0.0002)
    assert result["rms_px"] < 0.15
    assert result["stereo"]["right"]["focal"] == pytest.approx(true_stereo().right.focal, rel=0.003)


def test_the_printed_board_is_true_to_size_and_overwrites_nothing(tmp_path):
    path = tmp_path / "board.pdf"
    assert figures(tmp_path / "head.toml", *FLAGS, "--write-board", path)["paper"] == "A4 or Letter"
    content = path.read_bytes()
    page_pt = [float(number) for number in re.search(rb"MediaBox \[ 0 0 (\S+) (\S+)", content).groups()]
    assert np.array(page_pt) * 25.4 / 72 == pytest.approx((279, 210))
    assert "--force" in calibrate(tmp_path / "head.toml", *FLAGS, "--write-board", path).stderr
    assert path.read_bytes() == content and not (tmp_path / "head.toml").exists()


@pytest.mark.parametrize(
    "arguments, words",
    [
        (("--chessboard", "9x6"), "--square 25mm"),
        (("--chessboard", "9x6", "--square", "25"), "write the unit"),
        (("--chessboard", "9", "--square", "25mm"), "as in 9x6"),
        (("--chessboard", "9x2", "--square", "25mm"), "3 to 50"),
        ((*FLAGS, "--baseline", "6cm"), "goes with --import"),
        (("--import", "x.yml", "--baseline", "60"), "write the unit"),
        (FLAGS, "avheadd init"),
    ],
)
def test_wrong_arguments_get_advice(tmp_path, arguments, words):
    result = calibrate(tmp_path / "head.toml", *arguments)
    assert result.returncode and words in result.stderr
    assert not any(tmp_path.iterdir())
