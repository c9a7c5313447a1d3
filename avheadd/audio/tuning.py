"""The locator's constants, and the kernel's arguments that follow from them."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

HOP_S = 0.008
FACTORS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48)  # by which the sample rate may be lowered
LAG_BLOCK = 32
BROAD_ITD_S, LONGEST_ITD_S = 350e-6, 5e-3
BEYOND_REACH = 1.45  # a solid head lengthens a delay by up to this, and its owner may not have said so


class Tuning(NamedTuple):
    """A `keep` is the share left after a hop, and a `rate`, `rise` or `fall` is the share of a gap closed in one.
    Evidence has no unit: a clear syllable gives about 10 a hop. The values were fitted together on rendered scenes,
    so run bench/hearing.py on several seeds after changing any."""

    # The spectrum.
    window_s: float = 0.032
    summit: float = 0.61  # where the taper peaks; later makes new sound count sooner
    top_hz: float = 7000
    low_hz: float = 100  # bins below this fade out
    tilt: float = 1.1  # and those above 2 kHz, by this power

    # The steady noise.
    smoothing: float = 0.27  # the rate of the power that the floor follows
    noise_rate: float = 0.02
    noise_gate: float = 1.51  # a bin this many times above its floor is not learnt as noise
    unsure: float = 4  # the floor is doubled when it rests on this many hops
    swell_rate: float = 0.4  # of the noise's overall level
    swell_cap: float = 3.38  # the most that one bin may claim for that level
    swell_gain: float = 0.5  # how much of a swell lifts the floor

    # A bin's weight.
    neighbours: float = 0.12  # the share of each neighbour in its power
    over_noise: float = 2.13  # it counts from this many times the floor
    over_echo: float = 2.72  # and this many times the power just before
    over_echo_turning: float = 1.1  # a turn can't wait for the next syllable
    echo_rise: float = 0.51
    echo_fall: float = 0.32
    curve: float = 0.34  # 0 for a weight that grows straight from there, 1 for its square
    attack: float = 0.2  # what an attack adds
    over_attack: float = 5.73  # times the power of a few hops before, for an attack
    past_rise: float = 0.72
    past_fall: float = 0.068
    cancel: float = 3.24  # how much of the noise's phasor is taken from the bin's
    diffuse: float = 0.15  # and of reverberation's

    # A hop's evidence.
    compression: float = 0.036  # it is divided by this power of the weights' energy,
    few_bins: float = 1.69  # plus this
    background: float = 0.988  # how much of its mean in noise is taken from it
    background_rate: float = 0.005
    background_gate: float = 0.45  # the most energy that a hop of noise has
    voice_hz: float = 1740
    voice_low: float = 3.74  # log-odds of speech, for having all its weight below voice_hz,
    voice_busy: float = 0.81  # against, for the logarithm of its total weight,
    voice_bias: float = 0.15  # and to begin with

    # Following a source.
    width_s: float = 30e-6  # how far from its delay evidence still supports it
    young_width: float = 1.38  # and how many widths more while it is young,
    youth: float = 28.6  # which is this many hops
    wander: float = 0.009  # and how many lags more for each hop of its bearing's age
    sharpness: float = 1.1  # log-odds that a hop is its own, for each unit of support
    stranger: float = 0.018  # the odds that a hop is no known source's
    convincing: float = 1.6  # the support that finds it again after a turn
    map_keep: float = 0.9947
    map_capacity: float = 124  # the evidence that its map holds before the new displaces the old
    drift_rate: float = 0.0069  # for each unit of evidence
    drift_limit_s: float = 3e-6  # the drift that halves the capacity
    edge_from: float = 0.92  # delays beyond this share of the longest
    edge: float = 1.69  # lose evidence at this slope

    # Finding a new one.
    recent_keep: float = 0.86
    birth: float = 6.6  # the recent evidence that it takes,
    birth_voice: float = 0.54  # less this share for a voice,
    birth_alias: float = 3  # and this many times more if another delay fits as well
    challenge_keep: float = 0.975
    challenge_toll: float = 0.17  # what each hop costs a challenger
    birth_margin: float = 1.66  # the lead that it needs over the known sources,
    birth_rivalry: float = 61.1  # and this much more while one is sounding
    lately_keep: float = 0.926
    agreement: float = 1.76  # lags between a source and a hop's peak, for it to count as sounding
    separation_s: float = 33e-6  # sources closer than this are one
    inherit: float = 0.54  # the share of the evidence so far that starts its map
    overrule: float = 0.91  # it replaces a young source with less than this share of its evidence

    # Listing them.
    knee: float = 1.22  # the support that half fills a hop
    activity_keep: float = 0.987
    newborn: float = 1.53  # a new source's activity
    voice_keep: float = 0.904
    voice_power: float = 1.03  # how much likeness to speech counts in the order
    audible: float = 1.7  # the recent evidence at which a source is heard
    hold: float = 60  # hops that it stays listed after that,
    faint: float = 2.8  # and up to 2.5 times as long if its strength is below this


USUAL = Tuning()

# For calibration's white noise: every bin counts alike, over a wider band, and little is remembered.
STEADY = Tuning(
    window_s=0.0213,
    summit=0.5,
    top_hz=16_000,
    low_hz=800,
    tilt=0,
    over_noise=0,
    over_echo=0,
    over_echo_turning=0,
    attack=0,
    cancel=0,
    diffuse=0,
    compression=0.5,
    background=0,
    width_s=25e-6,
    sharpness=3,
    map_keep=0.7,
    map_capacity=8,
    edge=0,
    recent_keep=0.8,
    birth=11,
    birth_voice=0,
    birth_alias=0,
    challenge_keep=0.8,
    birth_margin=6,
    voice_power=0,
    audible=7,
    hold=4,
    faint=0.1,
)


class Design(NamedTuple):
    """The kernel's arguments. It picks what it needs from `settings`, by name."""

    settings: dict[str, float]
    emphasis: NDArray[np.float32]


