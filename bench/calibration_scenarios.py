"""Seeded scenarios for calibrating two microphones against a stereo camera.

It shares no code with the product. SI units. Frame: midway between the two cameras, x right, y down,
z forward. A visual observation is f = (x/z, y/z, 1/z). An auditory one is
g = (|s - left| - |s - right|) / c, positive for a source on the right.

`poster(name, seed)` reconstructs the seven simulated scenarios of Khalidov, Forbes and Horaud.
  From the poster: the observation models, the noise table, which scenarios are rounded.
  Inferred from its tables: lengths are mm, sigma is a variance in samples^2, and
    rounding is to whole samples.
  Not on the poster, and not checked against the paper: the spiral, the microphone positions,
    3000 visual and 9000 auditory observations at 25 and 75 Hz, 5 % outliers, 44.1 kHz.
  Assumed: c = 343 m/s, the outlier boxes, no clock offset, no propagation delay.

`handheld(seed, ...)` gives a 60 s hand-waved recording; every range in it is an assumption.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Mask = NDArray[np.bool_]
Path = Callable[[Array], Array]  # times (n,) -> positions (n, 3)
Head = Callable[[Array, Array, Array], Array]  # positions, left, right -> path difference, m
Shape = Literal["free", "still", "line", "level", "tilted", "depth", "narrow", "far", "circle"]

NOMINAL_C = 343.0
POSTER_RATE_HZ = 44_100.0
PHONE_LENGTH = 0.14

# name: (ITD variance in samples^2, variance of u and v, variance of d in mm^-2, rounded)
POSTER_NOISE: dict[str, tuple[float, float, float, bool]] = {
    "N0": (0.0, 0.0, 0.0, False),
    "N1": (0.05, 1e-6, 1e-14, False),
    "N1R": (0.05, 1e-6, 1e-14, True),
    "N2": (0.1, 1e-4, 1e-11, False),
    "N2R": (0.1, 1e-4, 1e-11, True),
    "N3": (0.5, 1e-2, 1e-8, False),
    "N3R": (0.5, 1e-2, 1e-8, True),
}

# The poster's Table 3, "Proposed", mm: left and right microphone, mean and max trajectory error.
POSTER_TABLE_3: dict[str, tuple[float, float, float, float]] = {
    "N0": (1.3, 1.3, 0.0, 5.9),
    "N1": (19.2, 19.6, 2.28, 27.91),
    "N1R": (40.0, 40.4, 2.73, 31.04),
    "N2": (57.7, 57.8, 12.77, 35.2),
    "N2R": (32.6, 32.7, 12.65, 32.27),
    "N3": (248.6, 250.6, 215.22, 406.73),
    "N3R": (212.8, 211.5, 118.11, 346.98),
}


@dataclass(frozen=True)
class Recording:
    """Everything a calibrator may see."""

    t_video: Array  # (m,) s, camera clock
    f: Array  # (m, 3) u, v, d in 1/m
    t_audio: Array  # (k,) s, audio clock
    itd: Array  # (k,) s


@dataclass(frozen=True)
class Truth:
    """What only the scorer may see."""

    path: Path  # of the loudspeaker, on the camera clock
    left: Array
    right: Array
    head: Head
    c: float
    offset: float  # audio clock minus camera clock, s
    itd_sd: float  # s, before rounding
    video_inlier: Mask
    audio_inlier: Mask

    def itd(self, s: Array) -> Array:
        """Noise-free ITD of a source at each position."""
        return self.head(s, self.left, self.right) / self.c


def project(s: Array) -> Array:
    """Map (x, y, z) to (u, v, d). The map is its own inverse, so it also triangulates."""
    return np.asarray(np.column_stack([s[:, 0], s[:, 1], np.ones(len(s))]) / s[:, 2:])


def from_angles(azimuth: Array, elevation: Array, distance: Array) -> Array:
    """Positions from azimuth (right), elevation (up), both in radians, and distance."""
    flat = distance * np.cos(elevation)
    return np.column_stack([flat * np.sin(azimuth), -distance * np.sin(elevation), flat * np.cos(azimuth)])


def free_field(s: Array, left: Array, right: Array) -> Array:
    """Path difference with nothing between the microphones: the poster's model."""
    return np.asarray(np.linalg.norm(s - left, axis=1) - np.linalg.norm(s - right, axis=1))


def sphere(s: Array, left: Array, right: Array) -> Array:
    """Path difference for rays that creep round a rigid ball with a microphone at each pole."""
    centre, radius = (left + right) / 2, np.linalg.norm(right - left) / 2
    r = np.linalg.norm(s - centre, axis=1)

    def to_ear(ear: Array) -> Array:
        angle = np.arccos(np.clip((s - centre) @ (ear - centre) / (r * radius), -1, 1))
        hidden = angle - np.arccos(radius / r)
        creeping = np.sqrt(r**2 - radius**2) + radius * hidden
        return np.asarray(np.where(hidden > 0, creeping, np.linalg.norm(s - ear, axis=1)))

    return np.asarray(to_ear(left) - to_ear(right))


