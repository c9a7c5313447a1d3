"""The real processes, on the simulator."""

import os
import signal
import socket
import stat
import subprocess
import sys
from pathlib import Path

import msgpack
import psutil
import pytest
import zmq

from avheadd.bus.link import Launch
from avheadd.config import Config
from avheadd.daemon.child import FIRST_DELAY, LONGEST_DELAY, Child
from avheadd.errors import RefusedError
from avheadd.messages.health import Health
from avheadd.messages.requests import Describe, Reload
from avheadd.units import SECOND
from tests.support import BIN, avheadd, wait_for

pytestmark = pytest.mark.realtime

TOPIC_OF = {"audio": "sound", "video": "blobs", "fusion": "objects", "servo": "pose"}


def alive(pids):
    def running(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return [pid for pid in pids if running(pid)]


def pids(daemon):
    return {name: worker.pid for name, worker in daemon.wait_until_running().workers.items()}


def test_a_plain_subscriber_gets_every_repeating_topic_and_nothing_private(start_daemon):
    daemon = start_daemon("--sim")
    with zmq.Context() as context, context.socket(zmq.SUB) as subscriber, daemon.client.lease("pcm"):
        subscriber.rcvtimeo = 30_000
        subscriber.connect(daemon.endpoint)
        subscriber.subscribe("")
        seen = {}
        while any(len(seen.get(topic, ())) < 3 for topic in (*TOPIC_OF.values(), "status", "truth")):
            topic, payload = subscriber.recv_multipart()
            seen.setdefault(topic.decode(), []).append(msgpack.unpackb(payload))
    assert not seen.keys() & {"pcm", "frames", "health", "command", "reply", "trace"}
    for topic in TOPIC_OF.values():
        first, second = seen[topic][-2:]
        assert second["seq"] == first["seq"] + 1 and isinstance(second["t"], int) and second["t"] >= first["t"]


def test_the_terminal_tells_what_the_head_hears_sees_and_decides(start_daemon):
    daemon = start_daemon("--sim")
    wait_for(lambda: all(f" {verb} " in daemon.log for verb in ("hears", "turns", "sees")), timeout=60)
    assert daemon.endpoint in daemon.log


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL])
def test_no_worker_outlives_the_supervisor(start_daemon, how):
    daemon = start_daemon("--sim")
    workers, private = pids(daemon), Path(daemon.client.request(Describe())["state_dir"]).parent
    os.kill(workers["video"], signal.SIGSTOP)
    assert daemon.stop(how) == (-how if how == signal.SIGKILL else 0)
    wait_for(lambda: not alive(workers.values()))
    if how == signal.SIGKILL:
        start_daemon("--sim", endpoint=daemon.endpoint)  # neither the old socket nor the old lock is in the way
    assert not private.exists()


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen"])
def test_each_worker_comes_back_while_the_others_carry_on(start_daemon, how):
    daemon = start_daemon("--sim")
    for name, topic in TOPIC_OF.items():
        before, run = pids(daemon), daemon.wait(topic).run
        os.kill(before[name], how)
        daemon.wait(topic, lambda message, run=run: message.run != run)
        after = daemon.wait("status", lambda s, name=name: s.workers[name].restarts and not s.workers[name].fault)
        assert {other for other, worker in after.workers.items() if worker.pid != before[other]} == {name}
        assert after.workers[name].restarts == 1


def lone_child(directory=""):
    """Its process crashes as it starts, as there is no such entry."""
    fields = {"listens": (), "peers": (), "state_dir": "", "scene": None, "priority": 0, "reopens": True}
    return Child(
        Launch(name="idle", entry="", config=Config(), directory=directory, supervisor_pid=os.getpid(), **fields)
    )


def test_a_worker_that_keeps_crashing_is_tried_less_and_less_often(short_dir):
    child, now, pauses = lone_child(str(short_dir)), 0, []
    child.tend(now)
    while pauses.count(LONGEST_DELAY) < 2 and len(pauses) < 12:
        wait_for(lambda now=now: child.tend(now) or not child.status().pid)
        assert "exited with code 1" in child.status().fault
        died = now
        while not child.status().pid:
            child.tend(now := now + FIRST_DELAY)
        pauses.append(now - died)
    child.retire(now)
    wait_for(lambda: child.tend(now) or child.gone)
    assert pauses == sorted(pauses) and pauses[0] < SECOND and pauses[-2:] == [LONGEST_DELAY] * 2


def test_a_worker_that_waits_for_its_device_is_watched_as_closely_as_one_that_runs():
    child = lone_child()
    child.tend(0)
    pid, overdue = child.status().pid, round(2 * Config().daemon.frozen_after * SECOND)
    os.kill(pid, signal.SIGSTOP)
    try:
        for now, state, after in ((0, "starting", "waiting"), (overdue, "waiting", "restarting")):
            beat = {"faults": ["Plug it in."], "details": {}, "latency": {}, "dropped": 0}
            child.hear(Health(t=now, worker="idle", pid=pid, state=state, **beat), now)
            child.tend(now + overdue)
            assert child.state == after
    finally:
        os.kill(pid, signal.SIGKILL)
        child.retire(0)
        wait_for(lambda: child.tend(0) or child.gone)


