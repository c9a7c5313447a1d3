"""The whole loop on real parts: a live recording, PortAudio, the daemon, a plain subscriber and the firmware."""

import csv
import statistics

import msgpack
import pytest
import soundfile
import zmq

from tests.servo.chip import PAN
from tests.support import DATA, needs_data

pytestmark = [pytest.mark.realtime, needs_data]

RECORDING = "150cm/a180e19_3_1b845200.wav"
CENTRE_US = 1500
CLEAR_TURN_US = 150  # 13 degrees, of the 20 that a head with unknown travel may turn
ENOUGH_BEARINGS = 40
MOST_PLAYINGS = 10

CONFIG = """
[audio]
device = "mic"
channels = {channels}
mic_spacing = {spacing}

[servo]
driver = "avhead"
port = "{port}"

[daemon]
frozen_after = 30
"""


@pytest.fixture
def talker(tmp_path):
    """A stereo file of two opposite microphones of the array, their spacing, and the talker's true bearing."""
    with (DATA / "live" / "truth.csv").open() as table:
        truth = next(row for row in csv.DictReader(table) if row["file"] == RECORDING)
    samples, rate = soundfile.read(DATA / "live" / RECORDING, dtype="int16")
    soundfile.write(tmp_path / "pair.wav", samples[:, [int(truth["left_ch"]), int(truth["right_ch"])]], rate)
    return tmp_path / "pair.wav", float(truth["spacing_m"]), float(truth["azimuth_deg_left_positive"])


@pytest.fixture
def subscriber():
    with zmq.Context() as context, context.socket(zmq.SUB) as socket:
        socket.rcvtimeo, socket.linger = 60_000, 0
        socket.subscribe(b"sound")
        yield socket


def next_sources(subscriber):
    topic, payload = subscriber.recv_multipart()
    assert topic == b"sound"
    return msgpack.unpackb(payload)["sources"]


@pytest.mark.parametrize(("channels", "side"), [([0, 1], 1), ([1, 0], -1)], ids=["as wired", "swapped"])
def test_the_head_turns_to_a_recorded_talker(pulse, chip, start_daemon, subscriber, talker, tmp_path, channels, side):
    recording, spacing, azimuth_deg = talker
    config = tmp_path / "head.toml"
    config.write_text(CONFIG.format(channels=channels, spacing=spacing, port=chip.port))
    daemon = start_daemon("--config", config)
    subscriber.connect(daemon.endpoint)
    assert next_sources(subscriber) == []

    def turns_us():
        """Of each pulse so far, toward the talker."""
        return [side * (width_us - CENTRE_US) for _, width_us in chip.pulses[PAN]]

    bearings = []
    for _ in range(MOST_PLAYINGS):  # more than one only if a busy machine loses sound
        with pulse.playing(recording) as player:
            while player.poll() is None:
                bearings += [source["azimuth_deg"] for source in next_sources(subscriber)[:1]]
        if len(bearings) >= ENOUGH_BEARINGS and max(turns_us(), default=0) > CLEAR_TURN_US:
            break

    assert len(bearings) >= ENOUGH_BEARINGS, daemon.log
    assert statistics.median(bearings) == pytest.approx(side * azimuth_deg, abs=5)
    assert max(turns_us()) > CLEAR_TURN_US
    assert min(turns_us()) > -CLEAR_TURN_US / 3, "it also turned away from the talker"
