"""The kernel's evidence for a head at rest, in plain numpy."""

from types import SimpleNamespace

import numpy as np

LEARNING_HOPS, SPAN_HOPS, TAPS_PER_PHASE = 6, 100, 12
FAINTEST = 1e-16


def above(power, mask):
    return np.maximum(0, 1 - mask / power)


def octaves(ratio, least, most):
    fraction, exponent = np.frexp(np.clip(ratio, least, most))
    return exponent + 2 * fraction - 2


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
        self.emphasis, self.network, self.floor = design.emphasis.astype(float), design.network, NoiseFloor(s)
        x = (np.arange(s.window) + 0.5) / s.window
        self.taper = np.sin(np.pi / 2 * np.minimum(x / s.summit, (1 - x) / (1 - s.summit))) ** 2
        numbers, lags = np.arange(1, s.bins + 1), np.arange(s.lags) - (s.lags - 1) / 2
        turns = numbers / s.size * s.lag_step
        steering, possible = np.exp(-2j * np.pi * np.outer(lags, turns)), abs(lags) < s.possible
        self.steering = (steering - steering[possible].mean(axis=0)) * possible[:, None]
        self.pitch, self.diffuse = np.log2(numbers * s.bin_hz / 1000), np.sinc(2 * turns * s.reach)
        self.swell = self.news = 0
        self.echo = self.past = self.tail = self.spent = self.noise_phasor = self.echo_phasor = np.zeros(s.bins)

    def run(self, samples):
        """Yields the number of samples taken, and the evidence for each lag, for each hop that has any."""
        s, low = self.s, lowered(samples.astype(float), self.s.factor)
        span = s.factor * (s.window + TAPS_PER_PHASE * (s.factor > 1))
        for end in range(-(-span // s.hop) * s.hop, len(samples) + 1, s.hop):
            left, right = np.fft.rfft(low[: end // s.factor][-s.window :].T * self.taper, s.size)[:, 1 : s.bins + 2]
            power, cross = 4 * (abs(left) ** 2 + abs(right) ** 2), 8 * (left * right.conj())[:-1]
            around = np.convolve(power, [s.neighbours, 1 - 2 * s.neighbours, s.neighbours], "same")[:-1]
            phasors, balance = cross / abs(cross), (abs(cross) / power[:-1]) ** 2
            noise = self._follow_noise(power[:-1], phasors)
            weights, votes = self.vote(self._cues(around, noise, phasors, balance), phasors)
            weights *= self.emphasis * above(around, s.over_noise * noise)
            weights *= self.emphasis @ self._novelty(around, noise) ** 2 >= s.least_news
            self._remember(around, noise, phasors)
            if self.floor.hops > LEARNING_HOPS and weights.any():
                yield end, (self.steering @ (weights * votes)).real / np.sqrt(1 + s.even * weights @ weights)

    def _follow_noise(self, power, phasors):
        s, floor = self.s, self.floor
        if floor.hops >= LEARNING_HOPS:
            level = np.average(np.minimum(power / floor.level, s.swell_cap), weights=self.emphasis)
            self.swell += s.swell_rate * (max(level - 1, -0.2) - self.swell)
        noise = (1 + s.unsure / (floor.hops + 1) + s.swell_gain * self.swell) * floor.level + FAINTEST
        self.noise_phasor = self.noise_phasor + floor.rates(floor.hops + 1) * (phasors - self.noise_phasor)
        floor.add(power)
        return noise

    def _novelty(self, around, noise):
        return above(around, self.s.over_echo * np.maximum(self.echo, noise))

    def _cues(self, around, noise, phasors, balance):
        clearance, novelty = around / noise, self._novelty(around, noise)
        now, before = (np.minimum(power / noise, 1e6).sum() + 1 for power in (around, self.tail))
        band = np.convolve(np.minimum(clearance, 16), np.ones(16))[7:-8]
        return np.broadcast_arrays(
            1,
            self.s.breadth,
            octaves(self.emphasis @ novelty**2 + 0.1, 0, 64),
            octaves(self.news + 0.1, 0, 64),
            octaves(now / before, 1 / 16, 64),
            octaves(clearance, 1, 1024),
            octaves(band, 8, 256),
            octaves(self.echo / around, 1 / 64, 4),
            octaves(self.past / around, 1 / 256, 16),
            octaves(self.tail / around, 1 / 256, 16),
            novelty,
            octaves(self.spent + 0.01, 0, 2),
            self.pitch,
            self.diffuse,
            octaves(1.01 - balance, 0.01, 2),
            abs(self.noise_phasor) ** 2,
            (phasors * self.noise_phasor.conj()).real,
            (phasors * self.echo_phasor.conj()).real,
        )

    def vote(self, cues, phasors):
        inward, outward = np.vsplit(self.network, [len(cues)])
        hidden = np.maximum(inward[:, :-1].T @ cues, 0)
        root, diffuse, noise, echo, _ = outward[:, :-1] @ hidden + outward[:, -1:]
        pulls = diffuse * self.diffuse + noise * self.noise_phasor + echo * self.echo_phasor
        return np.minimum(np.maximum(root, 0) ** 2, self.s.most_weight), phasors - pulls

    def _remember(self, around, noise, phasors):
        s, share, novelty = self.s, 1 / self.floor.hops, self._novelty(around, noise)
        fresh = np.where(around > self.echo, max(s.echo_rise, share), s.echo_fall)
        self.past = self.past + np.where(self.echo > self.past, s.past_rise, s.past_fall) * (self.echo - self.past)
        self.echo = self.echo + fresh * (around - self.echo)
        self.echo_phasor = self.echo_phasor + fresh * around / self.echo * (phasors - self.echo_phasor)
        self.tail = self.tail + max(s.tail_rate, share) * (around - self.tail)
        self.spent = self.spent + s.news_rate * (novelty - self.spent)
        self.news += s.news_rate * (self.emphasis @ novelty**2 - self.news)