def test_a_worker_that_hangs_while_it_first_opens_its_device_is_named_long_before_it_is_replaced():
    child = lone_child()
    child.tend(0)
    pid = child.status().pid
    os.kill(pid, signal.SIGSTOP)
    try:
        child.tend(5 * SECOND)
        assert child.status().fault is None
        child.tend(20 * SECOND)
        assert "may have hung" in child.status().fault
        assert child.state == "starting"
    finally:
        os.kill(pid, signal.SIGKILL)
        child.retire(0)
        wait_for(lambda: child.tend(0) or child.gone)


def test_the_sockets_are_for_owner_and_group_and_a_second_daemon_is_refused(start_daemon):
    daemon = start_daemon("--sim")
    for suffix in ("", ".control"):
        assert stat.S_IMODE(Path(daemon.endpoint.removeprefix("ipc://") + suffix).stat().st_mode) == 0o660
    second = avheadd("run", "--sim", "--endpoint", daemon.endpoint)
    assert second.returncode == 1 and "already running" in second.stderr
    assert avheadd("status", "--endpoint", daemon.endpoint).stdout.startswith("avheadd")


@pytest.mark.parametrize(
    ("endpoint", "said"),
    [
        ("tcp://0.0.0.0:7700", "avheadd keys"),
        ("tcp://*:7700", "avheadd keys"),
        ("ipc://@hidden", "no permissions"),
        ("ipc:///tmp/" + "x" * 120, "shorter"),
        ("localhost:7700", "tcp://127.0.0.1"),
    ],
)
def test_an_endpoint_that_is_unsafe_or_impossible_is_refused(endpoint, said):
    result = avheadd("run", "--sim", "--endpoint", endpoint, "--for", "1s")
    assert result.returncode == 78 and said in result.stderr


def test_a_file_at_the_endpoint_is_left_alone(short_dir):
    (short_dir / "notes").write_text("mine")
    assert "not a socket" in avheadd("run", "--sim", "--endpoint", f"ipc://{short_dir}/notes").stderr
    assert (short_dir / "notes").read_text() == "mine"


def test_closing_the_terminal_stops_the_head():
    terminal, far_end = os.openpty()
    command = ["setsid", "--ctty", "--wait", BIN / "avheadd", "run", "--sim", "quiet"]
    with subprocess.Popen(command, stdin=far_end, stdout=far_end, stderr=far_end) as daemon:
        os.close(far_end)
        with os.fdopen(terminal, errors="replace") as screen:
            assert any("Ready" in line for line in screen)
        try:
            assert daemon.wait(30) == 0
        finally:
            daemon.kill()


def test_a_simulation_stops_on_time_and_leaves_no_state(short_dir):
    assert avheadd("run", "--sim", "--for", "2s").returncode == 0
    assert not (short_dir / "state").exists() and not (short_dir / "config").exists()


def test_a_reload_restarts_only_what_changed_and_a_bad_config_changes_nothing(start_daemon, tmp_path):
    config = tmp_path / "head.toml"
    config.write_text("")
    daemon = start_daemon("--sim", "--config", config)
    before = pids(daemon)
    config.write_text('[attention]\npolcy = "always"')
    with pytest.raises(RefusedError, match=r"Did you mean attention\.policy"):
        daemon.client.request(Reload())
    os.kill(before["audio"], signal.SIGKILL)  # it must come back on the old config, not the file's
    daemon.wait("status", lambda status: status.workers["audio"].restarts)
    before = pids(daemon)
    config.write_text('[attention]\npolicy = "always"')
    daemon.process.send_signal(signal.SIGHUP)
    daemon.wait("status", lambda status: status.workers["fusion"].pid != before["fusion"])
    assert {name for name, pid in pids(daemon).items() if pid != before[name]} == {"fusion"}
    assert daemon.client.request(Describe())["config"]["attention"]["policy"] == "always"


def test_systemd_hears_of_readiness_health_and_stopping(start_daemon, short_dir):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(short_dir / "notify"))
        systemd.settimeout(60)
        daemon = start_daemon("--sim", wait=False, env={"NOTIFY_SOCKET": str(short_dir / "notify")})
        said = iter(lambda: systemd.recv(4096).decode(), None)
        assert "READY=1" in said
        assert any(line.startswith("WATCHDOG=1\nSTATUS=Running") for line in said)
        daemon.process.terminate()
        assert any(line.startswith("STOPPING=1") for line in said)


def test_the_supervisor_loads_no_device_library():
    """Importing sounddevice before a child starts has broken other robots' microphones."""
    code = (
        "import sys, avheadd.cli.narration, avheadd.daemon.supervisor as s; s.Options(scene='default').load();"
        "print(sys.modules.keys() & {'sounddevice', 'cv2', 'numpy'})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
