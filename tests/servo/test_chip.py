"""The real ELF, in simavr, behind pyserial. Motion is judged in the chip's own time, so a busy machine can't matter."""

import termios
from contextlib import closing

import pytest
from pytest import approx

from avheadd.errors import DeviceError
from avheadd.servo import protocol
from avheadd.servo.port import CONTROL_FLAGS, SerialPort
from tests.servo.chip import PAN
from tests.servo.support import WIDE, degrees, differences, drive, host, largest, turn
from tests.support import wait_for

pytestmark = pytest.mark.realtime


def assert_smooth(chip):
    assert largest(differences(degrees(chip))) / 0.02 <= WIDE.speed_deg_s + 3


def test_pulses_start_with_the_handshake_and_keep_every_limit(chip):
    with closing(SerialPort(chip.port, protocol.BAUD)) as port:
        decoder = protocol.Decoder()
        port.write(b"AT\r\n" + protocol.encode(protocol.HELLO, protocol.VERSION))
        assert wait_for(lambda: decoder.feed(port.read())) == [(protocol.IDENTITY, (protocol.VERSION, False))]
        wait_for(lambda: chip.seconds > 0.3)
        assert chip.pulses == ([], [])
    with host(chip) as stage:
        turn(stage, chip, 70, -30)
        drive(stage, lambda: degrees(chip)[-1] < -79.9, (-170, 0))
        drive(stage, lambda: stage.pose.pan_deg == approx(-80, abs=0.1), (-170, 0))
    path = degrees(chip)
    assert (path[0], min(path), max(path)) == approx((0, -80, 70), abs=0.05)
    assert_smooth(chip)
    assert largest(differences(differences(path))) <= WIDE.acceleration_deg_s2 * 0.02**2 + 0.12
    periods = differences([pulse.t for pulse in list(chip.pulses[PAN])])
    assert periods == approx([0.02] * len(periods), abs=2e-6)


def test_it_ramps_to_rest_when_the_host_goes_silent_and_recalls_that_after_a_power_cut(chip):
    with host(chip) as stage:
        turn(stage, chip, 30)
    before = len(chip.pulses[PAN])
    wait_for(lambda: degrees(chip)[-45:] == approx([0] * 45, abs=0.05))
    assert largest(differences(degrees(chip)[before:])) / 0.02 < 63
    chip.cut_power()
    with host(chip, last_known=(30, 0)) as stage:
        assert drive(stage, lambda: stage.pose).pan_deg == 0


def test_release_stops_the_pulses_until_the_next_command(chip):
    with host(chip, release=True) as stage:
        turn(stage, chip, 10)
        stage.park(stage.pose.t)
        drive(stage, lambda: chip.seconds - chip.pulses[PAN][-1].t > 0.2)
        assert degrees(chip)[-1] == approx(0, abs=0.05)
        turn(stage, chip, 10)
    assert_smooth(chip)


def test_the_position_survives_reopening_the_port_and_the_reset_that_comes_with_it(chip):
    with host(chip) as stage:
        turn(stage, chip, 60)
    chip.reset()
    before = degrees(chip)
    with host(chip, last_known=(-60, 0)) as stage:
        drive(stage, lambda: stage.pose and len(chip.pulses[PAN]) > len(before))
    assert degrees(chip)[len(before)] == approx(before[-1], abs=1.3)
    assert stage.pose.pan_deg > 30


@pytest.mark.parametrize("mishap", ["hang", "cut_power"])
def test_it_carries_on_from_where_it_was_after(chip, mishap):
    with host(chip) as stage:
        turn(stage, chip, 50)
        drive(stage, lambda: not stage.pose.moving, (50, 0))
        getattr(chip, mishap)()
        turn(stage, chip, 30)
        assert stage.details()["resets"] == 1
    assert_smooth(chip)


def test_closing_the_port_leaves_dtr_up(chip):
    with closing(SerialPort(chip.port, protocol.BAUD)) as port:
        settings = termios.tcgetattr(port.descriptor)
        settings[CONTROL_FLAGS] |= termios.HUPCL
        termios.tcsetattr(port.descriptor, termios.TCSANOW, settings)
    with closing(SerialPort(chip.port, protocol.BAUD)) as port:
        assert not termios.tcgetattr(port.descriptor)[CONTROL_FLAGS] & termios.HUPCL


def test_a_port_that_is_missing_busy_wrong_or_lost_is_explained(chip, tmp_path):
    with pytest.raises(DeviceError, match=r"no serial port.*Plug"):
        SerialPort(str(tmp_path / "ttyUSB0"), protocol.BAUD)
    (tmp_path / "plain").touch()
    with pytest.raises(DeviceError, match="doesn't work as a serial port"):
        SerialPort(str(tmp_path / "plain"), protocol.BAUD)
    with host(chip) as stage:
        with pytest.raises(DeviceError, match="in use"):
            SerialPort(chip.port, protocol.BAUD)
        chip.close()
        with pytest.raises(DeviceError, match=r"Lost.*power supply"):
            drive(stage, lambda: False)
