"""The kernel's evidence, in plain numpy."""

from types import SimpleNamespace

import numpy as np

LEARNING_HOPS = 6


class NoiseFloor:
    def __init__(self, weighting):
        self.w, self.hops = weighting, 0
        self.smooth = self.level = self.lowest = self.lowest_before = 0

    def follow(self, power):
        self.hops += 1
        if self.hops % self.w.noise_memory == 1:
            self.lowest_before, self.lowest = self.lowest, np.inf
        self.smooth += max(self.w.smoothing, 1 / self.hops) * (power - self.smooth)
        self.lowest = np.minimum(self.lowest, self.smooth)
        near = (self.smooth <= self.w.noise_gate * self.level) | (self.hops <= LEARNING_HOPS)
        level = self.level + near * max(self.w.noise_rate, 1 / self.hops) * (self.smooth - self.level)
        self.level = np.maximum(np.minimum(level, 4 * self.smooth), np.minimum(self.lowest, self.lowest_before))


def evidence(samples, design):
    """Yields the number of samples taken, and the evidence for each lag, for each hop that has any."""
    n, w = SimpleNamespace(**design.layout), SimpleNamespace(**design.weighting)
    taper = np.sin(np.pi * (np.arange(n.window) + 0.5) / n.window) ** 2
    lags = (np.arange(n.lags) - (n.lags - 1) / 2) * n.lag_step
    steering = np.exp(-2j * np.pi * np.outer(lags, np.arange(1, n.bins + 1)) / n.size)
    noise, echo = NoiseFloor(w), 0
    for end in range(-(-n.window // n.hop) * n.hop, len(samples) + 1, n.hop):
        left, right = np.fft.rfft(samples[end - n.window : end].T * taper, n.size)[:, 1 : n.bins + 2]
        power = abs(left) ** 2 + abs(right) ** 2
        around = np.convolve(power, [w.neighbours, 1 - 2 * w.neighbours, w.neighbours], "same")[:-1]
        power, cross = power[:-1], (left * right.conj())[:-1]
        if noise.hops < LEARNING_HOPS:
            noise.follow(power)
            echo = noise.smooth.copy()
            continue
        mask = w.over_noise * noise.level + w.over_echo * echo
        weight = design.emphasis * np.maximum(0, 1 - mask / np.minimum(power, around))
        echo += np.where(around > echo, w.echo_rise, w.echo_fall) * (around - echo)
        noise.follow(power)
        if weight.max() > 1e-3:
            yield end, (steering @ (weight * cross / abs(cross))).real / np.sqrt(weight @ weight + w.few_bins)
