"""A missing device, library or port gets its cause and the next step. `start_daemon` checks for tracebacks."""

import socket

import pytest

from tests.support import avheadd, wait_for

pytestmark = pytest.mark.realtime

AUDIO = '[audio]\ndevice = "{device}"\nmic_spacing = 0.16\n'
VIDEO = '[video]\nleft = "{left}"\nright = "{right}"\n'
SERVO = '[servo]\nport = "{port}"\n'

# sounddevice asks ctypes where PortAudio is.
WITHOUT_PORTAUDIO = "import ctypes.util\nctypes.util.find_library = lambda name: None\n"


@pytest.fixture
def faults_of(start_daemon, tmp_path):
    """Runs the daemon until the named workers wait, and checks that `avheadd status` and the log both say why."""

    def run(config, *workers, at_python_start=""):
        (tmp_path / "head.toml").write_text(config)
        (tmp_path / "sitecustomize.py").write_text(at_python_start)
        daemon = start_daemon("--config", tmp_path / "head.toml", wait=False, env={"PYTHONPATH": str(tmp_path)})
        status = daemon.wait("status", lambda status: all(status.workers[w].state == "waiting" for w in workers))
        faults = [status.workers[worker].fault for worker in workers]
        shown = avheadd("status", "--endpoint", daemon.endpoint)
        assert shown.returncode == 3
        assert all(fault in shown.stdout for fault in faults), shown.stdout
        wait_for(lambda: all(fault in daemon.log for fault in faults))
        assert daemon.stop() == 0
        return faults

    return run


def test_missing_devices(faults_of, pulse, tmp_path):
    config = (AUDIO + VIDEO + SERVO).format(
        device="ReSpeaker", left=tmp_path / "video0", right=tmp_path / "video1", port=tmp_path / "ttyUSB0"
    )
    audio, video, servo = faults_of(config, "audio", "video", "servo")
    assert "ReSpeaker" in audio and "audio.device" in audio and '"mic"' in audio
    assert str(tmp_path / "video0") in video and "Plug" in video and "video.left" in video
    assert str(tmp_path / "ttyUSB0") in servo and "Plug" in servo and "servo.port" in servo


def test_files_that_are_no_devices_and_a_dead_sound_server(faults_of, pulse, tmp_path):
    left, right, port = files = [tmp_path / name for name in ("left", "right", "port")]
    for file in files:
        file.write_text("not a device")
    pulse.kill()
    config = (AUDIO + VIDEO + SERVO).format(device="mic", left=left, right=right, port=port)
    audio, video, servo = faults_of(config, "audio", "video", "servo")
    assert "mic" in audio and "unplugged" in audio
    assert str(left) in video and "/dev/v4l/by-path" in video
    assert str(port) in servo and "servo.port" in servo


def test_missing_libraries(faults_of, pulse, tmp_path):
    config = (AUDIO + VIDEO + SERVO).format(
        device="mic", left=tmp_path / "a", right=tmp_path / "b", port=tmp_path / "c"
    )
    hidden = WITHOUT_PORTAUDIO + "import sys\nsys.modules.update(cv2=None, serial=None)\n"
    audio, video, servo = faults_of(config, "audio", "video", "servo", at_python_start=hidden)
    assert "PortAudio" in audio and "apt install libportaudio2" in audio
    assert "cv2" in video and "Install" in video
    assert "serial" in servo and "Install" in servo


@pytest.mark.parametrize("library", ["zmq", "msgspec"])
def test_a_library_that_the_command_itself_needs(library, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(f"import sys\nsys.modules['{library}'] = None\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    result = avheadd("run", "--sim", "--for", "1s")
    assert result.returncode == 1
    assert library in result.stderr and "install" in result.stderr.lower()


def test_a_tcp_port_in_use():
    with socket.create_server(("127.0.0.1", 0)) as holder:
        endpoint = f"tcp://127.0.0.1:{holder.getsockname()[1]}"
        result = avheadd("run", "--sim", "--for", "1s", "--endpoint", endpoint)
    assert result.returncode != 0
    assert endpoint in result.stderr and "in use" in result.stderr and "choose another" in result.stderr


def test_no_config(tmp_path):
    result = avheadd("run", "--config", tmp_path / "head.toml")
    assert result.returncode == 78
    assert str(tmp_path / "head.toml") in result.stderr and "avheadd init" in result.stderr
