"""Scenes for scoring the locator: about 2 s of noise alone, one talker, then another at a different angle.

Rooms are measured with a dummy head, or simulated with two bare microphones.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np
import pyroomacoustics as pra
import soundfile
from numpy.typing import NDArray
from scipy.signal import fftconvolve, resample_poly

from tests.support import DATA

Array = NDArray[np.float64]
Rng = np.random.Generator

SOUND_SPEED = 343.0
SCENE_S, TALK_S, TICK_S = 7.0, 2.4, 0.016
TICKS = int(SCENE_S / TICK_S)
SNRS_DB = (20, 10, 0)
HEAD_RATE, HEAD_SPACING = 16_000, 0.26
HOUSEHOLD = ("fire_crackling", "clock_tick", "rain", "helicopter", "sea_waves")


@dataclass(frozen=True)
class Placement:
    """Two talkers and a noise source in one room."""

    group: str
    rate: int
    spacing: float  # the longest delay, as metres of free air
    to_degrees: Callable[[Array], Array]
    angles: Sequence[float]
    responses: Sequence[Array]  # per source: (taps, 2), left then right


@dataclass(frozen=True)
class Scene:
    place: Placement
    noise: str
    snr_db: float
    samples: NDArray[np.float32]
    truth: Array  # degrees per tick, NaN while nobody speaks


Noise = Callable[[Placement, Rng], Array]


@cache
def read(path: Path, rate: int) -> Array:
    samples, native = soundfile.read(path)
    return resample_poly(samples, rate, native, axis=0)


def textbook_itd(samples: Array, rate: int, spacing: float) -> float:
    """GCC-PHAT over the possible delays, interpolated to about 5 microseconds."""
    size, finer = 2 * len(samples), 192_000 // rate
    left, right = np.fft.rfft(samples.T, size)
    cross = right * left.conj()
    correlation = np.fft.irfft(cross / (abs(cross) + 1e-20), size * finer)
    reach = int(spacing / SOUND_SPEED * rate * finer)
    lags = np.arange(-reach, reach + 1)
    return float(lags[correlation[lags].argmax()] / (rate * finer))


def free_field_deg(itd: Array, spacing: float) -> Array:
    return np.degrees(np.arcsin(np.clip(itd * SOUND_SPEED / spacing, -1, 1)))


def three_angles(rng: Rng) -> Array:
    while True:
        angles = rng.uniform(-75, 75, 3)
        if np.diff(np.sort(angles)).min() > 25:
            return angles


def head_responses(room: Path) -> dict[int, Array]:
    """By azimuth, left positive. The files' own names count the other way."""
    return {a: read(next(room.glob(f"*_{-a}deg*")), HEAD_RATE) for a in range(-90, 91, 5)}


def dummy_head(rng: Rng, repeats: int) -> Iterator[Placement]:
    anechoic = head_responses(DATA / "rooms" / "Anechoic")
    delays = np.maximum.accumulate([textbook_itd(h, HEAD_RATE, HEAD_SPACING) for h in anechoic.values()])
    to_degrees = partial(np.interp, xp=delays, fp=list(anechoic))
    for room in sorted((DATA / "rooms").glob("Room_*")):
        responses = head_responses(room)
        for _ in range(repeats):
            angles = [5 * round(a / 5) for a in three_angles(rng)]
            yield Placement("head", HEAD_RATE, HEAD_SPACING, to_degrees, angles, [responses[a] for a in angles])


def shoebox(size: Sequence[float], centre: Array, spacing: float, rt60: float, rate: int, rng: Rng) -> Placement:
    absorption, order = pra.inverse_sabine(rt60, size)
    room = pra.ShoeBox(size, fs=rate, materials=pra.Material(absorption), max_order=min(order, 50))
    room.add_microphone_array(centre[:, None] + np.outer([0, spacing / 2, 0], [1, -1]))
    angles = three_angles(rng)
    for a in np.radians(angles):
        room.add_source(centre + rng.uniform(1.2, 2) * np.array([np.cos(a), np.sin(a), 0]))
    room.compute_rir()
    responses = [np.array(list(zip(*pair, strict=False))) for pair in zip(*room.rir, strict=True)]
    return Placement("bare", rate, spacing, partial(free_field_deg, spacing=spacing), list(angles), responses)


def standard_rooms(rng: Rng) -> Iterator[Placement]:
    for size, spacing in (((6, 5, 3), 0.18), ((5, 4.4, 2.7), 0.14)):
        centre = np.array([0.36 * size[0], 0.48 * size[1], 1.2])
        for rt60 in (0.2, 0.5, 0.8):
            for rate in (16_000, 48_000):
                yield shoebox(size, centre, spacing, rt60, rate, rng)


def random_rooms(rng: Rng, count: int) -> Iterator[Placement]:
    for _ in range(count):
        size = rng.uniform([4.2, 4.4, 2.4], [9, 7, 3.5])
        centre = np.array([rng.uniform(0.8, size[0] - 2.2), rng.uniform(2.1, size[1] - 2.1), rng.uniform(0.9, 1.6)])
        spacing, rate = float(rng.choice([0.1, 0.12, 0.16, 0.2, 0.24])), int(rng.choice([16_000, 32_000, 48_000]))
        yield shoebox(size, centre, spacing, rng.uniform(0.25, 0.8), rate, rng)


