"""Sound at any rate as a row of numbers every 16 ms: a log-mel spectrum, and how tonal and how spiky it is."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]

HOP_S = 0.016
WINDOW_S = 2 * HOP_S
BINS = 256  # at 1 / WINDOW_S apart, so up to 8 kHz
BANDS = 40
LOWEST_HZ, HIGHEST_HZ = 90.0, 7600.0
FLATNESS_EDGES = np.array([4, 24, 56, 120, 240])  # in bins
PITCH_EDGES = np.array([14, 28, 56, 200])  # in lags at 16 kHz: a whistle, a cry, a talker
MEL, FLATNESS, PITCH = slice(0, BANDS), slice(BANDS, BANDS + 4), slice(BANDS + 4, BANDS + 7)
SPIKES = BANDS + 7
COLUMNS = SPIKES + 1
SILENCE = 1e-14  # of power, where full scale is 1


def _mel_bank() -> Floats:
    def mel(hz: Floats | float) -> Floats:
        return np.asarray(np.log1p(hz / 700))

    edges = np.linspace(mel(LOWEST_HZ), mel(HIGHEST_HZ), BANDS + 2)
    distance = np.abs(mel(np.arange(BINS) / WINDOW_S)[:, None] - edges[1:-1]) / (edges[1] - edges[0])
    bank: Floats = np.maximum(1 - distance, 0).astype(np.float32)
    return bank


MEL_BANK = _mel_bank()
EMPHASIS = np.sqrt(np.arange(BINS, dtype=np.float32) / BINS)  # keeps rumble out of the pitch and the spikes


class Analyser:
    def __init__(self, rate: int) -> None:
        self.hop, self.window = round(HOP_S * rate), round(WINDOW_S * rate)
        taper = np.hanning(self.window + 1)[:-1]
        self._taper = (taper / taper.sum()).astype(np.float32)
        self._rest = np.zeros(0, np.float32)

    def feed(self, samples: Floats) -> Floats:
        """The rows that these mono samples complete."""
        samples = np.concatenate([self._rest, samples])
        count = max((len(samples) - self.window) // self.hop + 1, 0)
        self._rest = samples[count * self.hop :]
        if not count:
            return np.zeros((0, COLUMNS), np.float32)
        spectra = np.fft.rfft(sliding_window_view(samples, self.window)[:: self.hop] * self._taper)[:, :BINS]
        if spectra.shape[1] < BINS:
            spectra = np.pad(spectra, ((0, 0), (0, BINS - spectra.shape[1])))
        return _describe(spectra.astype(np.complex64, copy=False))


def _describe(spectra: NDArray[np.complex64]) -> Floats:
    power = spectra.real**2 + spectra.imag**2 + np.float32(SILENCE)
    rows = np.empty((len(power), COLUMNS), np.float32)
    rows[:, MEL] = 10 * np.log10(power @ MEL_BANK)

    def band_means(values: Floats) -> Floats:
        means: Floats = np.add.reduceat(values, FLATNESS_EDGES, axis=1)[:, :-1] / np.diff(FLATNESS_EDGES)
        return means

    rows[:, FLATNESS] = np.log(band_means(power)) - band_means(np.log(power))
    correlation = np.fft.irfft(np.sqrt(power) * EMPHASIS, 2 * BINS)
    rows[:, PITCH] = np.maximum.reduceat(correlation, PITCH_EDGES, axis=1)[:, :-1] / correlation[:, :1]
    energy = np.fft.irfft(spectra * EMPHASIS, 2 * BINS).astype(np.float64) ** 2 + SILENCE**2
    rows[:, SPIKES] = np.log((energy**2).mean(1) / energy.mean(1) ** 2)
    return rows


def levels(rows: Floats) -> Floats:
    """Each row's level in dB."""
    level: Floats = 10 * np.log10((10 ** (rows[..., MEL] / 10)).sum(-1))
    return level
