"""The kernel's evidence for a head at rest, in plain numpy."""

from types import SimpleNamespace

import numpy as np

LEARNING_HOPS, SPAN_HOPS, TAPS_PER_PHASE = 6, 100, 12


def above(power, mask):
    return np.maximum(0, 1 - mask / power)


def follow(state, target, rise, fall):
    return state + np.where(target > state, rise, fall) * (target - state)


def lowered(samples, factor):
    if factor == 1:
        return samples
    x = (np.arange(factor * TAPS_PER_PHASE) - (factor * TAPS_PER_PHASE - 1) / 2) / factor
    taps = np.sinc(x) / factor * (0.54 + 0.46 * np.cos(2 * np.pi * x / TAPS_PER_PHASE))
    return np.transpose([np.convolve(channel, taps)[factor - 1 : len(channel) : factor] for channel in samples.T])


class NoiseFloor:
    def __init__(self, settings):
        self.s, self.hops = settings, 0
        self.smooth = self.level = self.lowest = self.lowest_before = np.zeros(settings.bins)

    def rates(self, hops):
        return (self.smooth <= self.s.noise_gate * self.level) * max(self.s.noise_rate, 1 / hops)

    def add(self, power):
        self.hops += 1
        if self.hops % SPAN_HOPS == 1:
            self.lowest_before, self.lowest = self.lowest, np.inf
        self.smooth = self.smooth + max(self.s.smoothing, 1 / self.hops) * (power - self.smooth)
        self.lowest = np.minimum(self.lowest, self.smooth)
        rates = 1 / self.hops if self.hops <= LEARNING_HOPS else self.rates(self.hops)
        level = np.minimum(self.level + rates * (self.smooth - self.level), 4 * self.smooth)
        self.level = np.maximum(level, 2 * np.minimum(self.lowest, self.lowest_before))


class Reference:
    def __init__(self, design):
        self.s = s = SimpleNamespace(**design.settings)
        self.emphasis, self.floor = design.emphasis.astype(float), NoiseFloor(s)
        x = (np.arange(s.window) + 0.5) / s.window
        self.taper = np.sin(np.pi / 2 * np.minimum(x / s.summit, (1 - x) / (1 - s.summit))) ** 2
        turns = np.arange(1, s.bins + 1) / s.size * s.lag_step
        self.steering = np.exp(-2j * np.pi * np.outer(np.arange(s.lags) - (s.lags - 1) / 2, turns))
        self.coherence = np.sinc(2 * turns * s.reach)
        self.swell = self.echo = self.past = self.noise_phasor = self.background = self.background_hops = 0

    def run(self, samples):
        """Yields the number of samples taken, and the evidence for each lag, for each hop that has any."""
        s, low = self.s, lowered(samples.astype(float), self.s.factor)
        span = s.factor * (s.window + TAPS_PER_PHASE * (s.factor > 1))
        for end in range(-(-span // s.hop) * s.hop, len(samples) + 1, s.hop):
            left, right = np.fft.rfft(low[: end // s.factor][-s.window :].T * self.taper, s.size)[:, 1 : s.bins + 2]
            learning = self.floor.hops < LEARNING_HOPS
            weights, phasors = self._weigh(abs(left) ** 2 + abs(right) ** 2, (left * right.conj())[:-1], learning)
            if not learning and weights.any():
                yield end, self._correlate(weights, phasors)

    def _weigh(self, power, cross, learning):
        s, floor = self.s, self.floor
        around, power = np.convolve(power, [s.neighbours, 1 - 2 * s.neighbours, s.neighbours], "same")[:-1], power[:-1]
        if not learning:
            level = np.average(np.minimum(power / floor.level, s.swell_cap), weights=self.emphasis)
            self.swell += s.swell_rate * (max(level - 1, -0.2) - self.swell)
        noise = (1 + s.unsure / (floor.hops + 1) + s.swell_gain * self.swell) * floor.level
        clear = above(around, s.over_noise * noise) * above(around, s.over_echo * np.maximum(0, self.echo - noise))
        attack = above(around, s.over_attack * np.maximum(self.past, noise))
        weights = self.emphasis * (clear * (1 - s.curve + s.curve * clear) + s.attack * attack)
        self.past = follow(self.past, self.echo, s.past_rise, s.past_fall)
        self.echo = follow(self.echo, around, s.echo_rise, s.echo_fall)
        phasors = cross / abs(cross)
        self.noise_phasor += floor.rates(floor.hops + 1) * (phasors - self.noise_phasor)
        pulls = s.cancel * np.minimum(floor.level / around, 0.5) * self.noise_phasor + s.diffuse * self.coherence
        floor.add(power)
        return weights, phasors - pulls

    def _correlate(self, weights, phasors):
        s, energy = self.s, weights @ weights
        evidence = (self.steering @ (weights * phasors)).real / (energy + s.few_bins) ** s.compression
        if energy < s.background_gate:
            self.background_hops += 1
            self.background += max(s.background_rate, 1 / self.background_hops) * (evidence - self.background)
        return evidence - s.background * self.background
