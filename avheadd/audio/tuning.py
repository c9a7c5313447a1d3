"""The locator's constants, and the kernel that they make for a given sample rate and pair of microphones."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

HOP_S = 0.008
LAG_BLOCK = 32


class Tuning(NamedTuple):
    window_s: float = 0.0213
    top_hz: float = 7600
    low_hz: float = 500
    over_noise: float = 3
    over_echo: float = 2
    echo_rise: float = 0.3
    echo_fall: float = 0.12
    neighbours: float = 0.2
    smoothing: float = 0.15
    noise_rate: float = 0.02
    noise_gate: float = 2.5
    noise_memory: int = 100
    few_bins: float = 3
    recent_keep: float = 0.85
    birth: float = 3
    birth_margin: float = 1.5
    birth_rivalry: float = 5
    width_s: float = 25e-6
    wander_s: float = 0.2e-6
    sharpness: float = 3
    stranger: float = 0.02
    loyalty: float = 0.1
    map_keep: float = 0.99
    map_capacity: float = 40
    activity_keep: float = 0.95
    activity_knee: float = 1
    audible: float = 0.7
    newborn: float = 0.1
    separation_s: float = 60e-6
    hold: int = 60
    remember: int = 400
    beyond: float = 0.7


USUAL = Tuning()
STEADY = Tuning(top_hz=16_000, over_noise=0, over_echo=0, birth=12, birth_margin=8, audible=3, map_capacity=6, hold=6)


class Design(NamedTuple):
    """The kernel's arguments."""

    layout: dict[str, float]
    weighting: dict[str, float]
    tracking: dict[str, float]
    emphasis: NDArray[np.float32]
    prior: NDArray[np.float32]


def hop_samples(rate: int) -> int:
    return round(HOP_S * rate)


def design(rate: int, max_itd_s: float, tuning: Tuning) -> Design:
    window = round(tuning.window_s * rate)
    size = 1 << (window - 1).bit_length()
    top_hz = min(tuning.top_hz, 0.475 * rate)
    step_s = 1 / (4 * top_hz)
    lags = LAG_BLOCK * math.ceil((2 * 1.45 * max_itd_s / step_s + 5) / LAG_BLOCK)
    hz = np.arange(1, int(top_hz * size / rate) + 1) * rate / size
    emphasis = hz**2 / (hz**2 + tuning.low_hz**2)
    delays = abs(np.arange(lags) - (lags - 1) / 2) * step_s
    prior = np.select([delays <= max_itd_s + step_s, delays <= 1.45 * max_itd_s + step_s], [1, tuning.beyond])
    layout: dict[str, float] = {"size": size, "window": window, "hop": hop_samples(rate), "bins": len(hz), "lags": lags}
    values = tuning._asdict()
    values |= {name: values[f"{name}_s"] / step_s for name in ("width", "wander", "separation")}
    values["few_bins"] *= size / window
    layout["lag_step"] = step_s * rate
    return Design(layout, values, values, emphasis.astype(np.float32), prior.astype(np.float32))
