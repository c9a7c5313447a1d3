"""The sensor on real PortAudio, and on a stand-in for cards that this machine doesn't have."""

import signal
import sys
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

from avheadd.audio.microphones import Microphones
from avheadd.config.audio import Audio
from avheadd.errors import DeviceError
from avheadd.messages.health import Mode
from tests.audio.sounds import SPACING, recording


class PortAudioError(Exception):
    pass


class FussyCard:
    """Six channels or none, at 16 kHz alone. Each sample's value is its channel."""

    samplerate, channels, read_available = 16_000.0, 6, 0

    def __init__(self):
        self.overflow, self.failure, self.gain = False, None, 1

    def check(self, samplerate, channels, **_):
        if (samplerate, channels) != (self.samplerate, self.channels):
            raise PortAudioError("Invalid sample rate")

    def read(self, frames):
        if self.failure:
            raise self.failure
        overflowed, self.overflow = self.overflow, False
        return np.tile(self.gain * np.arange(6, dtype=np.float32), frames).data, overflowed

    def start(self):
        pass


@pytest.fixture
def card(monkeypatch):
    card, info = FussyCard(), {"index": 0, "name": "Array", "max_input_channels": 6, "default_samplerate": 44_100.0}
    module = SimpleNamespace(
        PortAudioError=PortAudioError,
        query_devices=lambda *which: info if which else [info],
        check_input_settings=card.check,
        RawInputStream=lambda **_: card,
    )
    monkeypatch.setitem(sys.modules, "sounddevice", module)
    return card


def reads(microphones, count):
    return [microphones.read(Mode(t=0)) for _ in range(count)]


def test_a_card_is_used_at_the_rate_and_width_that_it_offers(card):
    pcm = reads(Microphones(Audio(mic_spacing=SPACING, channels=(3, 1))), 2)[-1]
    assert pcm.rate == 16_000
    assert np.frombuffer(pcm.samples, np.float32).tolist() == [3, 1] * 128


def test_an_overflow_drops_its_block_and_shows_as_a_jump(card):
    microphones = Microphones(Audio(mic_spacing=SPACING))
    before = reads(microphones, 3)[-1]
    card.overflow = True
    dropped, after = reads(microphones, 2)
    assert dropped is None
    assert after.first > before.first + 128
    assert after.t > before.t
    assert microphones.details()["overflows"] == 1


def test_zeros_are_dropped_only_while_the_card_warms_up(card):
    card.gain = 0
    muted = reads(Microphones(Audio(mic_spacing=SPACING)), 100)
    assert not any(muted[:30])
    assert all(muted[70:])
    microphones = Microphones(Audio(mic_spacing=SPACING))
    reads(microphones, 5)
    card.gain = 1
    assert all(reads(microphones, 1))
    card.gain = 0
    assert all(reads(microphones, 5))


def test_a_failed_read_names_the_card(card):
    microphones = Microphones(Audio(mic_spacing=SPACING))
    card.failure = PortAudioError("Unanticipated host error")
    with pytest.raises(DeviceError, match='"Array" stopped recording'):
        reads(microphones, 1)


def test_a_card_that_accepts_no_setting_may_be_in_use(card):
    card.samplerate = 1
    with pytest.raises(DeviceError, match="in use"):
        Microphones(Audio(mic_spacing=SPACING))


def test_a_channel_that_the_card_lacks_is_named(card):
    with pytest.raises(DeviceError, match=r"6 input channel.*\[0, 6\]"):
        Microphones(Audio(mic_spacing=SPACING, channels=(0, 6)))


def test_a_missing_library_names_its_package(monkeypatch):
    monkeypatch.setitem(sys.modules, "sounddevice", None)
    with pytest.raises(DeviceError, match="libportaudio2"):
        Microphones(Audio(mic_spacing=SPACING))


@pytest.fixture
def start_listening(pulse, start_daemon, tmp_path):
    def start(settings):
        config = tmp_path / "head.toml"
        config.write_text(f"[classify]\nenabled = false\n[audio]\nmic_spacing = {SPACING}\n{settings}\n")
        return start_daemon("--config", config, wait=False)

    return start


def audio_fault(words):
    return lambda status: words in (status.workers["audio"].fault or "")


@pytest.mark.realtime
def test_the_daemon_hears_through_portaudio_and_outlives_a_frozen_server(pulse, start_listening, tmp_path):
    soundfile.write(tmp_path / "left.wav", recording(35, 48_000, seconds=30), 48_000)
    daemon = start_listening('device = "mic"\nchannels = [1, 0]\nrate = 44100')

    def hears_it(sound):
        return sound.sources and abs(sound.sources[0].azimuth_deg + 35) < 1

    status = daemon.wait("status", audio_fault("all zeros"))
    assert status.workers["audio"].details["rate"] == 44_100
    with pulse.playing(tmp_path / "left.wav"):
        before = daemon.wait("sound", hears_it)
        pulse.send_signal(signal.SIGSTOP)
        daemon.wait("status", lambda now: now.workers["audio"].restarts > status.workers["audio"].restarts)
        pulse.send_signal(signal.SIGCONT)
        assert daemon.wait("sound", lambda sound: sound.run != before.run and hears_it(sound)).t > before.t


@pytest.mark.realtime
def test_an_unknown_device_lists_the_inputs(start_listening):
    fault = start_listening('device = "nonesuch"').wait("status", audio_fault("nonesuch")).workers["audio"].fault
    assert '"mic"' in fault
    assert "in use" in fault
