"""The real daemon, with the real firmware in simavr."""

import os
import signal
import subprocess
import sys

import pytest
from pytest import approx

from avheadd.servo.last_pose import LastPose
from tests.servo.chip import PAN, Chip
from tests.servo.emulators import EMULATORS, on_pty
from tests.servo.support import degrees, differences, largest
from tests.support import wait_for

pytestmark = pytest.mark.realtime


@pytest.fixture
def start_head(start_daemon, short_dir):
    def start(port, settings="", **options):
        text = f'[servo]\nport = "{port}"\npan.travel_deg = [-80, 80]\n{settings}\n'
        text += f'[daemon]\nstate_dir = "{short_dir}/kept"\n'
        (short_dir / "head.toml").write_text(text)
        return start_daemon("--config", short_dir / "head.toml", **options)

    return start


def look(daemon, pan_deg):
    daemon.client.look_at(pan_deg, hold_s=300)
    daemon.wait("pose", lambda pose: pose.pan_deg == approx(pan_deg, abs=0.1) and not pose.moving)


def test_the_head_turns_outlives_its_worker_and_parks_gently_on_stopping(chip, start_head, short_dir):
    daemon = start_head(chip.port)
    look(daemon, 60)
    assert degrees(chip)[-1] == approx(60, abs=0.1)
    os.kill(daemon.client.latest("status").workers["servo"].pid, signal.SIGKILL)
    daemon.wait("status", lambda status: (servo := status.workers["servo"]).restarts and servo.state == "running")
    look(daemon, 50)
    assert largest(differences(degrees(chip))) / 0.02 < 243
    before = len(chip.pulses[PAN])
    assert daemon.stop() == 0
    wait_for(lambda: degrees(chip)[-1] == approx(0, abs=0.1))
    assert largest(differences(degrees(chip)[before:])) / 0.02 < 63
    assert LastPose(short_dir / "kept", "avhead").angles == (0, 0)


def test_an_unplugged_controller_is_waited_for_and_starts_where_it_stopped(chip, start_head, short_dir):
    port = short_dir / "ttyUSB0"
    daemon = start_head(port, wait=False)
    daemon.wait("status", lambda status: "no serial port" in (status.workers["servo"].fault or ""))
    port.symlink_to(chip.port)
    daemon.wait_until_running()
    look(daemon, -45)
    port.unlink()
    chip.close()
    daemon.wait("status", lambda status: status.workers["servo"].state == "waiting")
    replugged = Chip()
    try:
        port.symlink_to(replugged.port)
        daemon.wait_until_running()
        look(daemon, 10)
        assert degrees(replugged)[0] == approx(-45, abs=0.7)
    finally:
        replugged.close()


@pytest.mark.parametrize("driver", EMULATORS)
def test_the_daemon_drives_other_makers_servos_then_parks_and_releases_them(start_head, driver):
    servos = EMULATORS[driver]()
    with on_pty(servos, real_time=True) as line:
        daemon = start_head(line.path, f'driver = "{driver}"\nrelease = true')
        look(daemon, 25)
        assert servos.angles[0] == approx(25, abs=0.2)
        assert daemon.stop() == 0
        wait_for(lambda: not servos.holding)
    assert servos.angles[0] == approx(0, abs=0.2)


def test_the_worker_imports_no_numpy():
    code = "import sys, avheadd.servo.worker, avheadd.servo.drivers.avhead; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
