import numpy as np
import pytest

from avheadd import Locator
from avheadd.audio.stage import AudioStage
from avheadd.config import Config
from avheadd.config.audio import Audio
from avheadd.config.calibration import Calibration, Microphones
from avheadd.messages.health import Mode
from avheadd.messages.hearing import Pcm, Sound
from avheadd.units import MILLISECOND, SECOND
from tests.audio.sounds import HISS, SPACING, blocks, bursts, delayed, foremost, itd_of, recording, with_hiss

RATE, HOP = 16_000, 128
CONFIG = Config(audio=Audio(mic_spacing=SPACING))


def feed(stage, messages, kind=Sound):
    return [output for message in messages for output in stage.handle(message, message.t) if type(output) is kind]


@pytest.mark.parametrize("size", [HOP, 100, 1000])
def test_sounds_carry_the_capture_time_of_their_window(size):
    sounds = feed(AudioStage(CONFIG), blocks(recording(30), RATE, size))
    heard = [sound for sound in sounds if sound.sources]
    assert 1.5 < heard[0].t / SECOND < 1.52
    assert {round(gap / MILLISECOND, 3) for gap in np.diff([sound.t for sound in heard])} <= {8, 16, 24, 32}
    assert all(0 < sound.arrived - sound.t <= size * SECOND // RATE + 1000 for sound in sounds)
    assert foremost(sounds) == pytest.approx(30, abs=1)


def test_quiet_is_reported_at_once_and_then_sparingly():
    samples = np.concatenate([recording(30, seconds=1), with_hiss(np.zeros((2 * RATE, 2)), seed=1)])
    sounds = feed(AudioStage(CONFIG), blocks(samples, RATE, HOP))
    last_heard = max(i for i, sound in enumerate(sounds) if sound.sources)
    gaps = np.diff([sound.t for sound in sounds[last_heard:]]) / MILLISECOND
    ended = next(s.t for s in Locator(RATE, SPACING).process(samples) if s.t > SECOND and not s.sources)
    assert sounds[last_heard + 1].t == SECOND + ended
    assert len(gaps) > 10
    assert all(50 < gap < 100 for gap in gaps[1:])


def test_a_bearing_that_moves_is_sent_at_once_and_one_that_stays_is_repeated():
    samples = with_hiss(np.concatenate([delayed(bursts(RATE), itd_of(azimuth), RATE) for azimuth in (30, 24, -40)]))
    sent = {s.t - SECOND: s.sources for s in feed(AudioStage(CONFIG), blocks(samples, RATE, HOP))}
    every, known = Locator(RATE, SPACING).process(samples), []
    for sound in every:
        known = sent.get(sound.t, known)
        assert [source.id for source in known] == [source.id for source in sound.sources]
        assert [s.azimuth_deg for s in known] == pytest.approx([s.azimuth_deg for s in sound.sources], abs=0.25)
    assert len(every) / 8 < len(sent) < len(every) / 3


def test_raw_sound_is_passed_on_in_batches_that_span_no_gap():
    samples = recording(30)
    stream = [*blocks(samples[: 7 * HOP], RATE, HOP), *blocks(samples[2000:][: 10 * HOP], RATE, HOP, first=2000)]
    batches = feed(AudioStage(CONFIG), stream, Pcm)
    assert [pcm.first for pcm in batches] == [0, 5 * HOP, 2000, 2000 + 5 * HOP]
    for pcm in batches:
        count = len(pcm.samples) // 8
        assert pcm.samples == samples[pcm.first :][:count].tobytes()
        assert pcm.t == SECOND + (pcm.first + count) * SECOND // RATE


def test_the_splice_at_a_gap_is_no_source():
    hum = with_hiss(0.5 * np.sin(2 * np.pi * 100 * np.arange(3 * RATE) / RATE)[:, None] * [1, 1])
    stream = [*blocks(hum[:RATE], RATE, HOP), *blocks(hum[RATE + 60 :], RATE, HOP, first=RATE + 60)]
    assert not foremost(feed(AudioStage(CONFIG), stream)).size


def test_a_calibration_applies_to_the_bearing():
    askew = Microphones(left=(0, 0.08, 0), right=(0, -0.08, 0), channel_delay_s=100e-6)
    config = Config(audio=CONFIG.audio, calibration=Calibration(microphones=askew))
    samples = with_hiss(delayed(bursts(RATE), itd_of(-20) + 100e-6, RATE))
    assert foremost(feed(AudioStage(config), blocks(samples, RATE, HOP))) == pytest.approx(-20, abs=1)


def test_steady_noise_is_a_source_only_while_calibrating():
    noise = with_hiss(delayed(0.05 * np.random.default_rng(0).normal(size=12 * RATE), itd_of(40), RATE))
    stream, stage = list(blocks(noise, RATE, HOP)), AudioStage(CONFIG)
    assert not foremost(feed(stage, stream[:250])).size
    during = feed(stage, [Mode(t=0, calibrating=True), *stream[250:1250]])
    assert len(foremost(during)) > 980
    assert foremost(during, "itd_s") == pytest.approx(itd_of(40), abs=1e-6)
    assert not foremost(feed(stage, [Mode(t=0), *stream[1250:]])).size


def faint_hiss(samples):
    return HISS / 100 * np.random.default_rng(5).normal(size=len(samples))


BROKEN = {
    "zeros": ("all zeros", lambda x: 0 * x),
    "left zero": ("left microphone is dead", lambda x: x * [0, 1]),
    "right stuck": ("right microphone is dead", lambda x: x * [1, 0] + [0, 0.2]),
    "right unplugged": ("right microphone is dead", lambda x: np.c_[x[:, 0], 0.001 * x[:, 0] + faint_hiss(x)]),
    "copies": ("identical", lambda x: x[:, [0, 0]]),
    "scaled copies": ("identical", lambda x: x[:, [0, 0]] * [1, 0.7]),
    "inverted copies": ("identical", lambda x: x[:, [0, 0]] * [1, -1]),
    "not numbers": ("not numbers", lambda x: x * [1, np.nan]),
}


@pytest.mark.parametrize(("words", "spoil"), BROKEN.values(), ids=BROKEN)
def test_a_broken_channel_is_named_and_gives_no_bearing_until_it_is_mended(words, spoil):
    """After a suspend, some cards keep streaming zeros. Identical channels look like a sure source dead ahead."""
    stage = AudioStage(CONFIG)
    sounds = feed(stage, blocks(spoil(recording(30)).astype(np.float32), RATE, HOP))
    assert len(sounds) >= 20
    assert not foremost(sounds).size
    (fault,) = stage.faults()
    assert words in fault
    mended = feed(stage, blocks(recording(30, seconds=4), RATE, HOP, first=2 * RATE))
    assert stage.faults() == []
    assert foremost(mended) == pytest.approx(30, abs=1)
    assert len(foremost(mended)) > 80


@pytest.mark.parametrize("gain", [6, 100])
def test_clipping_is_named_and_gives_no_wrong_bearing(gain):
    stage = AudioStage(CONFIG)
    sounds = feed(stage, blocks(np.clip(gain * recording(-50), -1, 1), RATE, HOP))
    assert ["clipping" in fault for fault in stage.faults()] == [True]
    assert [source.azimuth_deg for sound in sounds for source in sound.sources] == pytest.approx(
        [-50] * len(foremost(sounds)), abs=2
    )


def test_a_source_dead_ahead_is_no_fault():
    stage = AudioStage(CONFIG)
    sounds = feed(stage, blocks(recording(0), RATE, HOP))
    assert stage.faults() == []
    assert np.median(foremost(sounds)) == pytest.approx(0, abs=0.5)
