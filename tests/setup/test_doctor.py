"""Doctor on simulated heads that are built wrong, and at a terminal with real PortAudio and the real firmware."""

import json
import signal
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest
import soundfile
from msgspec.structs import replace
from pytest import approx

from avheadd.config import Config
from avheadd.config.reading import load_config, parse
from avheadd.messages.hearing import Pcm
from avheadd.messages.requests import Look
from avheadd.setup.checkup import Checkup
from avheadd.setup.doctor import examine
from avheadd.setup.simulated import DEEDS, SimulatedParts, SimulatedUser
from avheadd.sim.head import config_defaults
from avheadd.sim.lockstep import Lockstep
from avheadd.sim.scene import Source, parse_scene
from tests.servo.emulators import Feetech, on_pty
from tests.servo.support import degrees, differences, largest
from tests.setup.terminal import at_terminal
from tests.support import avheadd, wait_for

LEFT_ARROW = "\x1b[D"
STEER = "Enter: done"


class Spoilt(SimulatedParts):
    """`spoil` changes each capture, or with None drops it."""

    def __init__(self, scene, spoil):
        super().__init__(scene)
        self._spoil = spoil

    @contextmanager
    def _spoiling(self, device, config):
        with device as sensor:
            read = sensor.read
            sensor.read = lambda mode: self._spoil(read(mode), config)
            yield sensor

    def microphones(self, config):
        return self._spoiling(super().microphones(config), config)

    def cameras(self, config):
        return self._spoiling(super().cameras(config), config)


def run(section, scene="", config="", spoil=lambda capture, config: capture, user=SimulatedUser):
    scene = parse_scene(scene)
    parts = Spoilt(scene, spoil)
    checkup = Checkup(parts, lambda finding: None)
    examine(
        checkup, parse(config, Config, "test", config_defaults(scene.head)), user(parts, lambda text: None), [section]
    )
    return checkup


def failure(checkup):
    return " ".join(finding.text for finding in checkup.findings if finding.level == "failed")


def with_samples(change):
    def spoil(pcm: Pcm, config):
        return replace(pcm, samples=change(np.frombuffer(pcm.samples, np.float32).reshape(-1, 2)).tobytes())

    return spoil


def test_a_head_built_wrong_is_found_out_and_then_turns_true(tmp_path):
    scene, config = tmp_path / "scene.toml", tmp_path / "head.toml"
    scene.write_text("[head]\npan = {reversed = true, offset_deg = 7}\ntilt = {offset_deg = -12}")
    config.write_text("# mine\n[audio]\nchannels = [1, 0]  # as wired\n")
    result = avheadd("doctor", "--sim", scene, "--config", config, "--json")
    assert (result.returncode, json.loads(result.stdout)["ok"]) == (0, True)
    assert "# mine\n[audio]\nchannels = [0, 1]  # as wired\n" in config.read_text()
    sim = Lockstep(scene, config.read_text(), cameras=False, stages={"classify": None})
    for asked, reached in (((0, 0), (0, 0)), ((40, 20), (40, 20)), ((-170, 90), (-86, 46)), ((170, -90), (86, -36))):
        sim.request(Look(*asked))
        list(sim.run(1.2))
        assert sim.neck.angles_deg == approx(reached, abs=1.6)


def test_a_dry_run_writes_nothing(tmp_path):
    result = avheadd("doctor", "--sim", "--only", "servo", "--dry-run", cwd=tmp_path)
    assert "The pan travel is" in result.stdout
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("change", "cause"),
    [(lambda pair: pair[:, [0, 0]], "identical"), (lambda pair: pair * np.float32([1, 0]), "right microphone is dead")],
)
def test_faulty_channels_are_named(change, cause):
    assert cause in failure(run("audio", spoil=with_samples(change)))


def test_a_radio_on_one_side_does_not_pass_for_the_user():
    class Idle(SimulatedUser):
        def ready(self, cue, instruction):
            self._parts.scene = replace(self._parts.scene, sources=(Source(azimuth_deg=-60, sound="speech"),))
            return True

    checkup = run("audio", user=Idle)
    assert "one side" in failure(checkup)
    assert checkup.changes == {}


