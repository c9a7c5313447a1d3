import json
import os
import shutil
import signal
import subprocess

import numpy as np
import pytest
import soundfile
from matplotlib.image import imread

from avheadd.calibration.coverage import Coverage
from avheadd.calibration.session import open_session
from avheadd.calibration.target import Target, find_target
from avheadd.config.calibration import Microphones
from avheadd.config.reading import load_config
from avheadd.config.video import Video
from avheadd.config.writing import edited
from avheadd.errors import AvheaddError
from avheadd.messages.health import Mode
from avheadd.messages.hearing import Sound, Source
from avheadd.messages.requests import Describe
from avheadd.messages.seeing import Blob, Blobs
from avheadd.paths import default_config
from avheadd.sim.head import true_stereo
from avheadd.sim.scene import load_scene
from avheadd.units import SECOND
from bench.calibration_loop import turn_errors_deg
from tests.support import BIN, avheadd

SCENE = load_scene("calibration")
HEAD = '# Mine\n[audio]\ndevice = "no such card"\nmic_spacing = 0.16\n\n[video]\nleft = "/none/0"\nright = "/none/1"\n'


def calibrate(folder, *arguments):
    return avheadd(*arguments, program="avheadd-calibrate", cwd=folder, timeout=280, stdin=subprocess.DEVNULL)


@pytest.fixture(scope="module")
def waved(tmp_path_factory):
    """The folder of one simulated minute, and what the command printed."""
    folder = tmp_path_factory.mktemp("waved")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AVHEADD_ENDPOINT", f"ipc://{folder}/nobody")
        result = calibrate(folder, "--sim", "--record", "60s", "--json")
    assert result.returncode == 0, result.stderr
    return folder, json.loads(result.stdout), result.stderr


@pytest.fixture
def recording(waved):
    return waved[0] / waved[1]["recording"]


def test_from_pixels_and_samples_to_turning_by_ear(waved):
    folder, figures, instructions = waved
    assert figures["clock_offset_s"] == pytest.approx(SCENE.head.clock_offset, abs=0.008)
    assert figures["spacing_m"] == pytest.approx(0.16, abs=0.004)
    assert imread(folder / figures["picture"]).std() > 0.05
    assert "avheadd run --sim --config avheadd-sim.toml" in instructions
    for azimuth in (60, -60):
        assert max(turn_errors_deg(SCENE, (folder / "avheadd-sim.toml").read_text(), azimuth)) < 1.5


def test_a_saved_recording_gives_the_same_and_reaches_the_running_daemon(waved, recording, tmp_path, start_daemon):
    config = tmp_path / "head.toml"
    config.write_text("# Mine\n[calibration.delays]\nangle_deg = [-90, 90]\nitd_s = [-5e-4, 5e-4]\n")
    daemon = start_daemon("--sim", "quiet", "--config", config)
    result = calibrate(tmp_path, "--from", recording, "--endpoint", daemon.endpoint)
    assert "degrees (rms)" in result.stdout, result.stderr
    running = daemon.client.request(Describe())["config"]["calibration"]
    assert (list(running["microphones"]["left"]), running["delays"]) == (waved[1]["left"], None)
    assert config.read_text().startswith("# Mine\n")
    assert len(list(tmp_path.glob("head.toml-*.bak"))) == 1


def test_a_dry_run_takes_other_conditions_and_writes_no_config(waved, recording, tmp_path):
    result = calibrate(tmp_path, "--sim", "--from", recording, "--dry-run", "--json", "--temperature", "35")
    figures = json.loads(result.stdout)
    assert figures["spacing_m"] / waved[1]["spacing_m"] == pytest.approx(1.025, abs=0.002)
    assert not figures["written"]
    assert not list(tmp_path.glob("*.toml"))


def test_a_recording_reaches_no_other_heads_config(recording, tmp_path):
    text = edited(HEAD, {"calibration.stereo": true_stereo(), "audio.channels": (1, 0)})
    default_config().parent.mkdir(parents=True)
    default_config().write_text(text)
    assert "Wrote avheadd-sim.toml" in calibrate(tmp_path, "--from", recording).stdout
    shutil.copy(default_config(), tmp_path / "other.toml")
    assert "audio.channels" in calibrate(tmp_path, "--from", recording, "--config", "other.toml").stderr
    assert default_config().read_text() == (tmp_path / "other.toml").read_text() == text


def test_swapped_channels_are_named_and_only_the_recording_is_kept(tmp_path):
    text = "audio.channels = [1, 0]\nvideo = { width = 320, height = 240 }\n"
    (tmp_path / "head.toml").write_text(text)
    result = calibrate(tmp_path, "--sim", "--record", "14s", "--config", "head.toml")
    assert (result.returncode, "swapped" in result.stderr) == (1, True)
    assert (tmp_path / "head.toml").read_text() == text
    assert sorted(file.suffix for file in tmp_path.iterdir()) == [".mcap", ".toml"]


def test_guessed_cameras_are_refused_before_recording(tmp_path):
    (tmp_path / "head.toml").write_text(HEAD)
    result = calibrate(tmp_path, "--record", "60s", "--config", "head.toml")
    assert (result.returncode, "--chessboard" in result.stderr) == (1, True)
    assert not list(tmp_path.glob("*.mcap"))