def poster(name: str, seed: int) -> tuple[Recording, Truth]:
    """One of the poster's scenarios: a 120 s conical spiral, 1.57 to 2.83 m deep."""
    var_g, var_uv, var_d, rounded = POSTER_NOISE[name]
    rng = np.random.default_rng(seed)
    left, right = np.array([-0.085, 0.120, 0.010]), np.array([0.075, 0.110, -0.015])
    outlier_share = 0.0 if name == "N0" else 0.05  # the naive trajectory error in N0 is 0

    def path(t: Array) -> Array:
        p = 5 * np.pi + 4 * np.pi * t / 120
        return np.column_stack([0.03 * p * np.cos(3 * p), 0.03 * p * np.sin(3 * p), 0.1 * p])

    t_video, t_audio = np.arange(3000) / 25, (np.arange(9000) + 0.5) / 75
    f = project(path(t_video)) + rng.normal(size=(3000, 3)) * np.sqrt([var_uv, var_uv, var_d * 1e6])
    bad_f = rng.random(3000) < outlier_share
    f[bad_f] = rng.uniform([-0.5, -0.5, 0.1], [0.5, 0.5, 1.0], (bad_f.sum(), 3))

    samples = free_field(path(t_audio), left, right) / NOMINAL_C * POSTER_RATE_HZ
    samples += rng.normal(size=9000) * np.sqrt(var_g)
    bad_g = rng.random(9000) < outlier_share
    samples[bad_g] = rng.uniform(-21, 21, bad_g.sum())
    itd = (np.round(samples) if rounded else samples) / POSTER_RATE_HZ

    itd_sd = float(np.sqrt(var_g) / POSTER_RATE_HZ)
    truth = Truth(path, left, right, free_field, NOMINAL_C, 0.0, itd_sd, ~bad_f, ~bad_g)
    return Recording(t_video, f, t_audio, itd), truth


def _wiggle(rng: np.random.Generator, low_hz: float, high_hz: float) -> Callable[[Array], Array]:
    """A smooth random signal in (-1, 1) that visits both ends."""
    hz = np.geomspace(low_hz, high_hz, 6) * rng.uniform(0.85, 1.15, 6)
    phase, weight = rng.uniform(0, 2 * np.pi, 6), hz**-0.7
    weight /= np.sqrt(np.sum(weight**2) / 2)
    return lambda t: np.tanh(np.sin(2 * np.pi * np.outer(t, hz) + phase) @ weight)


def _hand_path(rng: np.random.Generator, shape: Shape) -> Path:
    """A waved path, or one of the ways of waving badly, with 0.5 mm of tremor."""
    sideways, upward = _wiggle(rng, 0.06, 0.6), _wiggle(rng, 0.06, 0.6)
    outward = _wiggle(rng, 0.02, 0.12)
    tremor_hz = rng.uniform(2, 9, 3)

    def path(t: Array) -> Array:
        a, b, c = sideways(t), upward(t), outward(t)
        az, el, r = np.radians(33) * a, np.radians(25) * b, 2.5**c  # r is 0.4 to 2.5 m
        if shape == "still":
            s = np.tile([0.2, 0.1, 1.0], (len(t), 1))
        elif shape == "line":
            s = np.array([0.0, 0.1, 1.2]) + np.outer(a, [0.5, 0.1, 0.3])
        elif shape == "level":  # the horizontal plane through the cameras
            s = from_angles(az, 0 * el, r)
        elif shape == "tilted":  # a plane that misses the cameras
            s = from_angles(az, 0 * el, r)
            s[:, 1] = 0.3 - 0.3 * s[:, 2]
        elif shape == "depth":
            s = np.column_stack([0.75 * a, 0.5 * b, np.full(len(t), 1.2)])
        elif shape == "narrow":
            s = from_angles(az / 6, el / 6, r)
        elif shape == "far":
            s = from_angles(az, el, 2.25 + 0.25 * c)
        elif shape == "circle":  # a steady circling of the optical axis, like the poster's spiral
            s = np.column_stack([0.3 * np.cos(2 * t), 0.3 * np.sin(2 * t), 1 + 0 * t]) * r[:, None]
        else:
            s = from_angles(az, el, r)
        return np.asarray(s + 5e-4 * np.sin(2 * np.pi * np.outer(t, tremor_hz)))

    return path


def _torch(seed: int, t: Array, loudspeaker: Array, wobble_deg: float) -> Array:
    """The top of a phone that is about upright, and about faces the cameras."""
    rng = np.random.default_rng([seed, 1])
    roll, pitch = (np.radians(wobble_deg) * _wiggle(rng, 0.2, 1.5)(t)[:, None] for _ in range(2))
    torch = loudspeaker
    for _ in range(4):  # it is the torch that faces them
        away = torch / np.linalg.norm(torch, axis=1, keepdims=True)
        right = np.cross([0, 1, 0], away)
        right /= np.linalg.norm(right, axis=1, keepdims=True)
        up = np.cos(pitch) * (np.cos(roll) * np.cross(right, away) + np.sin(roll) * right) + np.sin(pitch) * away
        torch = loudspeaker + PHONE_LENGTH * up
    return np.asarray(torch)