def pink(rng: Rng, count: int, rate: int) -> Array:
    hz = np.fft.rfftfreq(count, 1 / rate)
    noise = np.fft.irfft(np.fft.rfft(rng.normal(size=count)) / np.sqrt(np.maximum(hz, 100)), count)
    return noise / noise.std()


def diffuse(place: Placement, rng: Rng) -> Array:
    count = int(SCENE_S * place.rate)
    coherence = np.sinc(2 * np.fft.rfftfreq(count, 1 / place.rate) * place.spacing / SOUND_SPEED)
    a, b = (np.fft.rfft(pink(rng, count, place.rate)) for _ in range(2))
    return np.fft.irfft([a, coherence * a + np.sqrt(1 - coherence**2) * b], count).T


def noise_times(place: Placement) -> Array:
    """A second longer than a scene, so that the noise's echoes have built up."""
    return np.arange(int((SCENE_S + 1) * place.rate)) / place.rate


def from_third_source(place: Placement, sound: Array) -> Array:
    return fftconvolve(sound[:, None], place.responses[2], axes=0)[place.rate :][: int(SCENE_S * place.rate)]


def fan(place: Placement, rng: Rng) -> Array:
    t, blade_hz = noise_times(place), rng.uniform(80, 160)
    hum = sum(0.3 / k * np.sin(2 * np.pi * k * blade_hz * t + k) for k in range(1, 9))
    return from_third_source(place, pink(rng, len(t), place.rate) + hum)


def clatter(place: Placement, rng: Rng) -> Array:
    """Two to eight knocks a second: dull, sharp, or ringing like crockery."""
    t, kind, usual_decay_s = noise_times(place), rng.integers(3), rng.uniform(0.005, 0.03)
    sound, age = np.zeros(len(t)), t[: place.rate // 4]
    for start in rng.integers(len(t) - len(age), size=int(rng.uniform(2, 8) * t[-1])):
        ringing = np.sin(2 * np.pi * rng.uniform(700, 6000, (5, 1)) * age).sum(axis=0)
        white = rng.normal(size=len(age))
        timbre = (pink(rng, len(age), place.rate), white, ringing + 0.3 * white)[kind]
        sound[start:][: len(age)] += rng.lognormal(0, 0.6) * timbre * np.exp(-age / usual_decay_s / rng.uniform(0.5, 2))
    return from_third_source(place, sound)


def household(place: Placement, rng: Rng) -> Array:
    """A recording of a fire, a clock, rain, a helicopter or waves."""
    clips = sorted((DATA / "sounds" / rng.choice(HOUSEHOLD)).iterdir())
    clip = read(clips[rng.integers(len(clips))], place.rate)
    return from_third_source(place, np.resize(clip, len(noise_times(place))))


def tick_power(samples: Array, rate: int) -> Array:
    return (samples[: TICKS * round(TICK_S * rate)] ** 2).reshape(TICKS, -1).mean(axis=1)


def utterance(path: Path, rate: int) -> Array:
    voice = read(path, rate)
    onset = np.argmax(abs(voice) > 0.05 * abs(voice).max())
    voice = voice[max(0, onset - rate // 80) :][: int(TALK_S * rate)] / voice.std()
    voice[-rate // 100 :] *= np.linspace(1, 0, rate // 100)
    return voice


def mix(place: Placement, voices: Sequence[Path], make_noise: Noise, snr_db: float, rng: Rng) -> Scene:
    noise = make_noise(place, rng)
    rate, heard, truth = place.rate, np.zeros_like(noise), np.full(TICKS, np.nan)
    first_s = rng.uniform(1.3, 2.1)
    for start_s, angle, response in zip((first_s, first_s + 2.5), place.angles, place.responses, strict=False):
        voice, dry = utterance(voices[rng.integers(len(voices))], rate), np.zeros(len(noise))
        dry[int(start_s * rate) :][: len(voice)] = voice
        heard += fftconvolve(dry[:, None], response, axes=0)[: len(noise)]
        power = tick_power(np.roll(dry, abs(response[:, 0]).argmax()), rate)
        truth[power > power.max() * 10**-2.5] = angle
    signal = tick_power(heard, rate)[~np.isnan(truth)].mean()
    heard += noise * np.sqrt(signal / np.mean(noise**2) / 10 ** (snr_db / 10))
    heard += rng.normal(size=heard.shape) * heard.std() * 0.003
    heard *= 10 ** rng.uniform(-1.5, -0.2) / abs(heard).max()
    return Scene(place, make_noise.__name__, snr_db, np.ascontiguousarray(heard, np.float32), truth)


def render(places: Iterable[Placement], voices: Sequence[Path], noises: Sequence[Noise], rng: Rng) -> Iterator[Scene]:
    return (mix(place, voices, noise, snr_db, rng) for place in places for noise in noises for snr_db in SNRS_DB)
