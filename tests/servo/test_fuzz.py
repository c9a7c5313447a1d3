"""Line noise, for the firmware and for each parser on the host."""

import random
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from avheadd.errors import DeviceError
from avheadd.servo import protocol
from avheadd.servo.drivers import wire
from avheadd.servo.protocol import REPORT, Decoder, encode
from avheadd.servo.stage import ServoStage
from avheadd.stage import TICK
from tests.rigs.fuzzing import SANITIZING_COMPILER, SCALE, SEED, mangled
from tests.servo.emulators import EMULATORS
from tests.servo.support import config
from tests.support import ROOT


def test_the_firmware_under_sanitizers(tmp_path):
    sources = [ROOT / "firmware" / name for name in ("core.c", "framing.c", "motion.c")]
    fuzzer = Path(__file__).with_name("fuzz_core.c")
    subprocess.run(
        [*SANITIZING_COMPILER, "-I", sources[0].parent, fuzzer, *sources, "-o", tmp_path / "fuzz"], check=True
    )
    rounds = 100_000 * SCALE
    result = subprocess.run([tmp_path / "fuzz", str(SEED), str(rounds)], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert int(result.stdout) > rounds / 10, "the fuzzer hardly got past the handshake"


def test_the_hosts_decoder_loses_no_sound_frame_and_invents_next_to_none():
    dice, decoder, invented, rounds = random.Random(SEED), Decoder(), 0, 10_000 * SCALE
    for _ in range(rounds):
        fields = dice.randrange(256), dice.randrange(256), dice.randrange(2**16), dice.randrange(2**16)
        frame = encode(REPORT, *fields)
        received = decoder.feed(mangled(frame, dice)) + decoder.feed(frame)
        assert received[-1] == (REPORT, fields)
        invented += any(message != (REPORT, fields) for message in received)
        assert len(decoder._unfinished) <= protocol.LONGEST_FRAME
    assert invented <= rounds / 2**16


class NoisyPort:
    name = "noisy"

    def __init__(self, emulator, dice):
        self._emulator, self._dice, self._replies = emulator, dice, b""

    def write(self, data):
        reply = self._emulator.feed(data)
        self._replies += mangled(reply, self._dice) if self._dice.random() < 0.2 else reply

    def read(self, wait_s=0):
        replies, self._replies = self._replies, b""
        return replies


@pytest.mark.parametrize("driver", EMULATORS)
def test_garbled_replies_never_crash_a_driver_or_move_the_head(driver, monkeypatch):
    monkeypatch.setattr(wire, "REPLY_WITHIN_S", 0)
    emulator, dice, poses = EMULATORS[driver]((30, -10)), random.Random(SEED), 0
    for _ in range(100 * SCALE):
        stage = ServoStage(config(driver=driver), NoisyPort(emulator, dice), (30, -10))
        with suppress(DeviceError):
            for tick in range(30):
                poses += len(stage.tick(tick * TICK))
                emulator.advance(1)
                assert emulator.angles == pytest.approx((30, -10), abs=0.1)
    assert poses > 1000 * SCALE
