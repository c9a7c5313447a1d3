"""Real avrdude and the real Arduino bootloaders, in simavr."""

import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from pytest import approx

from avheadd.servo import protocol
from avheadd.servo.port import SerialPort
from tests.servo.chip import PAN, Chip
from tests.servo.support import degrees, drive, host, turn
from tests.support import ROOT, avheadd

BOOTLOADERS = Path("/usr/share/arduino/hardware/arduino/avr/bootloaders")
OPTIBOOT = BOOTLOADERS / "optiboot/optiboot_atmega328.hex"
OLD_NANO = BOOTLOADERS / "atmega/ATmegaBOOT_168_atmega328.hex"

needs_bootloaders = pytest.mark.skipif(not BOOTLOADERS.is_dir(), reason="arduino-core-avr is not installed")


def make_flash(build, *settings):
    command = ["make", "-C", ROOT / "firmware", f"BUILD={build}", "flash", *settings]
    return subprocess.run(command, capture_output=True, text=True)


@needs_bootloaders
@pytest.mark.realtime
@pytest.mark.parametrize("bootloader", [OPTIBOOT, OLD_NANO], ids=["uno", "nano-old"])
def test_a_new_board_is_flashed_and_keeps_its_position_through_its_bootloader(bootloader, tmp_path):
    with closing(Chip(bootloader)) as chip:
        result = make_flash(tmp_path, f"PORT={chip.port}")
        assert result.returncode == 0, result.stderr
        with host(chip) as stage:
            turn(stage, chip, 70)
        with host(chip, last_known=(-60, 0)) as stage:
            drive(stage, lambda: stage.pose)
            assert stage.pose.pan_deg > 30
            chip.hang()
            turn(stage, chip, 20)
        assert degrees(chip, PAN)[-1] == approx(20, abs=0.1)


def test_a_port_in_use_is_not_flashed(chip, tmp_path):
    with closing(SerialPort(chip.port, protocol.BAUD)):
        result = make_flash(tmp_path, f"PORT={chip.port}")
    assert result.returncode != 0
    assert "Stop avheadd first" in result.stderr


@pytest.mark.parametrize(("setting", "advice"), [("BOARD=mega", "uno, nano or nano-old"), ("BOARD=uno", "Can't open")])
def test_a_wrong_board_or_port_is_named(tmp_path, setting, advice):
    assert advice in make_flash(tmp_path, f"PORT={tmp_path}/ttyUSB0", setting).stderr


def test_the_command_builds_into_a_folder(tmp_path):
    assert avheadd("firmware", "build", "--output", tmp_path / "my head").returncode == 0
    assert (tmp_path / "my head/avhead.elf").read_bytes().startswith(b"\x7fELF")
    assert (tmp_path / "my head/avhead.hex").read_text().endswith(":00000001FF\n")


@needs_bootloaders
@pytest.mark.realtime
def test_the_command_flashes_the_port_in_the_config(tmp_path):
    with closing(Chip(OPTIBOOT)) as chip:
        (tmp_path / "usb-0:1.2").symlink_to(chip.port)
        (tmp_path / "head.toml").write_text(f'[servo]\nport = "{tmp_path}/usb-0:1.2"')
        assert avheadd("firmware", "flash", "--config", tmp_path / "head.toml").returncode == 0
        with host(chip) as stage:
            assert drive(stage, lambda: stage.details()["firmware"]) == protocol.VERSION


def test_the_command_does_not_guess_a_port(tmp_path):
    (tmp_path / "head.toml").touch()
    result = avheadd("firmware", "flash", "--config", tmp_path / "head.toml")
    assert result.returncode == 1
    assert "--port" in result.stderr
