"""Keys and permissions, between two network namespaces joined by a cable of their own."""

import json
import os
import subprocess
import sys

import pytest

from tests.support import BIN, avheadd

ROBOT, LAPTOP = "10.77.0.1", "10.77.0.2"
ENDPOINT = f"tcp://{ROBOT}:7700"

TRY_EVERYTHING = """
import json, sys
from avheadd import Client
from avheadd.errors import RefusedError

def allowed(attempt):
    try:
        return attempt() or True
    except RefusedError:
        return False

def media():
    with client.lease("pcm"):
        assert client.latest("pcm").samples

with Client(sys.argv[1], key=sys.argv[2], timeout=60) as client:
    t = client.latest("sound").t
    attempts = {"control": lambda: client.look_at(10), "media": media,
                "score": lambda: client.send_scores("audio", {"bell": 1}, t, t)}
    print(json.dumps([name for name, attempt in attempts.items() if allowed(attempt)]))
"""

HANDSHAKE = """
import sys, zmq
from zmq.utils.monitor import recv_monitor_message
from avheadd.bus.keys import ClientKey, read_key
from pathlib import Path

for kind, port in ((zmq.SUB, 7700), (zmq.DEALER, 7701)):
    socket = zmq.Context.instance().socket(kind)
    if sys.argv[2:]:
        read_key(Path(sys.argv[2]), ClientKey).secure(socket)
    events = socket.get_monitor_socket(zmq.EVENT_HANDSHAKE_SUCCEEDED | zmq.EVENT_DISCONNECTED)
    socket.connect(f"tcp://{sys.argv[1]}:{port}")
    print(recv_monitor_message(events)["event"] == zmq.EVENT_HANDSHAKE_SUCCEEDED)
"""


@pytest.fixture
def hosts():
    """The command prefixes that run a program on the robot and on the laptop."""
    if os.geteuid():
        pytest.skip("making network namespaces needs root")
    robot, laptop = names = [f"avheadd-{role}-{os.getpid()}" for role in ("robot", "laptop")]
    steps = [f"netns add {name}" for name in names]
    steps.append(f"link add cable netns {robot} type veth peer name cable netns {laptop}")
    for name, address in zip(names, (ROBOT, LAPTOP), strict=True):
        steps += [f"-n {name} address add {address}/30 dev cable", f"-n {name} link set cable up"]
    try:
        for step in steps:
            subprocess.run(["ip", *step.split()], check=True)
        yield [("ip", "netns", "exec", name) for name in names]
    finally:
        for name in names:
            subprocess.run(["ip", "netns", "delete", name])


@pytest.fixture
def config(tmp_path):
    (tmp_path / "head.toml").write_text("[remote]\n")
    return tmp_path / "head.toml"


def keys(config, *arguments):
    return avheadd("keys", *arguments, "--config", config, cwd=config.parent)


@pytest.mark.realtime
def test_each_key_opens_only_what_it_was_made_for(hosts, config, start_daemon):
    robot, laptop = hosts

    def on_laptop(*command):
        return subprocess.check_output([*laptop, *command], cwd=config.parent, text=True, timeout=120)

    keys(config, "reader")
    daemon = start_daemon("--sim", "quiet", "--config", config, prefix=robot)
    for permission in ("control", "media", "score"):
        keys(config, permission, "--allow", permission)
        assert json.loads(on_laptop(sys.executable, "-c", TRY_EVERYTHING, ENDPOINT, f"{permission}.key")) == [
            permission
        ]
    assert json.loads(on_laptop(sys.executable, "-c", TRY_EVERYTHING, ENDPOINT, "reader.key")) == []
    assert "pan_deg" in on_laptop(BIN / "avheadd", "echo", "pose", "-n1", "--endpoint", ENDPOINT, "--key", "reader.key")

    keys(config, "control", "--revoke")
    assert on_laptop(sys.executable, "-c", HANDSHAKE, ROBOT, "reader.key").split() == ["True", "True"]
    assert on_laptop(sys.executable, "-c", HANDSHAKE, ROBOT, "control.key").split() == ["False", "False"]
    assert on_laptop(sys.executable, "-c", HANDSHAKE, ROBOT).split() == ["False", "False"]
    assert daemon.client.look_at(5) == (5, 0)  # the local socket needs no key
    assert daemon.stop() == 0


def test_remote_access_without_keys_is_refused_at_start(config):
    result = avheadd("run", "--sim", "--config", config, "--for", "1s")
    assert result.returncode == 78 and "avheadd keys" in result.stderr


def test_a_key_is_secret_and_never_replaced(config):
    assert keys(config, "laptop", "--allow", "media, score").returncode == 0
    key = config.parent / "laptop.key"
    secret = key.read_text()
    assert key.stat().st_mode & 0o077 == 0
    assert (config.parent / "keys" / "daemon.secret").stat().st_mode & 0o007 == 0
    assert "--revoke" in keys(config, "laptop").stderr
    assert "exists" in keys(config, "other", "--output", key).stderr
    assert "can't name a key" in keys(config, "../escape").stderr
    assert key.read_text() == secret
    assert json.loads(keys(config, "--json").stdout) == {"laptop": ["read", "media", "score"]}
