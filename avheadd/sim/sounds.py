"""Built-in sounds and sound files, as endless series of bursts that have an rms of 1."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import repeat

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from avheadd.errors import ConfigError
from avheadd.geometry.axes import Array
from avheadd.sim.scene import Kind, SoundName

Samples = NDArray[np.float32]
Bursts = Iterator[tuple[Array, float]]  # each with the seconds from its end to the next one's start

MAX_FILE_S = 300
VOWELS_HZ = ((730, 1090, 2440), (270, 2290, 3010), (300, 870, 2240), (530, 1840, 2480), (570, 840, 2410))


def _times(seconds: float, rate: int) -> Array:
    """Rounded to a length that transforms quickly."""
    return np.arange(-(-round(seconds * rate) // 256) * 256) / rate


def _unit(signal: Array) -> Array:
    return np.asarray(signal / (np.sqrt(np.mean(signal**2)) or 1))


def _shaped(signal: Array, rate: int, gain: Callable[[Array], Array]) -> Array:
    hz = np.asarray(np.fft.rfftfreq(len(signal), 1 / rate), dtype=float)
    return _unit(np.fft.irfft(np.fft.rfft(signal) * gain(hz), len(signal)))


def _peak(hz: Array, centre: float, width: float) -> Array:
    return np.asarray(1 / np.hypot(1, (hz - centre) / width))


def _faded(signal: Array, rate: int, rise_s: float, fall_s: float) -> Array:
    t = np.arange(len(signal)) / rate
    return _unit(signal * np.minimum(1, np.minimum(t / rise_s, t[::-1] / fall_s)))


def _voiced(rng: Generator, rate: int, pitch_hz: Array, formants_hz: Array, breath: float) -> Array:
    """Glottal pulses and breath, through a throat's resonances."""
    pulses = np.diff(np.floor(np.cumsum(pitch_hz) / rate), prepend=-1.0)
    excitation = _unit(pulses) + breath * rng.standard_normal(len(pulses))

    def throat(hz: Array) -> Array:
        peaks = sum(_peak(hz, centre, 50 + 0.03 * centre) for centre in formants_hz)
        return np.asarray(peaks * _peak(hz, 0, 1200) * hz / (hz + 100))

    return _shaped(excitation, rate, throat)


def _hiss(rng: Generator, rate: int, seconds: float, centre_hz: float, width_hz: float) -> Array:
    noise = rng.standard_normal(len(_times(seconds, rate)))
    return _shaped(noise, rate, lambda hz: _peak(hz, centre_hz, width_hz) ** 2)


def _struck(rng: Generator, rate: int, modes_hz: Array, ring_s: float) -> Array:
    """A click, and the modes that it sets ringing."""
    t = _times(5 * ring_s, rate)
    ringing = sum(np.sin(2 * np.pi * hz * t) for hz in modes_hz if hz < rate / 2) * np.exp(-t / ring_s)
    return _unit(ringing + 2 * rng.standard_normal(len(t)) * np.exp(-t / 0.003))


def _speech(rng: Generator, rate: int) -> Bursts:
    voice_hz, throat = rng.uniform(95, 230), rng.uniform(0.95, 1.18)
    while True:
        syllables = int(rng.integers(5, 12))
        for index in range(syllables):
            if rng.random() < 0.45:
                consonant = _hiss(rng, rate, rng.uniform(0.03, 0.09), rng.uniform(2500, 6000), 1800)
                yield 0.3 * _faded(consonant, rate, 0.004, 0.02), 0.0
            t = _times(rng.uniform(0.09, 0.22), rate)
            pitch = voice_hz * (rng.uniform(1, 1.2) - 0.25 * index / syllables + rng.uniform(-0.7, 0.5) * t)
            vowel = _voiced(rng, rate, pitch, throat * np.append(rng.choice(VOWELS_HZ), 3500), breath=0.12)
            pause = rng.uniform(0.25, 0.5) if index == syllables - 1 else rng.uniform(0.01, 0.07)
            yield rng.uniform(0.6, 1.3) * _faded(vowel, rate, 0.012, 0.05), pause


def _bark(rng: Generator, rate: int) -> Bursts:
    voice_hz = rng.uniform(380, 560)
    while True:
        t = _times(rng.uniform(0.13, 0.2), rate)
        pitch = voice_hz * (0.7 + 0.4 * np.sin(np.pi * t / t[-1]))
        woof = _voiced(rng, rate, pitch, np.array([600, 1300, 2600]) * rng.uniform(0.9, 1.1), breath=0.6)
        yield _faded(woof, rate, 0.006, 0.1), rng.choice([0.12, 0.2, 0.55])


