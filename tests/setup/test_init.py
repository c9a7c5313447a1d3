"""Init with real PortAudio, and with listings like those of real machines. test_on_devices has real udev."""

import json
import os
from types import SimpleNamespace

import pytest
from serial.tools.list_ports_common import ListPortInfo

from avheadd.audio.devices import Input
from avheadd.config import Config
from avheadd.config.reading import load_config, parse
from avheadd.errors import DeviceError
from avheadd.setup import interview, microphones, ports
from avheadd.setup.cameras import CameraDevice
from avheadd.setup.draft import render
from avheadd.setup.presets import PRESETS
from tests.setup.terminal import at_terminal
from tests.support import avheadd

WEBCAM_SIZES = [(320, 240), (800, 600), (1280, 720)]


@pytest.fixture
def path(tmp_path, pulse):
    return tmp_path / "new" / "head.toml"


def test_flags_write_a_short_commented_config(path):
    flags = "--mic mic --mic-spacing 16cm --channels 1,0 --left 90 --right 92 --size 320x240 --baseline 75mm --fov 90"
    result = avheadd("init", "--config", path, *flags.split(), "--port", path.parent / 'a "b"', "--driver", "feetech")
    assert result.returncode == 0, result.stderr
    assert "There is no /dev/video90 now" in result.stderr
    config = load_config(path)
    assert (config.audio.device, config.audio.mic_spacing, config.audio.channels) == ("mic", 0.16, (1, 0))
    assert (config.video.right, config.video.width, config.video.baseline) == ("/dev/video92", 320, 0.075)
    assert (config.servo.driver, config.servo.port) == ("feetech", str(path.parent / 'a "b"'))
    assert len(path.read_text().splitlines()) < 25
    assert "# metres" in path.read_text()


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_is_enough_by_itself(path, name):
    written = json.loads(avheadd("init", "--config", path, "--preset", name, "--json").stdout)["config"]
    assert written["audio"]["mic_spacing"] == load_config(path).audio.mic_spacing == PRESETS[name].mic_spacing


@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        ("--mic mic", "--mic-spacing"),
        ("--mic mic --mic-spacing 16", "16cm"),
        ("--mic mic --mic-spacing 0,16", "mic_spacing"),
        ("--mic mic --mic-spacing 0.1 --channels 1,1", "two different"),
        ("--left 0", "--right"),
        ("--left 90 --right /dev/video90", "same camera"),
        ("--side-by-side 90 --size large", "640x480"),
        ("--driver feetech", "--port"),
        ("", "flags"),
    ],
)
def test_a_mistake_is_named_and_writes_nothing(path, flags, advice):
    result = avheadd("init", "--config", path, *flags.split(), input="")
    assert result.returncode != 0
    assert advice in result.stderr
    assert not path.exists()


def test_a_config_is_replaced_only_by_force_and_is_then_kept(tmp_path):
    path = tmp_path / "head.toml"
    path.write_text("# mine")
    assert "--force" in avheadd("init", "--config", path, "--port", tmp_path / "tty").stderr
    assert avheadd("init", "--config", path, input="\n").returncode == 1
    assert path.read_text() == "# mine"
    assert avheadd("init", "--config", path, "--port", tmp_path / "tty", "--force").returncode == 0
    assert [backup.read_text() for backup in tmp_path.glob("*.bak")] == ["# mine"]


def test_at_a_terminal_it_asks_until_the_answers_are_sound(path):
    listing = json.loads(avheadd("init", "--list", "--json").stdout)
    with at_terminal("init", "--config", path) as terminal:
        terminal.answer("Number: ", "\n")
        number = next(line.split()[0] for line in terminal.screen.splitlines() if "  mic, " in line)
        terminal.answer("Number: ", f"{number}\n")
        terminal.answer("16cm: ", "12\n")
        terminal.expect("It is in metres")
        terminal.answer("such as 16cm: ", "12 cm\n")
        terminal.answer("[0,1]: ", "\n")
        for devices in filter(None, (listing["cameras"], listing["ports"])):
            terminal.answer("Number: ", f"{len(devices) + 1}\n")
        assert terminal.exit_code() == 0
    assert (load_config(path).audio.device, load_config(path).audio.mic_spacing) == ("mic", 0.12)


