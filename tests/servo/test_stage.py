"""The stage and our driver, against the simulated neck."""

import math
import random

import pytest
from pytest import approx

from avheadd.config.reading import parse
from avheadd.config.servo import Axis, Servo
from avheadd.errors import ConfigError, DeviceError
from avheadd.servo import protocol
from avheadd.servo.last_pose import FILE_NAME, LastPose
from avheadd.sim.servos import Mechanics, MemoryPort, SimulatedNeck
from avheadd.units import MILLISECOND, SECOND
from tests.servo.support import Lockstep, config, differences, largest


class BadCable(MemoryPort):
    deaf = False
    noise = None

    def read(self):
        return self._spoil(super().read())

    def write(self, data):
        super().write(self._spoil(data))

    def _spoil(self, data):
        if self.noise:
            data = bytes(self.noise.randrange(256) if self.noise.random() < 0.02 else byte for byte in data)
            data += self.noise.randbytes(self.noise.randrange(20))
        return b"" if self.deaf else data


def ready(*arguments, **options):
    rig = Lockstep(*arguments, **options)
    rig.run(0.2)
    return rig


def test_a_turn_ends_on_target_without_overshoot():
    rig = ready()
    rig.look(70, -30)
    assert rig.run(0.6) == approx((70, -30), abs=0.1)
    assert max(angle for angle, _ in rig.truth) < 70.2


@pytest.mark.parametrize("step_ms", [1, 10, 50])
@pytest.mark.parametrize("lag", [0.02, 0.04, 0.08])
def test_the_pose_follows_the_shaft_and_not_the_command(lag, step_ms):
    rig = ready(config(Axis(travel_deg=(-80, 80), lag=lag)), SimulatedNeck(Mechanics(lag=lag)))
    rig.look(70)
    rig.run(1, step_ms)
    assert largest(rig.errors) < 1


