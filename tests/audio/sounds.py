"""Small synthetic recordings with a known delay."""

import numpy as np

from avheadd.messages.hearing import Pcm
from avheadd.units import SECOND

SPACING = 0.16
HISS = 1e-3


def itd_of(azimuth_deg, spacing=SPACING):
    return spacing / 343 * np.sin(np.radians(azimuth_deg))


def delayed(sound, itd_s, rate):
    """Two channels, the left leading by `itd_s`."""
    turns = np.outer(np.fft.rfftfreq(len(sound), 1 / rate), [itd_s / 2, -itd_s / 2])
    return np.fft.irfft(np.fft.rfft(sound)[:, None] * np.exp(2j * np.pi * turns), len(sound), axis=0)


def with_hiss(pair, seed=0):
    return (pair + HISS * np.random.default_rng([seed, 1]).normal(size=pair.shape)).astype(np.float32)


def bursts(rate, seconds=2.0, start=0.5, seed=0):
    """Noise that comes and goes four times a second, like syllables."""
    t = np.arange(round(seconds * rate)) / rate - start
    return 0.1 * np.random.default_rng(seed).normal(size=len(t)) * (t > 0) * (t % 0.25 < 0.15)


def recording(azimuth_deg, rate=16_000, seconds=2.0, spacing=SPACING, seed=0):
    return with_hiss(delayed(bursts(rate, seconds, seed=seed), itd_of(azimuth_deg, spacing), rate), seed)


def blocks(samples, rate, size, first=0):
    """As a sound card would deliver them, with sample 0 captured at t = 1 s."""
    for start in range(0, len(samples), size):
        block = samples[start : start + size]
        t = SECOND + (first + start + len(block)) * SECOND // rate
        yield Pcm(t=t, arrived=t + 1000, rate=rate, first=first + start, samples=block.tobytes())


def foremost(sounds, field="azimuth_deg"):
    return np.array([sound.sources[0][field] for sound in sounds if sound.sources])
