"""Random rooms by the image method, heard by two bare microphones or by a solid head."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import fft

from bench.hearing_scenes import SOUND_SPEED, Array, Rng, head_responses, textbook_itd
from tests.support import DATA

RATE = 16_000
TAPS = 8192
FINER = 8  # echoes are placed on a grid this much finer than the samples
LEAD = 48  # samples before the first arrival, for the ringing of a fractional delay
HEAD_ANGLES = np.arange(-90, 91, 5)
HEAD_SPACING = 0.26  # the dummy head's longest delay, as metres of free air
HZ = fft.rfftfreq(TAPS, 1 / RATE)


@dataclass(frozen=True)
class Room:
    spacing: float
    solid: bool
    itds: list[float]  # of each source's direct path
    responses: list[Array]  # per source: (2, TAPS)


@cache
def dummy_head() -> tuple[Array, Array]:
    """For each of HEAD_ANGLES, the spectrum at both ears without a room, and the delay."""
    responses = head_responses(DATA / "rooms" / "Anechoic").values()
    start = min(abs(each).max(axis=1).argmax() for each in responses) - 16
    spectra = [fft.rfft(each[start:][:160].T, TAPS) for each in responses]
    return np.array(spectra), np.array([textbook_itd(each, RATE, HEAD_SPACING) for each in responses])


def images(size: Array, source: Array, head: Array, reflection: Array) -> tuple[Array, Array]:
    """Where the source's images are, from the head, and their strengths. The source itself is first."""
    reach = SOUND_SPEED * (TAPS - 6 * LEAD) / RATE * min(1, 0.25 / -np.log(reflection).mean() / 1.5)
    offsets, gains = [], []
    for axis in range(3):
        most = int(reach / size[axis]) + 1
        order = np.roll(np.arange(-most, most + 1), -most)
        offsets.append(order * size[axis] + np.where(order % 2, size[axis] - source[axis], source[axis]) - head[axis])
        gains.append(reflection[axis] ** abs(order))
    places = np.stack(np.meshgrid(*offsets, indexing="ij")).reshape(3, -1)
    distances = np.linalg.norm(places, axis=0)
    strengths = np.einsum("i,j,k->ijk", *gains).ravel() / distances
    heard = (distances < max(reach, distances[0] + 1)) & (strengths > 1e-5)
    return places[:, heard], strengths[heard]


def arrivals(distances: Array, strengths: Array) -> Array:
    """The spectrum of a train of echoes."""
    position = FINER * (LEAD + RATE * distances / SOUND_SPEED)
    index, late = position.astype(int), position % 1
    train = np.bincount(np.r_[index, index + 1], np.r_[strengths * (1 - late), strengths * late], FINER * TAPS)
    return fft.rfft(train.astype(np.float32), FINER * TAPS)[: len(HZ)]


def random_room(rng: Rng, sources: int) -> Room:
    size, solid = rng.uniform([3.5, 3.5, 2.4], [8, 7, 3.5]), rng.random() < 0.35
    spacing = HEAD_SPACING if solid else float(np.clip(rng.lognormal(np.log(0.145), 0.42), 0.04, 0.4))
    rt60 = rng.uniform(0.2, 0.9) if rng.random() < 0.92 else 0.01
    absorption = min(0.161 / (2 * (1 / size).sum() * rt60), 0.9999)  # Sabine
    reflection = np.sqrt(1 - absorption) ** rng.uniform(0.6, 1.5, 3)
    head, facing = rng.uniform([0.7, 0.7, 0.8], [size[0] - 0.7, size[1] - 0.7, 1.6]), rng.uniform(0, 2 * np.pi)
    left = np.array([-np.sin(facing), np.cos(facing), 0])
    rough, directivity = rng.random() < 0.4, max(1, rng.uniform(-1, 2.2))
    room = Room(spacing, solid, [], [])
    while len(room.itds) < sources:
        azimuth = np.radians(rng.choice(HEAD_ANGLES) if solid else rng.uniform(-90, 90))
        toward = [np.cos(facing + azimuth), np.sin(facing + azimuth), 0 if solid else rng.normal(0, 0.07)]
        source = head + rng.uniform(0.8, 2.6) * np.array(toward)
        if not ((source > 0.3) & (source < size - 0.3)).all():
            head += 0.02 * (size / 2 - head)  # or no source would lie to the side of the nearest wall
            continue
        places, strengths = images(size, source, head, reflection)
        strengths[0] *= directivity
        if rough:
            strengths[1:] *= rng.normal(0.6, 0.8, len(strengths) - 1)
        itd, spectra = at_ears(places, strengths, left) if solid else at_microphones(places, strengths, left * spacing)
        room.itds.append(itd)
        room.responses.append(fft.irfft(spectra * HZ**2 / (HZ**2 + 30**2)).astype(np.float32))
    return room


def at_microphones(places: Array, strengths: Array, right_to_left: Array) -> tuple[float, Array]:
    left, right = (np.linalg.norm(places - side * right_to_left[:, None], axis=0) for side in (0.5, -0.5))
    return (right[0] - left[0]) / SOUND_SPEED, np.array([arrivals(each - left[0], strengths) for each in (left, right)])


def at_ears(places: Array, strengths: Array, left: Array) -> tuple[float, Array]:
    """Each echo is heard as if from the level, frontal bearing on its cone."""
    spectra, itds = dummy_head()
    distances = np.linalg.norm(places, axis=0)
    cones = np.rint(np.degrees(np.arcsin(np.clip(left @ places / distances, -1, 1))) / 5).astype(int) + 18
    heard = sum(
        spectra[cone] * arrivals(distances[cones == cone] - distances[0], strengths[cones == cone])
        for cone in np.unique(cones)
    )
    return itds[cones[0]], heard