def test_poses_come_at_50_hz_while_moving_and_over_10_at_rest():
    rig = ready()
    rig.look(70)
    rig.run(2, step_ms=1)
    for moving, gap_ms in ((True, 20), (False, 80)):
        gaps = sorted(differences([pose.t for pose in rig.poses if pose.moving == moving]))
        assert gaps[len(gaps) // 2] == gap_ms * MILLISECOND
    assert max(differences([pose.t for pose in rig.poses])) <= 80 * MILLISECOND
    assert {round(pose.pan_deg) for pose in rig.poses if not pose.moving} == {0, 70}


def test_a_move_is_announced_before_its_first_pulse_and_a_repeat_is_not():
    rig = ready()
    rig.look(70)
    assert [(pose.moving, pose.pan_deg) for pose in rig.stage.tick(rig.now)] == [(True, 0)]
    rig.run(1)
    rig.look(70)
    rig.run(0.1)
    assert not any(pose.moving for pose in rig.poses[-3:])


def test_without_a_travel_it_moves_slowly_within_20_degrees():
    rig = ready(config(Axis(), Axis()))
    rig.look(70, -70)
    assert rig.run(1.5) == approx((20, -20), abs=0.1)
    assert largest(speed for _, speed in rig.truth) < 33


def test_centre_scale_and_direction_undo_the_mechanics():
    axis = Axis(travel_deg=(-30, 60), centre_deg=8, scale=1 / 1.5, reversed=True)
    rig = ready(config(axis), SimulatedNeck(Mechanics(gain=1.5, reversed=True, offset_deg=12)))
    for asked, reached in ((0, 0), (45, 45), (100, 60), (-100, -30)):
        rig.look(asked)
        assert rig.run(1)[0] == approx(reached, abs=0.1)
        assert rig.poses[-1].pan_deg == approx(reached, abs=0.1)


@pytest.mark.parametrize(
    ("pan", "tilt", "age"), [(math.nan, 0, 0), (50, math.inf, 0), (50, 0, 2 * SECOND), (50, 0, -2 * SECOND)]
)
def test_a_stale_or_senseless_command_is_ignored_and_counted(pan, tilt, age):
    rig = ready()
    rig.look(10)
    rig.look(pan, tilt, age)
    assert rig.run(1) == approx((10, 0), abs=0.1)
    assert rig.stage.details()["ignored_commands"] == 1


def test_a_command_given_during_the_handshake_is_carried_out():
    rig = Lockstep()
    rig.look(30)
    assert rig.run(1)[0] == approx(30, abs=0.1)


def test_parking_is_gentle_and_ends_at_rest():
    rig = ready(config(Axis(travel_deg=(-80, 80), rest_deg=-10)), last_known=(0, 0))
    rig.look(80, 20)
    rig.run(1)
    rig.truth.clear()
    rig.stage.park(rig.now)
    assert not rig.stage.parked
    assert rig.run(2) == approx((-10, 0), abs=0.1)
    assert rig.stage.parked
    assert largest(speed for _, speed in rig.truth) < 65


def test_a_controller_that_browns_out_in_mid_move_gets_no_backlog_and_no_jump():
    rig = ready(port=BadCable)
    rig.look(70)
    rig.run(0.21)
    rig.neck.reset(power_cut=True)
    rig.port.deaf = True
    for pan in range(-70, -60):
        rig.look(pan)
        rig.run(0.1)
    stopped = rig.run(1.1)[0]
    assert "stopped answering" in rig.stage.faults()[0]
    rig.port.deaf = False
    assert 5 < stopped < 60
    assert rig.run(1)[0] == approx(stopped, abs=0.1)
    assert "power supply" in rig.stage.faults()[0]
    rig.look(-70)
    assert rig.run(1)[0] == approx(-70, abs=0.1)
    assert largest(speed for _, speed in rig.truth) < 260


def test_a_host_that_was_frozen_does_not_act_on_its_old_target():
    rig = ready()
    rig.look(60)
    rig.run(1)
    rig.run(3, host=False)
    assert rig.run(2)[0] == approx(0, abs=0.1)
    assert rig.poses[-1].pan_deg == approx(0, abs=0.1)


def test_line_noise_costs_frames_and_nothing_else():
    rig = ready(port=BadCable)
    rig.port.noise = random.Random(3)
    for _ in range(80):
        rig.look(40)
        rig.run(0.25)
    assert rig.neck.angles_deg[0] == approx(40, abs=0.1)
    assert all(-0.1 < angle < 40.2 for angle, _ in rig.truth)
    assert rig.stage.details()["bad_frames"] > 0


def test_a_port_without_our_firmware_is_named():
    rig = Lockstep(port=BadCable)
    rig.port.deaf = True
    rig.run(3)
    with pytest.raises(DeviceError, match=r"No avhead firmware answers.*firmware flash"):
        rig.run(2)
    assert rig.poses == []


def test_firmware_of_another_version_is_named():
    rig = Lockstep()
    rig.port.read = lambda: protocol.encode(protocol.IDENTITY, 7, False)
    with pytest.raises(DeviceError, match=r"version 7.*firmware flash"):
        rig.run(0.1)


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("pan.travel_deg = [60, -60]", r"Write \[-60, 60\]"),
        ("tilt.rest_deg = -30", "outside the travel"),
        ("pan.travel_deg = [-120, 120]", "Narrow pan.travel_deg"),
        ("tilt.centre_deg = 90", "tilt.centre_deg"),
    ],
)
def test_settings_that_a_servo_could_not_keep_are_refused(text, advice):
    with pytest.raises(ConfigError, match=advice):
        parse(f'port = "x"\n{text}', Servo, "test")


def test_the_last_pose_is_kept(tmp_path):
    LastPose(tmp_path / "new", "avhead").save((12.5, -3.0))
    assert LastPose(tmp_path / "new", "avhead").angles == (12.5, -3.0)
    assert LastPose(tmp_path / "new", "maestro").angles is None


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"\xff",
        b'{"version":2,"driver":"avhead","shaft_deg":[1,2]}',
        b'{"version":1,"driver":"avhead","shaft_deg":[1e9,2]}',
    ],
)
def test_a_damaged_last_pose_is_not_believed(tmp_path, content):
    (tmp_path / FILE_NAME).write_bytes(content)
    assert LastPose(tmp_path, "avhead").angles is None


def test_a_last_pose_that_cannot_be_saved_is_a_fault_and_no_crash(tmp_path):
    (tmp_path / "file").touch()
    last_pose = LastPose(tmp_path / "file", "avhead")
    last_pose.save((1.0, 2.0))
    assert "Can't save the pose" in last_pose.faults()[0]
