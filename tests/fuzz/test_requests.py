"""Requests that are nearly right, as a client in another language might send them, to a real daemon."""

import math
import random

import msgpack
import pytest
import zmq

from avheadd.messages.requests import Memory
from tests.rigs.fuzzing import SCALE, SEED, mangled

pytestmark = pytest.mark.realtime

NUMBERS = 0, 1, -1, 360, -360, 2**31, 2**63 - 1, 2**64 - 1, -(2**63), 5e-324, 1e308, math.nan, math.inf
ODD_VALUES = *NUMBERS, None, True, "", "x" * 64, "../\0\n", "é" * 65, b"", b"\xff", [], [[1]], {}, {"": None}, {1: 2}


def sound_requests(t, memory):
    scores = {"t": t, "t_start": t - 10**9, "scores": {"bell": 0.9}, "source": 1, "classifier": "mine", "seq": 0}
    return [
        {"do": "describe"},
        {"do": "inspect"},
        {"do": "retrace"},
        {"do": "look", "pan_deg": 30, "tilt_deg": 5, "hold_s": 0.1},
        {"do": "heading", "heading_deg": 10},
        {"do": "memory", "action": "restore", "state": memory},
        {"do": "teach", "label": "bell", "examples": bytes(512), "forget": False},
        *({"do": "lease", "kind": kind, "for_s": 0.01} for kind in ("control", "pause", "trace")),
        *({"do": "score", "scores": scores | {"modality": modality}} for modality in ("audio", "visual")),
    ]


def altered(value, dice):
    """With one field odd, missing or under another name."""
    if isinstance(value, bytes):
        return mangled(value, dice)
    if not isinstance(value, dict):
        return dice.choice(NUMBERS if dice.random() < 0.5 else ODD_VALUES)
    key = dice.choice([*value, *(key for key in value if isinstance(value[key], dict | bytes) for _ in range(4))])
    others = {name: item for name, item in value.items() if name != key}
    renamed = others | {dice.choice(["", "x" * 64, "\0\n", 7]): value[key]}
    return dice.choice([others, renamed, *[value | {key: altered(value[key], dice)}] * 6])


def test_every_request_is_answered_and_no_worker_suffers(start_daemon):
    daemon, dice = start_daemon("--sim"), random.Random(SEED)
    memory, rounds, refused, malformed = daemon.client.request(Memory("save"))["state"], 1000 * SCALE, 0, 0
    with zmq.Context() as context, context.socket(zmq.DEALER) as dealer:
        dealer.rcvtimeo, dealer.linger = 30_000, 0
        dealer.connect(daemon.endpoint + ".control")
        for ticket in range(rounds):
            request = dice.choice(sound_requests(daemon.client.latest("sound").t, memory))
            payload = msgpack.packb(altered({"t": 0, "ticket": ticket, "request": request}, dice))
            dealer.send_multipart([b"command", mangled(payload, dice) if dice.random() < 0.2 else payload])
            while (answer := dealer.recv_multipart())[0] != b"reply":
                pass  # leased media
            error = msgpack.unpackb(answer[1])["error"] or ""
            assert "avheadd status" not in error, f"{error} {payload[:300]}\n{daemon.log}"
            refused, malformed = refused + bool(error), malformed + error.startswith("Malformed")
    assert rounds / 10 < malformed <= refused < rounds * 0.9
    status = daemon.wait("status", lambda status: status.dropped == malformed)
    assert not any(worker.restarts for worker in status.workers.values())
