"""The client, the control endpoint and the commands built on them, against a simulated daemon."""

import asyncio
import json
import random
import subprocess
import sys

import msgpack
import pytest
import zmq

from avheadd import Client
from avheadd.bus.endpoints import MAX_REQUEST_BYTES
from avheadd.client.subscription import MAX_BACKLOG_BYTES, Subscription
from avheadd.daemon.gateway import DISCONNECT_BYTES
from avheadd.errors import AvheaddError, NoDaemonError, RefusedError
from avheadd.messages.motion import Pose
from tests.support import avheadd

pytestmark = pytest.mark.realtime


@pytest.fixture
def daemon(start_daemon):
    return start_daemon("--sim", "quiet")


def test_a_controlling_client_points_the_head_and_keeps_others_off(daemon):
    with Client(daemon.endpoint) as other, daemon.client.controlling():
        assert daemon.client.look_at(30, -10) == (30, -10)
        daemon.wait("truth", lambda truth: abs(truth.pan_deg - 30) < 1 and abs(truth.tilt_deg + 10) < 1)
        for attempt in (lambda: other.look_at(0), other.take_control):
            with pytest.raises(RefusedError, match="Another client"):
                attempt()
        assert daemon.client.look_at(300)[0] < 180
    daemon.wait("mode", lambda mode: not mode.controlled)


def test_control_returns_to_the_head_when_its_holder_dies(daemon):
    code = f"import avheadd; client = avheadd.Client({daemon.endpoint!r}); client.take_control(); input()"
    with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE) as holder:
        daemon.wait("mode", lambda mode: mode.controlled)
        holder.kill()
    daemon.wait("mode", lambda mode: not mode.controlled)


def test_raw_media_flows_only_to_its_holder_and_only_under_the_lease(daemon):
    with Client(daemon.endpoint) as other:
        overheard, media = other.messages("pcm", "frames"), daemon.client.messages("pcm", "frames")
        with daemon.client.lease("pcm"), daemon.client.lease("frames"):
            assert daemon.client.latest("pcm").rate == 48_000
            left = daemon.client.latest("frames").left
            assert len(left.pixels) == 2 * left.width * left.height
        while media.get():
            pass
        daemon.wait("status")
        daemon.wait("status")
        assert media.get() is None and overheard.get() is None


def test_a_client_and_its_lease_survive_a_restart(start_daemon):
    first = start_daemon("--sim", "quiet")
    with Client(first.endpoint, timeout=60) as client, client.paused():
        run = client.latest(Pose).run
        first.stop()
        second = start_daemon("--sim", "quiet", endpoint=first.endpoint)
        assert any(pose.run != run for pose in client.messages(Pose))
        second.wait("mode", lambda mode: mode.paused)


def test_asyncio(daemon):
    async def main():
        async with Client(daemon.endpoint, timeout=60) as client:
            await asyncio.to_thread(client.look_at, -20, hold_s=60)
            async for message in client:
                if message.topic_name == "pose" and message.pan_deg < -19:
                    break
        return message

    assert asyncio.run(main()).pan_deg == pytest.approx(-20, abs=1)


def test_without_a_daemon_every_wait_ends_with_the_next_step(short_dir):
    with Client(f"ipc://{short_dir}/none", timeout=0.2) as client:
        for attempt in (lambda: client.latest("pose"), lambda: client.look_at(0), lambda: next(iter(client))):
            with pytest.raises(NoDaemonError, match="avheadd run --sim"):
                attempt()
        with pytest.raises(AvheaddError, match="The topics are"):
            client.messages("sounds")
    for command in (["status"], ["echo", "pose"], ["look", "--pan", "5"], ["reload"]):
        result = avheadd(*command)
        assert result.returncode == 1 and "No daemon" in result.stderr


def test_a_reader_that_falls_behind_loses_the_oldest():
    subscription = Subscription(["pose"], lambda: True)
    for t in range(100):
        subscription.put(Pose(t=t, pan_deg=0, tilt_deg=0), MAX_BACKLOG_BYTES // 10)
    assert (subscription.dropped, subscription.get().t) == (91, 91)


def test_malformed_and_oversized_requests_are_refused_and_counted(daemon):
    look = msgpack.packb({"ticket": 7, "request": {"do": "look", "pan_deg": float("nan"), "tilt_deg": 0}})
    noise = random.Random(0)
    bad = [[b"command", look], [b"command", bytes(MAX_REQUEST_BYTES + 1)], [b""], [b"a", b"b", b"c"]]
    bad += [[b"command", b"\x91" * 100_000], *([b"command", noise.randbytes(40)] for _ in range(100))]
    with zmq.Context() as context, context.socket(zmq.DEALER) as dealer:
        dealer.rcvtimeo = 30_000
        dealer.connect(daemon.endpoint + ".control")
        replies = []
        for frames in bad:
            dealer.send_multipart(frames)
            replies.append(msgpack.unpackb(dealer.recv_multipart()[1]))
    assert all("Malformed" in reply["error"] for reply in replies)
    assert replies[0]["ticket"] == 7 and "pan_deg" in replies[0]["error"]
    status = daemon.wait("status", lambda status: status.dropped == len(bad))
    assert not any(worker.restarts for worker in status.workers.values())


def test_a_request_too_large_to_read_ends_only_its_own_connection(daemon):
    with zmq.Context() as context, context.socket(zmq.DEALER) as dealer:
        dealer.linger = 0
        with dealer.get_monitor_socket(zmq.EVENT_DISCONNECTED) as hang_ups:
            dealer.connect(daemon.endpoint + ".control")
            dealer.send_multipart([b"command", bytes(DISCONNECT_BYTES + 1)], copy=False)
            assert hang_ups.poll(30_000)
            dealer.disable_monitor()
    assert daemon.client.look_at(5) == (5, 0)


def test_outside_scores_are_published_if_they_are_in_the_daemons_time(daemon):
    scores, t = daemon.client.messages("scores"), daemon.client.latest("sound").t
    with pytest.raises(RefusedError, match="daemon's time"):
        daemon.client.send_scores("audio", {"bell": 0.9}, t, 1_800_000_000 * 10**9)
    while not (heard := scores.get(0.1)):
        daemon.client.send_scores("audio", {"bell": 0.9}, t - 1000, t, classifier="mine")
    assert (heard.scores, heard.classifier) == ({"bell": 0.9}, "mine")


def test_status_echo_and_look(daemon):
    def command(*arguments):
        result = avheadd(*arguments, "--endpoint", daemon.endpoint)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    assert "fusion    running" in command("status", "--histogram")
    assert json.loads(command("status", "--json"))["source"] == "simulator"
    assert command("look", "--pan", "-25", "--tilt", "10", "--hold", "1m").startswith("pan -2")
    poses = [json.loads(line) for line in command("echo", "pose", "--json", "--count", "3").splitlines()]
    assert [pose["pan_deg"] for pose in poses] == pytest.approx([-25] * 3, abs=1)
    assert " pose pan_deg=-2" in command("echo", "pose", "-n", "1")
    assert json.loads(command("look", "--pan", "179", "--json"))["limited"]


def test_on_a_tcp_port_without_keys_control_stays_on_a_socket_with_permissions(start_daemon, unused_port):
    daemon = start_daemon("--sim", "quiet", endpoint=f"tcp://127.0.0.1:{unused_port}")
    assert daemon.client.look_at(5) == (5, 0)
    listening = subprocess.check_output(["ss", "-Hltnp"], text=True).splitlines()
    assert [line.split()[3] for line in listening if f"pid={daemon.process.pid}," in line] == [
        f"127.0.0.1:{unused_port}"
    ]