def window(brightness):
    return f'[[clutter]]\nkind = "window"\nazimuth_deg = 17\nbrightness = {brightness}'


@pytest.mark.parametrize("scene", ["", window(1)], ids=["wall", "window"])
def test_swapped_eyes_are_mended(scene):
    def swapped(frames, config):
        return frames if config.video.swap else replace(frames, left=frames.right, right=frames.left)

    checkup = run("video", scene, spoil=swapped)
    assert (failure(checkup), checkup.changes) == ("", {"video.swap": True})


@pytest.mark.parametrize(("light", "daylight", "exposure"), [(1, 1, 0.002), (20, 4, 0.0004)])
def test_a_light_in_front_of_a_window_is_found_at_a_short_exposure(monkeypatch, light, daylight, exposure):
    monkeypatch.setitem(DEEDS, "light left", replace(DEEDS["light left"], brightness=light))
    checkup = run("video", window(daylight))
    assert (failure(checkup), checkup.changes) == ("", {})
    assert f"video.exposure = {exposure}," in checkup.findings[-1].text


def test_a_lamp_does_not_pass_for_the_light_at_any_exposure():
    class Idle(SimulatedUser):
        def ready(self, cue, instruction):
            return True

    assert "must see the light" in failure(run("video", '[[clutter]]\nkind = "lamp"\nazimuth_deg = 17', user=Idle))


def test_cameras_that_are_upside_down_are_named():
    def inverted(frames, config):
        left, right = (image.of(image.t, image.array()[::-1, ::-1, 0].copy()) for image in (frames.right, frames.left))
        return replace(frames, left=left, right=right)

    assert "upside down" in failure(run("video", spoil=inverted))


def test_a_low_frame_rate_is_named():
    def halved(frames, config):
        return frames if round(frames.t * 30 / 1e9) % 2 else None

    assert "15 of 30 frames" in failure(run("video", spoil=halved))


@pytest.mark.parametrize(("seen", "advice"), [("still", "own power supply"), ("up", "Exchange the two plugs")])
def test_a_servo_that_is_dead_or_on_the_wrong_pin_is_named(seen, advice):
    class Watcher(SimulatedUser):
        def which_way(self, question):
            return seen

    checkup = run("servo", user=Watcher)
    assert advice in failure(checkup)
    assert checkup.changes == {}


def test_turning_an_axis_round_keeps_only_the_travel_that_is_safe_both_ways():
    class Hurried(SimulatedUser):
        def ready(self, cue, instruction):
            return cue != "travel" and super().ready(cue, instruction)

    checkup = run("servo", "head.tilt.reversed = true", "servo.tilt.travel_deg = [-15, 60]", user=Hurried)
    assert checkup.changes == {"servo.tilt.reversed": True, "servo.tilt.travel_deg": (-15, 15)}


def test_each_missing_part_is_named_in_turn(tmp_path, pulse):
    path = tmp_path / "head.toml"
    path.write_text(
        f'[audio]\ndevice = "absent"\nmic_spacing = 0.1\n[video]\nside_by_side = "{tmp_path}/video0"\n'
        f'[servo]\nport = "{tmp_path}/ttyUSB0"'
    )
    result = avheadd("doctor", "--config", path, "--json")
    findings = json.loads(result.stdout)["findings"]
    assert result.returncode == 1
    assert [finding["part"] for finding in findings if finding["level"] == "failed"] == [
        "microphones",
        "cameras",
        "servos",
    ]


@pytest.mark.realtime
def test_it_leaves_a_running_daemons_devices_alone(tmp_path, start_daemon, monkeypatch):
    (tmp_path / "head.toml").touch()
    monkeypatch.setenv("AVHEADD_ENDPOINT", start_daemon("--config", tmp_path / "head.toml").endpoint)
    result = avheadd("doctor", "--config", tmp_path / "head.toml")
    assert result.returncode == 1
    assert "Stop it first" in result.stderr


