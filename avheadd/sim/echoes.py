"""A room's echoes: mirror images for the first reflections, and a diffuse tail for all the rest."""

import math
from itertools import product

import numpy as np
from numpy.random import Generator

from avheadd.geometry.axes import Array
from avheadd.sim.scene import Room
from avheadd.sim.sounds import Samples

ORDER = 2  # reflections that are traced
TAIL_BLOCK_S = 0.085
TREBLE_HZ = 5000.0  # above about this, air and furnishings shorten the tail
TREBLE_RT60_SHARE = 0.6


def _surface(room: Room) -> float:
    x, y, z = room.size
    return 2 * (x * y + y * z + z * x)


def _bounce_s(room: Room) -> float:
    """The mean time between reflections."""
    return 4 * math.prod(room.size) / _surface(room) / room.sound_speed


def _reflected(room: Room) -> float:
    """The share of energy that a wall gives back, by Eyring's formula."""
    return math.pow(1e-6, _bounce_s(room) / room.rt60) if room.rt60 else 0.0


def mirror_images(room: Room) -> Array:
    """Rows for kernels.render.Paths."""
    rows = []
    for cell in product(range(-ORDER, ORDER + 1), repeat=3):
        order = sum(map(abs, cell))
        if order <= (ORDER if room.rt60 else 0):
            walls = zip(cell, room.low, room.high, strict=True)
            shift = [n * (high - low) + n % 2 * (high + low) for n, low, high in walls]
            rows.append([*(1 - 2 * (n % 2) for n in cell), *shift, _reflected(room) ** (order / 2)])
    return np.array(rows, dtype=float)


def tail_response(room: Room, spacing: float, rate: int, rng: Generator) -> Array:
    """Each ear's response (2, n) after the traced reflections, for a source whose direct gain is 1 at 1 m."""
    length = math.ceil((room.rt60 + ORDER * _bounce_s(room)) * rate / 1024) * 1024
    t, hz = np.arange(length) / rate, np.fft.rfftfreq(length, 1 / rate)
    common, own = np.fft.rfft(rng.standard_normal((2, length)))
    coherence = np.sinc(2 * hz * spacing / room.sound_speed)  # of sound that comes from all sides alike
    spectra = np.array([common, coherence * common + np.sqrt(1 - coherence**2) * own])
    treble = hz**2 / (hz**2 + TREBLE_HZ**2)
    onset = np.clip(t / _bounce_s(room) - (ORDER - 1), 0, 2) / 2
    decay = 1e-3 ** (t / room.rt60)
    response = np.fft.irfft(spectra * (1 - treble)) * decay
    response += np.fft.irfft(spectra * treble) * decay ** (1 / TREBLE_RT60_SHARE)
    # Mirror images fill space evenly, so before absorption they bring the same energy in each second.
    energy_per_sample = 4 * math.pi * room.sound_speed / math.prod(room.size) / rate
    return np.asarray(response * np.sqrt(onset * energy_per_sample))


class Tail:
    """Convolves with the tail in equal partitions. The tail is the same wherever the sources and the head are."""

    def __init__(self, response: Array, block: int) -> None:
        self.block = block
        padded = np.pad(response, ((0, 0), (0, -response.shape[1] % block))).astype(np.float32)
        self._partitions = np.fft.rfft(padded.reshape(2, -1, block), 2 * block)
        self._inputs = np.zeros(self._partitions.shape[1:], np.complex64)  # newest first
        self._overlap: Samples = np.zeros((2, block), np.float32)

    def process(self, dry: Samples) -> Samples:
        self._inputs[1:] = self._inputs[:-1]
        self._inputs[0] = np.fft.rfft(dry, 2 * self.block)
        wet = np.fft.irfft((self._partitions * self._inputs).sum(axis=1)).astype(np.float32)
        out, self._overlap = wet[:, : self.block] + self._overlap, wet[:, self.block :]
        return out