@pytest.mark.parametrize(
    "arguments",
    [
        (),
        ("--record", "2s"),
        ("--sweep", "--record", "60s"),
        ("--sweep", "--speaker-offset", "14"),
        ("--sweep", "--speaker-offset", "13,5cm"),
        ("--sweep", "--speaker-offset", "0,14"),
        ("--sweep", "--temperature", "68"),
    ],
)
def test_unclear_arguments_are_refused(tmp_path, arguments):
    assert calibrate(tmp_path, *arguments).returncode == 2


def test_the_noise_is_white_and_on_one_channel(tmp_path):
    assert calibrate(tmp_path, "--noise", "noise.wav").returncode == 0
    samples, rate = soundfile.read(tmp_path / "noise.wav", frames=2**18, start=48_000)
    assert (rate, samples[:, 0].any()) == (48_000, False)
    bands = (abs(np.fft.rfft(samples[:, 1]))[1:] ** 2).reshape(8, -1).mean(axis=1)
    assert bands.min() > 0.9 * bands.max()
    assert "--force" in calibrate(tmp_path, "--noise", "noise.wav").stderr


def test_coverage_says_what_is_missing_as_the_user_sees_it():
    coverage, corner = Coverage(Video()), Blob(1, (0, 0, 2), (0.5, 0, 0), "white", (30, 20), (10, 20))
    assert "No light" in coverage.advice
    for frame in range(60):
        if frame == 30:
            assert "No noise" in coverage.advice
            assert len(coverage.missing) == 12
        if frame >= 30:
            coverage.add(Sound(t=frame * SECOND // 30, sources=[Source(1, 0, 0, 1)]))
        coverage.add(Blobs(t=frame * SECOND // 30, blobs=[corner]))
    assert len(coverage.missing) == 10
    assert not {"top right", "near (0.5 m)"} & set(coverage.missing)


@pytest.mark.realtime
def test_a_running_daemon_is_held_still_and_let_go(tmp_path, start_daemon):
    daemon = start_daemon("--sim", "calibration")
    command = [BIN / "avheadd-calibrate", "--record", "10m", "--endpoint", daemon.endpoint, "--output", "cut.mcap"]
    with subprocess.Popen(
        command, cwd=tmp_path, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            daemon.wait(Mode, lambda mode: mode.calibrating and mode.controlled)
            assert any("--from cut.mcap" in line for line in process.stderr)
            assert any(line.startswith("10 of 600 s") for line in process.stderr)
        finally:
            process.send_signal(signal.SIGINT)
        assert process.wait() == 128 + signal.SIGINT
    daemon.wait(Mode, lambda mode: not mode.calibrating and not mode.controlled)
    assert [file.name for file in tmp_path.iterdir()] == ["cut.mcap"]


@pytest.mark.realtime
def test_it_asks_for_the_offset_then_starts_a_daemon_and_passes_on_its_fault(tmp_path):
    (tmp_path / "head.toml").write_text(edited(HEAD, {"calibration.stereo": true_stereo()}))
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"13\n13cm\n\n")
    flags = "--record", "60s", "--config", "head.toml"
    result = avheadd(*flags, program="avheadd-calibrate", cwd=tmp_path, stdin=terminal)
    os.close(keyboard)
    os.close(terminal)
    assert result.stderr.count("How far below") == 2
    assert result.returncode == 1
    assert "worker is not running" in result.stderr
    assert [file.name for file in tmp_path.iterdir()] == ["head.toml"]


@pytest.mark.realtime
def test_real_and_simulated_heads_are_told_apart(tmp_path, start_daemon, monkeypatch):
    config = tmp_path / "real.toml"
    config.write_text("")
    real, simulated = start_daemon("--config", config), start_daemon("--sim", "quiet")
    monkeypatch.setenv("AVHEADD_ENDPOINT", real.endpoint)
    assert find_target(None, None, None) == Target(config, None, real.endpoint, real.endpoint)
    assert find_target(None, "stand", None).path.name == "avheadd-sim.toml"
    assert find_target(tmp_path / "other.toml", None, None).endpoint is None
    for flags in ((config, "stand", None), (None, "stand", real.endpoint)):
        with pytest.raises(AvheaddError, match="real head"):
            find_target(*flags)
    found = Microphones(left=(0, 0.08, 0), right=(0, -0.08, 0))
    assert find_target(None, None, None).save({"calibration.microphones": found}).reloaded
    assert load_config(config).calibration.microphones == found
    config.write_text("")
    with pytest.raises(AvheaddError, match="avheadd reload"), open_session(find_target(None, None, None), ["pose"]):
        pass

    monkeypatch.setenv("AVHEADD_ENDPOINT", simulated.endpoint)
    assert find_target(None, None, None).path.name == "avheadd-sim.toml"
    default_config().parent.mkdir(parents=True, exist_ok=True)
    default_config().write_text("")
    with pytest.raises(AvheaddError, match="is a simulation"):
        find_target(None, None, None)