@pytest.mark.realtime
def test_a_hung_sound_card_does_not_hang_the_doctor(tmp_path, pulse):
    (tmp_path / "head.toml").write_text('[audio]\ndevice = "mic"\nmic_spacing = 0.16\n')
    impatient = (
        "from avheadd.setup import hardware; hardware.HUNG_AFTER_S = 1; from avheadd.cli.main import main; main()"
    )
    pulse.send_signal(signal.SIGSTOP)
    command = [sys.executable, "-c", impatient, "doctor", "--config", tmp_path / "head.toml"]
    result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert result.returncode == 1
    assert "The sound card has hung" in result.stderr


def bursts(path, right_lag):
    """Noise that comes and goes, and reaches the right channel that many samples late."""
    generator, count = np.random.default_rng(1), 30 * 16_000
    source = generator.normal(0, 0.1, count) * (np.arange(count) % 8000 > 3000)
    pair = np.stack([source, np.roll(source, right_lag)], 1) + generator.normal(0, 1e-3, (count, 2))
    soundfile.write(path, pair, 16_000)
    return path


@pytest.mark.realtime
def test_at_a_terminal_claps_mend_swapped_microphones(tmp_path, pulse):
    path = tmp_path / "head.toml"
    path.write_text('[audio]\ndevice = "mic"\nmic_spacing = 0.16\n')
    with at_terminal("doctor", "--config", path) as terminal:
        with pulse.playing(bursts(tmp_path / "right.wav", -6)):
            terminal.answer("s: skip", "\n")
            terminal.expect("Stop.")
        with pulse.playing(bursts(tmp_path / "left.wav", 6)):
            terminal.answer("s: skip", "\n")
            assert terminal.exit_code() == 0, terminal.screen
    assert load_config(path).audio.channels == (1, 0)


def steer(terminal, *runs):
    for keys in runs:
        for key in (*keys, "\n"):
            terminal.answer(STEER, key)


@pytest.mark.realtime
def test_at_a_terminal_keys_find_the_centre_and_travel_of_the_real_firmware(tmp_path, chip):
    path = tmp_path / "head.toml"
    path.write_text(f'[servo]\nport = "{chip.port}"\n')
    with at_terminal("doctor", "--config", path) as terminal:
        terminal.expect("version 1")
        terminal.answer("s: skip", "\n")
        terminal.answer("a: again", "r")
        terminal.answer("a: again", "U")
        terminal.answer("s: skip", "\n")
        steer(terminal, [LEFT_ARROW] * 2, "d", "l" * 5, "r" * 4, "uuuud", "ddd")
        assert terminal.exit_code() == 0, terminal.screen
    servo = load_config(path).servo
    assert (servo.pan.reversed, servo.pan.centre_deg, servo.tilt.centre_deg) == (True, -2, -1)
    assert (*servo.pan.travel_deg, *servo.tilt.travel_deg) == approx((-5, 7, -3, 3), abs=1)
    assert largest(differences(degrees(chip))) / 0.02 < 33
    silent_from = chip.seconds
    wait_for(lambda: chip.seconds > silent_from + 1.3)
    assert degrees(chip)[-1] == approx(-2, abs=0.1)


@pytest.mark.realtime
def test_ctrl_c_takes_a_bus_servo_back_to_where_it_stood_and_changes_nothing(tmp_path):
    path, servos = tmp_path / "head.toml", Feetech((150, 0))
    with on_pty(servos, real_time=True) as line:
        path.write_text(text := f'[servo]\ndriver = "feetech"\nport = "{line.path}"\n')
        with at_terminal("doctor", "--config", path) as terminal:
            terminal.answer("s: skip", "\n")
            terminal.expect("a: again")
            wait_for(lambda: servos.angles[0] == approx(138, abs=0.2))
            terminal.process.send_signal(signal.SIGINT)
            assert terminal.exit_code() == 130
        wait_for(lambda: servos.angles[0] == approx(150, abs=0.2))
    assert path.read_text() == text