def _alarm(rng: Generator, rate: int) -> Bursts:
    t, pitch = _times(0.11, rate), rng.uniform(850, 1000)
    tones = [np.sin(2 * np.pi * pitch * n * t) / n for n in range(1, 10) if pitch * n < 0.45 * rate]
    beep = _faded(np.sum(tones, axis=0), rate, 0.001, 0.004)
    while True:
        yield from ((beep, pause) for pause in (0.07, 0.07, 0.07, 0.35))


def _clap(rng: Generator, rate: int) -> Bursts:
    while True:
        noise = _hiss(rng, rate, 0.06, rng.uniform(1200, 2000), 2000)
        yield _unit(noise * np.exp(-np.arange(len(noise)) / (0.008 * rate))), rng.uniform(0.22, 0.36)


def _knock(rng: Generator, rate: int) -> Bursts:
    modes = np.array([140, 260, 410, 690]) * rng.uniform(0.85, 1.15)
    while True:
        yield from ((_struck(rng, rate, modes, 0.018), pause) for pause in (0.09, 0.09, rng.uniform(0.35, 0.55)))


def _whistle(rng: Generator, rate: int) -> Bursts:
    while True:
        t = _times(rng.uniform(0.2, 0.45), rate)
        pitch = np.linspace(rng.uniform(1200, 2600), rng.uniform(1200, 2600), len(t))
        tone = np.sin(2 * np.pi * np.cumsum(pitch) / rate) + 0.05 * rng.standard_normal(len(t))
        yield _faded(tone, rate, 0.015, 0.04), rng.uniform(0.05, 0.25)


def _white(rng: Generator, rate: int) -> Bursts:
    while True:
        yield rng.standard_normal(rate // 4), 0.0


def fan_loop(rng: Generator, rate: int, seconds: float) -> Array:
    """Rushing air and the blades' hum. Its end joins its start."""
    noise = rng.standard_normal(len(_times(seconds, rate)))
    return _shaped(noise, rate, lambda hz: _peak(hz, 150, 400) + 4 * _peak(hz, 290, 2) + 2 * _peak(hz, 580, 2))


def motor_loop(rng: Generator, rate: int, seconds: float) -> Array:
    """The rattle and whine of a hobby servo's gears."""
    noise = rng.standard_normal(len(_times(seconds, rate)))
    return _shaped(noise, rate, lambda hz: _peak(hz, 2500, 2500) + sum(8 * _peak(hz, 740 * n, 8) for n in (1, 2, 4)))


def _fan(rng: Generator, rate: int) -> Bursts:
    return repeat((fan_loop(rng, rate, 3.0), 0.0))


def _clatter(rng: Generator, rate: int) -> Bursts:
    while True:
        dish = _struck(rng, rate, rng.uniform(900, 7000, size=4), rng.uniform(0.008, 0.03))
        yield rng.uniform(0.3, 1.5) * dish, rng.exponential(0.15)


SYNTHESISERS: dict[SoundName, Callable[[Generator, int], Bursts]] = {
    "speech": _speech,
    "bark": _bark,
    "alarm": _alarm,
    "clap": _clap,
    "knock": _knock,
    "whistle": _whistle,
    "white": _white,
    "fan": _fan,
    "clatter": _clatter,
}


@cache
def read_sound(path: str, rate: int) -> Array:
    """The first channel at `rate`, scaled so that its louder stretches have an rms of 1."""
    import soundfile

    try:
        with soundfile.SoundFile(path) as file:
            if not 0.05 <= file.frames / file.samplerate <= MAX_FILE_S:
                raise ConfigError(f"{path} must last from 0.05 to {MAX_FILE_S} s. Trim it, or choose another.")
            signal, native = file.read(always_2d=True)[:, 0], file.samplerate
    except soundfile.SoundFileError as error:
        raise ConfigError(f"Can't read {path} as sound: {error} Use a WAV, FLAC or Ogg file.") from None
    if not np.isfinite(signal).all():
        raise ConfigError(f"{path} holds samples that aren't numbers. Export it again.")
    signal = np.fft.irfft(np.fft.rfft(signal - signal.mean()), round(len(signal) * rate / native))
    stretch = rate // 50
    power = np.mean(signal[: len(signal) // stretch * stretch].reshape(-1, stretch) ** 2, axis=1)
    return np.asarray(signal / (np.sqrt(power[power >= power.max() / 100].mean()) or 1))


def bursts(kind: Kind, rng: Generator, rate: int) -> Bursts:
    if kind.file:
        return repeat((read_sound(kind.file, rate), 0.0))
    assert kind.sound
    return SYNTHESISERS[kind.sound](rng, rate)
