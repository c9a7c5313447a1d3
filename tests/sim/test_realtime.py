import os
import signal

import pytest

pytestmark = pytest.mark.realtime


@pytest.fixture
def daemon(start_with_talker):
    return start_with_talker(20)


def kill(daemon, name):
    before = daemon.wait_until_running().workers[name]
    os.kill(before.pid, signal.SIGKILL)
    daemon.wait("status", lambda status: status.workers[name].restarts > before.restarts)
    daemon.wait_until_running()


def check_the_loop(daemon, pan_deg):
    daemon.client.look_at(pan_deg, 0, hold_s=600)
    daemon.wait("truth", lambda truth: abs(truth.pan_deg - pan_deg) < 0.2)
    daemon.wait("sound", lambda sound: any(abs(s.azimuth_deg - 20 + pan_deg) < 5 for s in sound.sources))
    daemon.wait("blobs", lambda blobs: any(abs(b.uvd[0] + (20 - pan_deg) / 57) < 0.02 for b in blobs.blobs))


def check_that_a_calibration_lease_reaches_the_cameras(daemon):
    with daemon.client.lease("frames"):
        daemon.wait("frames", lambda frames: frames.left.array()[..., 0].mean() > 60)
        with daemon.client.lease("calibration"):
            daemon.wait("frames", lambda frames: frames.left.array()[..., 0].mean() < 30)


def test_the_world_outlives_each_worker(daemon):
    run = daemon.client.latest("truth").run
    for name in ("audio", "video", "servo"):
        kill(daemon, name)
    check_the_loop(daemon, 35)
    assert daemon.client.latest("truth").run == run


def test_the_workers_find_a_restarted_world(daemon):
    kill(daemon, "sim")
    check_the_loop(daemon, 5)
    check_that_a_calibration_lease_reaches_the_cameras(daemon)


def test_the_default_head_is_taught_its_sounds(start_daemon):
    daemon = start_daemon("--sim")
    daemon.wait("status", lambda status: len(status.workers["classify"].details.get("taught", ())) == 5, timeout=200)
    daemon.wait("scores", lambda scores: scores.modality == "audio" and len(scores.scores) == 5)
