import contextlib
import logging

import msgpack
import pytest
from hypothesis import given
from hypothesis import strategies as st

from avheadd.bus.latency import Histogram
from avheadd.daemon.journal import BURST_LINES, FloodGate
from avheadd.files import write_atomically
from avheadd.messages.hearing import Sound, Source
from avheadd.messages.requests import Command, Look
from avheadd.messages.topics import BY_NAME, MalformedError, decode, encode

SOUND = Sound(t=86_400_012_300_000, sources=[Source(id=1, itd_s=2e-4, azimuth_deg=25.0, confidence=0.9)])


def test_plain_msgpack_reads_a_message_as_the_client_does():
    plain = msgpack.unpackb(encode(SOUND))
    assert (plain["t"], plain["seq"]) == (SOUND.t, 0)
    assert plain["sources"][0]["itd_s"] == SOUND["sources"][0]["itd_s"] == 2e-4


def test_no_topic_is_a_prefix_of_another():
    """ZeroMQ subscribes by prefix."""
    assert [(a, b) for a in BY_NAME for b in BY_NAME if a != b and b.startswith(a)] == []


@given(st.data())
def test_damaged_bytes_are_a_message_or_one_kind_of_error(data):
    for message in (SOUND, Command(request=Look(1, 2))):
        payload = bytearray(encode(message))
        start = data.draw(st.integers(0, len(payload)))
        payload[start : start + data.draw(st.integers(0, 4))] = data.draw(st.binary(max_size=6))
        with contextlib.suppress(MalformedError):
            assert type(decode(message.topic_name.encode(), bytes(payload))) is type(message)


@pytest.mark.parametrize("pan_deg", [float("nan"), float("inf"), 1e9, "left"])
def test_a_look_that_is_no_angle_is_malformed(pan_deg):
    with pytest.raises(MalformedError, match="pan_deg"):
        decode(b"command", encode(Command(request=Look(pan_deg, 0))))


def test_percentiles_are_within_a_bin():
    histogram = Histogram()
    for microseconds in range(1, 1001):
        histogram.add(1000 * microseconds)
    summary = histogram.summary()
    assert (summary.count, summary.max_us) == (1000, 1000)
    assert 500 <= summary.p50_us <= 545 and 990 <= summary.p99_us <= 1000


def test_the_log_holds_back_repeats_and_floods():
    def passed(texts, name):
        return sum(gate.filter(logging.LogRecord(name, logging.WARNING, "", 0, text, (), None)) for text in texts)

    gate = FloodGate()
    assert passed(["ALSA error"] * 5000, "audio") == 1
    assert BURST_LINES - 2 <= passed([f"error {n}" for n in range(5000)], "audio") <= BURST_LINES + 2
    assert passed(["a fault"], "video") == 1


def test_an_atomic_write_keeps_the_link_and_the_mode(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.write_text("old")
    real.chmod(0o604)
    link.symlink_to(real)
    write_atomically(link, b"new")
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (True, "new", 0o604)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["link", "real"]
