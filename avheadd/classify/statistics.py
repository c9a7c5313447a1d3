"""A window of spectra as a few dozen numbers that don't depend on its loudness. Each is divided by its usual spread
within a class of everyday sounds."""

from functools import cache

import numpy as np

from avheadd.classify.spectra import BANDS, FLATNESS, HOP_S, MEL, PITCH, SPIKES, Floats

FLOOR = 1e-6  # of the window's strongest band, so that digital silence and a quiet room look alike
QUARTERS = np.arange(0, BANDS, BANDS // 4)
MODULATION_EDGES_HZ = np.array([1, 3, 6, 12, 20, 32])
COSINES = (np.cos(np.pi * np.outer(np.arange(BANDS) + 0.5, np.arange(10)) / BANDS) / BANDS).astype(np.float32)
BAND_NUMBERS = np.arange(BANDS, dtype=np.float32)
CHANGE_ROWS = 4


def summarise(windows: Floats) -> Floats:
    """(windows, rows, columns) to (windows, statistics)."""
    mel = windows[..., MEL]
    power = np.exp((mel - mel.max((1, 2), keepdims=True)) * np.float32(np.log(10) / 10)) + np.float32(FLOOR)
    mel = 10 * np.log10(power)
    emphasis = np.sqrt(power.sum(2))[:, None]  # loud moments say the most about the source
    emphasis /= emphasis.sum(2, keepdims=True)
    parts = [*_timbre(mel, power, emphasis), *_texture(windows, emphasis), *_rhythm(mel, power)]
    return np.hstack(parts, dtype=np.float32)


def _moments(values: Floats, emphasis: Floats) -> tuple[Floats, Floats]:
    mean = emphasis @ values
    return mean[:, 0], np.sqrt(emphasis @ (values - mean) ** 2)[:, 0]


def _timbre(mel: Floats, power: Floats, emphasis: Floats) -> list[Floats]:
    shape, wander = _moments(mel - mel.mean(2, keepdims=True), emphasis)
    ripple = np.add.reduceat((emphasis @ np.abs(np.diff(mel, 2)))[:, 0], QUARTERS, axis=1)
    total = power.sum(2, keepdims=True)
    centre = power @ BAND_NUMBERS[:, None] / total
    width = np.sqrt(power @ BAND_NUMBERS[:, None] ** 2 / total - centre**2 + 0.1)
    return [
        shape @ COSINES[:, 1:] * np.sqrt(BAND_NUMBERS[1:10]) / 2.8,
        np.log(wander + 0.5) @ COSINES[:, :3] / (0.2, 0.07, 0.07),
        np.log(ripple + 1) / 0.25,
        (emphasis @ centre)[:, 0] / 4.5,
        (emphasis @ width)[:, 0] / 2.0,
    ]


def _texture(windows: Floats, emphasis: Floats) -> list[Floats]:
    mean, spread = _moments(windows, emphasis)
    pitch = mean[:, PITCH]
    # A high pitch repeats at long lags too, so only the excess shows a voice as low as a talker's.
    low_pitch = np.maximum(pitch[:, -1:] - pitch[:, :-1].max(1, keepdims=True), 0)
    spreads = np.hstack([spread[:, FLATNESS], spread[:, PITCH][:, -1:], spread[:, SPIKES, None]])
    return [
        np.log(np.abs(mean[:, FLATNESS][:, 1:3]) + 0.05) / 0.3,
        np.log(np.abs(pitch[:, -1:]) + 0.05) / 0.3,
        low_pitch / 0.015,
        np.log(spreads + 0.02) / 0.35,
    ]


def _rhythm(mel: Floats, power: Floats) -> list[Floats]:
    count, rows, _ = mel.shape
    change = np.abs(mel[:, CHANGE_ROWS:] - mel[:, :-CHANGE_ROWS]).mean(1)
    steps = np.diff(mel, axis=1)
    together = (steps.mean(2) ** 2).mean(1) / ((steps**2).mean((1, 2)) + 1e-3)
    envelopes = 10 * np.log10(np.add.reduceat(power, QUARTERS, axis=2))
    envelopes -= envelopes.mean(1, keepdims=True)
    spectrum = np.abs(np.fft.rfft(envelopes * np.hanning(rows)[:, None], axis=1)) ** 2
    modulation = np.log(_modulation_bands(rows) @ spectrum + 1)
    stretches = mel[:, rows % 4 :].reshape(count, 4, -1, BANDS).mean(2)
    drift = np.add.reduceat(stretches, QUARTERS, axis=2).std(1)
    return [
        np.log(change + 0.5) @ COSINES[:, :3] / (0.25, 0.08, 0.08),
        np.log(together[:, None] + 1e-3) / 0.55,
        modulation[:, :, 1::2].reshape(count, -1) / 1.3,
        modulation.mean(2) / 1.0,
        np.log(drift + 1) / 0.7,
    ]


@cache
def _modulation_bands(rows: int) -> Floats:
    """Sums the bins of each band that a window of this length resolves."""
    band = np.digitize(np.fft.rfftfreq(rows, HOP_S), MODULATION_EDGES_HZ)
    bands: Floats = (np.unique(band[band > 0])[:, None] == band).astype(np.float32)
    return bands
