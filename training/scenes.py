"""Short scenes to learn from: noise alone, then one source, then another."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import fft
from scipy.signal import resample_poly

from bench.hearing_scenes import SOUND_SPEED, Array, Rng, read
from training.rooms import RATE, Room, random_room

SAMPLES = 49_152
HZ = fft.rfftfreq(SAMPLES, 1 / RATE)
SOURCES_A_ROOM, SCENES_A_ROOM = 4, 6
SNR_SHARES = 0.17, 0.45, 0.25, 0.13  # most are where a bearing is hard, yet possible


@dataclass(frozen=True)
class Turn:
    """One source's sound, in samples."""

    start: int
    end: int
    itd: float
    speech: bool


@dataclass(frozen=True)
class Scene:
    spacing: float
    solid: bool
    snr_db: float
    turns: list[Turn]
    samples: Array


def speech(voices: Sequence[Path], rng: Rng) -> Array:
    """From the start of a recording or of any word after a gap, at a slightly different pitch."""
    voice = resample_poly(read(voices[rng.integers(len(voices))], RATE), rng.integers(14, 19), 16)
    power = (voice[: len(voice) // 160 * 160] ** 2).reshape(-1, 160).mean(axis=1)
    quiet = power < power.max() / 500
    gaps = [i for i in range(4, len(power) - 60) if quiet[i - 4 : i].all() and not quiet[i]]
    rest = voice[160 * rng.choice([0, *gaps]) :]
    return rest[max(0, np.argmax(abs(rest) > 0.05 * abs(voice).max()) - 200) :] / voice.std()


def event(rng: Rng) -> Array:
    """Knocks, clinks, hisses or the beeps of an alarm."""
    t = np.arange(2 * RATE) / RATE
    age, pitch = t % rng.uniform(0.15, 0.5), rng.uniform(200, 2500)
    overtones = sum(np.sin(2 * np.pi * k * pitch * t) / k for k in range(1, int(7500 / pitch) + 1))
    ringing = np.sin(2 * np.pi * rng.uniform(400, 7000, (rng.integers(2, 9), 1)) * age).sum(axis=0)
    hiss = fft.irfft(coloured(rng, rng.uniform(-0.3, 1)))[: len(t)]
    hiss /= hiss.std()
    sound = (overtones, ringing + rng.uniform(0, 0.6) * hiss, hiss, hiss)[rng.integers(4)]
    sound = sound * (np.exp(-age / rng.uniform(0.005, 0.05)) if rng.random() < 0.6 else age < 0.12)
    return sound / sound.std()


def coloured(rng: Rng, slope: float) -> Array:
    return rng.standard_normal(2 * len(HZ), np.float32).view(np.complex64) * np.maximum(HZ, 100) ** -slope


def noise(room: Room, fan: Array, rng: Rng) -> Array:
    """Diffuse, or a fan, whose response is given. It may swell and fade a little."""
    slope = rng.choice([0.5, rng.uniform(0, 1)])
    one, other = coloured(rng, slope), coloured(rng, slope)
    if rng.random() < 0.5:
        coherence = np.sinc(2 * HZ * room.spacing / SOUND_SPEED) * (rng.random() < 0.85)
        spectra = np.array([one, coherence * one + np.sqrt(1 - coherence**2) * other])
    else:
        blade = rng.integers(200, 600)
        one[blade : 9 * blade : blade] += np.linalg.norm(one) * rng.uniform(0, 0.4) / np.arange(1, 9)
        spectra = one * fan
    swell = np.interp(np.arange(SAMPLES), np.linspace(0, SAMPLES, 9), rng.normal(1, max(0, rng.uniform(-0.1, 0.1)), 9))
    return fft.irfft(spectra.astype(np.complex64)) * swell


def scene(room: Room, responses: Sequence[Array], voices: Sequence[Path], rng: Rng) -> Scene:
    *talkers, fan = rng.permutation(len(responses))[:3]
    start, turns, heard = int(rng.uniform(0.6, 0.8) * RATE), [], 0
    for talker, seconds in zip(talkers, (rng.uniform(0.7, 1.2), 0.5), strict=True):
        is_speech = rng.random() < 0.85
        sound, dry = speech(voices, rng) if is_speech else event(rng), np.zeros(SAMPLES, np.float32)
        sound = sound[: int(seconds * RATE)] * 10 ** (rng.normal(0, 2) / 20)
        sound[-160:] *= np.linspace(1, 0, 160)
        dry[start:][: len(sound)] = sound
        heard += fft.rfft(dry) * responses[talker]
        turns.append(Turn(start + 200, start + len(sound), room.itds[talker], is_speech))
        start += len(sound) + int(rng.choice([0.1, rng.uniform(0.02, 0.4)]) * RATE)
    samples, hiss = fft.irfft(heard), noise(room, responses[fan], rng)
    snr_db = rng.choice([rng.uniform(-3, 8), rng.uniform(7, 13), rng.uniform(7, 22), rng.uniform(10, 55)], p=SNR_SHARES)
    level = np.concatenate([samples[:, turn.start : turn.end] for turn in turns], axis=1).std()
    samples += hiss * (level / hiss.std() * 10 ** (-snr_db / 20))
    samples += rng.standard_normal(samples.shape, np.float32) * level * 10 ** (-max(50, snr_db + 10) / 20)
    samples *= 10 ** (rng.normal(0, 1, (2, 1)) / 20) * 0.3 / abs(samples).max()
    return Scene(room.spacing, room.solid, snr_db, turns, np.ascontiguousarray(samples.T[: turns[-1].end], np.float32))


def scenes(voices: Sequence[Path], rng: Rng) -> Iterator[Scene]:
    while True:
        room = random_room(rng, SOURCES_A_ROOM)
        responses = [fft.rfft(each, SAMPLES) for each in room.responses]
        for _ in range(SCENES_A_ROOM):
            yield scene(room, responses, voices, rng)
