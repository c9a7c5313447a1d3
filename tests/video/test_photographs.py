"""The stage on a real office: a chessboard, a striped shirt, a keyboard, a screen and glints."""

import cv2
import numpy as np
import pytest

from avheadd.calibration.stereo.board import Board
from avheadd.calibration.stereo.fitting import fit_stereo
from avheadd.calibration.stereo.folder import find_views, list_shots
from avheadd.config import Config
from avheadd.config.calibration import Calibration
from avheadd.geometry.cameras import StereoRig
from avheadd.messages.seeing import Frames, Image
from avheadd.units import SECOND
from avheadd.video.stage import VideoStage
from bench.spot_frames import exposed, glow
from tests.support import DATA, needs_data

pytestmark = needs_data

LED = 0.7, -0.3, 0.2  # before the partition, beside the board


@pytest.fixture(scope="module")
def office():
    board, shots = Board((9, 6), 0.025), list_shots(DATA / "chessboard")[0]
    views, size, _ = find_views(board, shots)
    config = Config(calibration=Calibration(stereo=fit_stereo(board, views, size)[0].pair.stereo(size)))
    return config, [[cv2.imread(str(path), cv2.IMREAD_GRAYSCALE).astype(float) for path in shot] for shot in shots]


def watched(config, pictures):
    """The blobs of each frame in a second, and the faults."""
    stage, rng, blobs = VideoStage(config), np.random.default_rng(0), []
    frames = [[exposed(picture, rng, noise=1.5) for picture in pictures] for _ in range(3)]
    for number in range(30):
        t = number * SECOND // 30
        left, right = (Image.of(t, pixels) for pixels in frames[number % 3])
        blobs.append(stage.handle(Frames(t=t, left=left, right=right), t)[0].blobs)
    return blobs, stage.faults()


def test_texture_and_glints_are_no_led_and_no_fault(office):
    config, shots = office
    results = [watched(config, pictures) for pictures in shots]
    assert not any(blobs[-1] or faults for blobs, faults in results)


def test_an_led_drawn_into_the_photographs_is_placed(office):
    config, shots = office
    pixels = StereoRig.from_config(config).project(LED)
    lit = [picture + glow(picture.shape, *pixel, 900, 1.8) for picture, pixel in zip(shots[0], pixels, strict=True)]
    blobs, _ = watched(config, lit)
    assert [blob.position for (blob,) in blobs] == [pytest.approx(LED, abs=0.005)] * 30
