import os
import signal
import subprocess
from contextlib import contextmanager, suppress

import pytest

from avheadd import Client
from avheadd.errors import AvheaddError, RefusedError
from avheadd.fusion.tracing import START
from avheadd.messages.attention import Gaze, Trace
from avheadd.messages.hearing import Pcm, Sound
from avheadd.messages.requests import Describe, Inspect, Reload
from avheadd.messages.seeing import Frames
from avheadd.recording.reader import Recording
from avheadd.recording.recorder import Recorder
from avheadd.recording.replay import Replay
from tests.support import BIN, avheadd, wait_for

pytestmark = pytest.mark.realtime


@contextmanager
def running(*arguments):
    command = [BIN / "avheadd", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def saved(path, kind):
    with suppress(AvheaddError):
        return list(Recording(path).messages(kind))
    return []


def has_start(path):
    return any(trace.topic == START for trace in saved(path, Trace))


def has_look(path):
    looks = [gaze.t for gaze in saved(path, Gaze) if gaze.pan_deg == 25]
    return looks and saved(path, Trace)[-1].t > looks[0]


def test_two_recorders_at_once_one_stopped_and_one_killed(start_daemon, tmp_path):
    (tmp_path / "c.toml").write_text("[video]\nwidth = 64\nheight = 48")
    daemon = start_daemon("--sim", "quiet", "--config", tmp_path / "c.toml")
    stopped, killed = tmp_path / "stopped.mcap", tmp_path / "killed.mcap"
    with running("record", stopped, "--endpoint", daemon.endpoint) as first:
        wait_for(lambda: has_start(stopped))
        with running("record", killed, "--frames", "--endpoint", daemon.endpoint):
            wait_for(lambda: has_start(killed) and saved(killed, Frames))
            daemon.client.look_at(25, 5)
            wait_for(lambda: has_look(stopped) and has_look(killed))
        first.send_signal(signal.SIGINT)
        assert "Recorded" in first.communicate(timeout=60)[0] and first.returncode == 0
    assert saved(stopped, Pcm) and not saved(stopped, Frames)
    for path in (stopped, killed):
        replay = Replay(Recording(path), fusion_only=True)
        live, again = saved(path, Gaze), [message for _, message in replay if isinstance(message, Gaze)]
        assert next(g.t for g in live if g.pan_deg == 25) == next(g.t for g in again if g.pan_deg == 25)
        assert (replay.recording.warning is None) == (path == stopped)
    assert "--force" in avheadd("record", stopped, "--endpoint", daemon.endpoint).stderr


def test_a_reload_is_recorded(start_daemon, tmp_path):
    (tmp_path / "c.toml").write_text("")
    daemon = start_daemon("--sim", "quiet", "--config", tmp_path / "c.toml")
    with Recorder(daemon.client, tmp_path / "a.mcap", audio=False) as recorder:
        (tmp_path / "c.toml").write_text("attention.policy = 'always'")
        daemon.client.request(Reload())
        starts = set()
        for message in recorder.run(60):
            if isinstance(message, Trace) and message.topic == START:
                starts.add(message.run)
            recorder.stopping = len(starts) == 2 and recorder.config.attention.policy == "always"
    replay = Replay(Recording(tmp_path / "a.mcap"))
    assert replay.config.attention.policy == "curious"
    assert not any(isinstance(message, Pcm) for _, message in replay)
    assert replay.config.attention.policy == "always"


def test_without_a_daemon_no_file_is_made(tmp_path):
    result = avheadd("record", tmp_path / "a.mcap")
    assert result.returncode == 1 and "No daemon" in result.stderr and not (tmp_path / "a.mcap").exists()


def test_a_replay_looks_like_a_daemon_that_cant_be_steered(recorded, short_dir):
    endpoint = f"ipc://{short_dir}/replay"
    with (
        running("replay", recorded[0], "--endpoint", endpoint, "--delay", "1h") as replay,
        Client(endpoint, timeout=60) as client,
    ):
        assert client.latest("status").source == "replay"
        assert client.request(Describe())["config"]["video"]["width"] == 320
        assert client.request(Inspect())
        with pytest.raises(RefusedError, match="This is a replay"):
            client.look_at(10)
        assert avheadd("teach", "--list", env=os.environ | {"AVHEADD_ENDPOINT": endpoint}).returncode == 0
        assert "is a replay" in avheadd("teach", "--list", "--endpoint", endpoint).stderr
        assert "already running" in avheadd("replay", recorded[0], "--endpoint", endpoint).stderr
        replay.terminate()
        assert "Traceback" not in replay.communicate(timeout=60)[1]
    assert not (short_dir / "replay").exists()


def test_a_locale_without_a_degree_sign_does_not_stop_the_narration(recorded, short_dir):
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii"}
    result = avheadd("replay", recorded[0], "--endpoint", f"ipc://{short_dir}/replay", "--delay", "1ms", env=ascii_only)
    assert result.returncode == 0 and "? left" in result.stdout


def test_real_time_matches_fast_and_drives_only_when_told(start_daemon, recorded, short_dir, monkeypatch):
    head, endpoint = start_daemon("--sim", "quiet"), f"ipc://{short_dir}/replay"
    monkeypatch.setenv("AVHEADD_ENDPOINT", head.endpoint)
    fast = avheadd("replay", recorded[0], "--fast")
    with Client(endpoint) as client:
        sounds = client.messages(Sound)
        slow = avheadd("replay", recorded[0], "--endpoint", endpoint)
        assert any(sound.sources for sound in iter(lambda: sounds.get(0.2), None))
    assert slow.stdout.splitlines()[-1] == fast.stdout.strip() and "turns" in slow.stdout
    assert head.client.latest("gaze").pan_deg < 40
    gazes = head.client.messages(Gaze)
    assert avheadd("replay", recorded[0], "--drive", "--delay", "1ms").returncode == 0
    assert any(abs(gaze.pan_deg - 50) < 1 for gaze in iter(gazes.get, None))