def _bursts(rng: np.random.Generator, t: Array, share: float, mean_s: float) -> NDArray[np.int_]:
    """Label each time with the number of its burst, or -1, until `share` of them are in one."""
    label, count = np.full(len(t), -1), 0
    while np.mean(label >= 0) < share:
        start = rng.uniform(t[0], t[-1])
        label[(t >= start) & (t < start + rng.exponential(mean_s))] = count
        count += 1
    return label


def handheld(
    seed: int,
    *,
    shape: Shape = "free",
    head: Head = free_field,
    duration: float = 60.0,
    systematic: bool = True,
    room_bias: float = 0.0,
    phone_wobble_deg: float | None = None,
    channel_skew: float = 0.0,
) -> tuple[Recording, Truth]:
    """A hand-waved recording seen by a 640x480, 70 degree stereo pair.

    systematic: air at 10 to 30 C, stereo baseline off by up to 1 %, focal length by 0.3 %,
        disparity by 0.2 px.
    room_bias: rms, in seconds, of an ITD error that is a fixed function of position (echoes).
    phone_wobble_deg: the light is a phone's torch, PHONE_LENGTH above the loudspeaker, and the wrist turns this far.
    channel_skew: constant delay between the two audio channels, s.
    """
    rng = np.random.default_rng(seed)
    path = _hand_path(rng, shape)
    middle = rng.uniform([-0.02, -0.06, -0.08], [0.02, 0.06, 0.0])
    axis = np.array([1.0, *rng.uniform(-0.05, 0.05, 2)])
    half = axis / np.linalg.norm(axis) * rng.uniform(0.14, 0.18) / 2
    left, right = middle - half, middle + half
    offset, itd_sd = rng.uniform(-0.15, 0.15), rng.uniform(2e-6, 5e-6)
    baseline, pixel_sd = rng.uniform(0.06, 0.12), rng.uniform(0.1, 0.3)
    errors = rng.uniform(-1, 1, 4) * [10, 0.01, 0.003, 0.2] * systematic
    kelvin_off, baseline_off, focal_off, disparity_off = errors
    c = NOMINAL_C * float(np.sqrt(1 + kelvin_off / 293.15))

    # Video: 30 fps, 2 ms of real jitter, 1 ms of timestamp noise, 5 to 15 % dropped in bursts.
    focal = 320 / np.tan(np.radians(35))
    t = np.arange(0, duration, 1 / 30)
    t += rng.normal(0, 2e-3, len(t))
    u, v, d = project(path(t) if phone_wobble_deg is None else _torch(seed, t, path(t), phone_wobble_deg)).T
    px = focal * np.column_stack([u + baseline * d / 2, u - baseline * d / 2, v, v])
    seen = np.all(np.abs(px) < [320, 320, 240, 240], axis=1)
    seen &= _bursts(rng, t, rng.uniform(0.05, 0.15), 0.3) < 0
    burst = _bursts(rng, t, rng.uniform(0.05, 0.30), 0.3)  # the tracker jumps to another light
    bad_f = burst >= 0
    x, y, shift = rng.uniform([-280, -220, 4], [280, 220, 80], (burst.max() + 1, 3)).T
    px[bad_f] = np.column_stack([x + shift / 2, x - shift / 2, y, y])[burst[bad_f]]
    px = px + rng.normal(0, pixel_sd, px.shape)
    disparity = px[:, 0] - px[:, 1] + disparity_off
    f = np.column_stack(
        [px[:, :2].mean(axis=1), px[:, 2:].mean(axis=1), disparity / (baseline * (1 + baseline_off))]
    ) / (focal * (1 + focal_off))
    t_video = t + rng.normal(0, 1e-3, len(t))

    # Audio: 48 kHz with a hop of 512 or 256, heard after the sound's time of flight.
    t = np.arange(0, duration, rng.choice([512, 256]) / 48_000)
    s = path(t - np.linalg.norm(path(t) - middle, axis=1) / c)
    waves, phase = rng.normal(0, 8.0, (3, 40)), rng.uniform(0, 2 * np.pi, 40)
    echo = room_bias * np.sin(s @ waves + phase).sum(axis=1) / np.sqrt(20)
    itd = head(s, left, right) / c + channel_skew + echo + rng.normal(0, itd_sd, len(t))
    burst = _bursts(rng, t, rng.uniform(0.05, 0.30), 0.3)  # half a rival source, half scatter
    bad_g = burst >= 0
    rival = rng.uniform(-6e-4, 6e-4, burst.max() + 1)[burst] + rng.normal(0, itd_sd, len(t))
    itd[bad_g] = np.where(burst % 2 == 0, rival, rng.uniform(-6e-4, 6e-4, len(t)))[bad_g]

    truth = Truth(path, left, right, head, c, offset, itd_sd, ~bad_f[seen], ~bad_g)
    return Recording(t_video[seen], f[seen], t + offset, itd), truth
