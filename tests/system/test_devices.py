"""The daemon on the kernel's own ALSA and V4L2 drivers."""

import statistics
import sys

import numpy as np
import pytest

from tests.support import BIN
from tests.system.guest_head import CONFIG, GuestHead

pytestmark = [pytest.mark.vm, pytest.mark.timeout(1200)]

COLOUR_BARS, ALL_RED = 1, 7  # vivid's test patterns
WHITE, YELLOW, CYAN, GREEN = (255, 255, 255), (0, 255, 255), (255, 255, 0), (0, 255, 0)
MAGENTA, RED, BLUE, BLACK = (255, 0, 255), (0, 0, 255), (255, 0, 0), (0, 0, 0)
BARS = [WHITE, YELLOW, CYAN, GREEN, MAGENTA, RED, BLUE, BLACK]


@pytest.fixture(scope="module")
def head(vm):
    vm.write("/tmp/head.toml", CONFIG)
    vm.run(["systemd-run", "--unit=by-hand", BIN / "avheadd", "run", "--config", "/tmp/head.toml"])
    running = GuestHead(vm, "by-hand", "ipc:///tmp/avheadd-0/public", sys.executable, "root")
    running.wait_until_running()
    yield running
    vm.run("systemctl stop by-hand")
    assert "Traceback" not in running.log()


@pytest.mark.parametrize("azimuth_deg", [35, -50])
def test_sound_through_alsa_gives_its_bearing(head, azimuth_deg):
    with head.hearing(azimuth_deg):
        heard = [head.wait("sound", lambda sound: sound["sources"]) for _ in range(5)]
    assert statistics.median(s["sources"][0]["azimuth_deg"] for s in heard) == pytest.approx(azimuth_deg, abs=2)


def test_each_eye_shows_its_own_v4l2_camera(head, vm):
    for patterns in [(COLOUR_BARS, ALL_RED), (ALL_RED, COLOUR_BARS)]:
        for camera, pattern in enumerate(patterns):
            vm.run(f"v4l2-ctl --device={camera} --set-ctrl=osd_text_mode=2,test_pattern={pattern}")
        head.wait("blobs")
        centres = head.middle_rows()[:, 20::40]
        expected = [BARS if pattern == COLOUR_BARS else [RED] * len(BARS) for pattern in patterns]
        np.testing.assert_allclose(centres, expected, atol=8)