def answered(monkeypatch, answers, cards=(), cameras=(), serial_ports=()):
    monkeypatch.setattr(interview, "list_inputs", lambda: cards)
    monkeypatch.setattr(interview, "list_cameras", lambda: cameras)
    monkeypatch.setattr(interview, "list_ports", lambda: serial_ports)
    monkeypatch.setattr(microphones, "find_input", lambda name: next(c for c in cards if name in c.name))
    person = SimpleNamespace(say=print, line=lambda question: answers.pop(0))
    config = parse(render(interview.interview(person)), Config, "test")
    assert answers == []
    return config


def test_an_array_and_a_stereo_camera_are_recognised(monkeypatch):
    config = answered(
        monkeypatch,
        ["1", "1", "1", "1", "", "85", "1", "2"],
        [Input(0, "default", 32, 44100), Input(3, "ReSpeaker 4 Mic Array (UAC1.0): USB Audio (hw:2,0)", 6, 16000)],
        [CameraDevice("/eyes", "3D USB Camera", [(640, 240), (640, 480), (1280, 480), (2560, 720)])],
        [ports.SerialDevice("/neck", "Maestro")],
    )
    assert (config.audio.device, config.audio.channels) == ("ReSpeaker 4 Mic Array (UAC1.0): USB Audio", (1, 3))
    assert (config.video.side_by_side, config.video.width, config.video.height) == ("/eyes", 640, 480)
    assert (config.servo.driver, config.servo.port) == ("maestro", "/neck")


def test_two_cameras_get_a_size_that_both_have(monkeypatch):
    cameras = [CameraDevice("/a", "Webcam", [*WEBCAM_SIZES, (640, 480)]), CameraDevice("/b", "Webcam", WEBCAM_SIZES)]
    video = answered(monkeypatch, ["2", "1", "8cm", ""], cameras=cameras).video
    assert (video.left, video.right, video.width, video.height) == ("/b", "/a", 800, 600)


def test_an_array_with_only_processed_channels_is_refused(monkeypatch):
    with pytest.raises(DeviceError, match="six-channel firmware"):
        answered(monkeypatch, ["1", "1"], [Input(1, "reSpeaker XVF3800 4-Mic Array: USB Audio (hw:1,0)", 2, 16000)])


def test_a_port_is_named_by_its_serial_number_only_if_that_is_its_own(tmp_path, monkeypatch):
    boards = [
        ("UNO1", "1-1"),
        (None, "1-2"),
        ("CLONE", "1-3"),
        ("CLONE", "1-4"),
        ("MAE", "1-5:1.0"),
        ("MAE", "1-5:1.2"),
    ]
    found = [ListPortInfo(f"{tmp_path}/ttyS0")]
    for number, (serial_number, location) in enumerate(boards):
        found.append(port := ListPortInfo(f"{tmp_path}/ttyUSB{number}"))
        port.vid, port.serial_number, port.location = 1, serial_number, location
        for folder in ("by-id", "by-path"):
            (tmp_path / folder).mkdir(exist_ok=True)
            (tmp_path / folder / str(number)).symlink_to(port.device)
    monkeypatch.setattr(ports, "comports", lambda: found)
    monkeypatch.setattr(ports, "LINKS", tmp_path)
    names = [port.path.removeprefix(f"{tmp_path}/") for port in ports.list_ports()]
    assert names == ["by-id/0", "by-path/1", "by-path/2", "by-path/3", "by-id/4", "by-id/5"]
    assert ports.lasting_port(f"{tmp_path}/ttyUSB1") == f"{tmp_path}/by-path/1"


@pytest.mark.parametrize(("owner", "named"), [("owner_pid   : {}\n", True), ("closed\n", False)])
def test_whoever_holds_a_sound_card_is_named(tmp_path, monkeypatch, owner, named):
    (stream := tmp_path / "card1/pcm0c/sub0").mkdir(parents=True)
    (stream / "status").write_text(owner.format(os.getpid()))
    (tmp_path / "card1/id").write_text("ArrayUAC10\n")
    monkeypatch.setattr(microphones, "CARDS", tmp_path)
    troubles = " ".join(microphones.card_troubles())
    assert ("ArrayUAC10 is busy" in troubles and f"process {os.getpid()}" in troubles) == named