def _factors(rate: int, tuning: Tuning) -> list[int]:
    return [factor for factor in FACTORS if factor == 1 or rate / factor >= 2 * tuning.top_hz]


def hop_samples(rate: int) -> int:
    """As near to HOP_S as the lower rate allows."""
    factor = max(_factors(rate, USUAL))
    return factor * round(HOP_S * rate / factor)


def design(rate: int, max_itd_s: float, tuning: Tuning) -> Design:
    hop = hop_samples(rate)
    factor = max(factor for factor in _factors(rate, tuning) if hop % factor == 0)
    low_rate = rate / factor
    size = 2 ** round(math.log2(0.9 * tuning.window_s * low_rate))
    top_hz = min(tuning.top_hz, 0.44 * low_rate)
    hz = np.arange(1, int(top_hz * size / low_rate) + 1) * low_rate / size
    step_s = 1 / (4 * top_hz)  # between lags
    max_itd_s = min(max(max_itd_s, step_s / 4), LONGEST_ITD_S)
    breadth = min(1, max_itd_s / BROAD_ITD_S)  # close microphones get little from low frequencies
    emphasis = hz**2 / (hz**2 + tuning.low_hz**2) * (3000 / (hz + 2000)) ** (tuning.tilt * breadth)
    emphasis *= breadth**0.3  # or the extra weight would make noise seem a source
    settings = tuning._asdict() | {
        "rate": rate,
        "diffuse": tuning.diffuse * breadth**2,
        "hop": hop,
        "factor": factor,
        "size": size,
        "window": min(size, round(tuning.window_s * low_rate)),
        "bins": len(hz),
        "low_bins": int((hz < tuning.voice_hz).sum()),
        "lags": LAG_BLOCK * math.ceil((2 * BEYOND_REACH * max_itd_s / step_s + 2) / LAG_BLOCK),
        "lag_step": step_s * low_rate,
        "reach": max_itd_s / step_s,
        "separation": tuning.separation_s / step_s,
        "width": tuning.width_s / step_s,
        "drift_limit": tuning.drift_limit_s / step_s,
    }
    return Design(settings, emphasis.astype(np.float32))
