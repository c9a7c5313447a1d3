"""The locator's constants, and the kernel's arguments that follow from them."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

NETWORK = Path(__file__).with_name("network.txt")
HOP_CUES, BIN_CUES, VERDICTS = 5, 13, 5  # as in csrc/trust.h
WEIGHT, LESS_DIFFUSE = -VERDICTS, 1 - VERDICTS  # their rows
HOP_S = 0.008
FACTORS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48)  # by which the sample rate may be lowered
LAG_BLOCK = 16
BROAD_ITD_S, LONGEST_ITD_S = 280e-6, 5e-3
FITTED_ITDS_S = 120e-6, 1.2e-3  # the longest delays of the narrowest and widest heads that the network has seen
BEYOND_REACH = 1.45  # a solid head lengthens a delay by up to this, and its owner may not have said so


class Tuning(NamedTuple):
    """A `keep` is the share left after a hop, and a `rate`, `rise` or `fall` is the share of a gap closed in one.
    Evidence is a log-likelihood: a clear syllable gives about 10 a hop. The values were fitted together on rendered
    scenes, so run bench/hearing.py on several seeds after changing any. The first three groups also feed the network,
    which training/fit.py must then fit again."""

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
    judged: bool = True  # by the network; otherwise all count alike, and so does every hop
    neighbours: float = 0.12  # the share of each neighbour in its power
    over_noise: float = 1.7  # it counts from this many times the floor,
    over_echo: float = 2.3  # and is new from this many times the floor or the power just before
    echo_rise: float = 0.51  # of the power just before
    echo_fall: float = 0.32
    past_rise: float = 0.72  # of that of a few hops before
    past_fall: float = 0.068
    tail_rate: float = 0.06  # of its long mean
    news_rate: float = 0.15  # of the mean of its novelty
    least_news: float = 0.003  # a hop whose squared novelties sum to less isn't worth judging
    echo_turning: float = 0.5  # the share of what came before that is heeded during a turn
    most_weight: float = 4

    # Following a source.
    width_s: float = 21e-6  # how far from its delay evidence still supports it
    young_width: float = 1.6  # and how many widths more while it is young,
    youth: float = 60  # which is this many hops
    wander: float = 0.001  # and how many lags more for each hop of its bearing's age
    sharpness: float = 1.1  # log-odds that a hop is its own, for each unit of support
    stranger: float = 0.0085  # the odds that a hop is no known source's
    convincing: float = 5  # the support that finds it again after a turn
    map_keep: float = 0.9979
    map_capacity: float = 650  # the evidence that its map holds before the new displaces the old
    bluntness: float = 0.47  # a hop displaces by the sharpness of its peak, and by this share of its height
    drift_rate: float = 0.015  # for each unit of evidence
    drift_limit_s: float = 2.6e-6  # the drift that halves the capacity
    edge_from: float = 0.93  # delays beyond this share of the longest
    edge: float = 14  # lose evidence at this slope
    caution: float = 1.1  # a delay is reported at least this many deviations short of the longest,
    explicable: float = 8  # unless it is this many beyond that

    # Finding a new one.
    recent_keep: float = 0.79
    birth: float = 4.8  # the recent evidence that it takes,
    birth_voice: float = 0.63  # less this share for a voice,
    birth_alias: float = 3  # and this many times more if another delay fits as well
    challenge_keep: float = 0.93
    challenge_toll: float = 0.053  # what each hop costs a challenger
    quorum: float = 0.5  # the share of a hop's votes that must agree on a delay, for it to count toward one
    birth_margin: float = 2.8  # the lead that it needs over the known sources,
    birth_rivalry: float = 40  # and this much more while one is sounding
    lately_keep: float = 0.9
    agreement: float = 1.8  # lags between a source and a hop's peak, for it to count as sounding
    separation_s: float = 29e-6  # sources closer than this are one
    inherit: float = 0.02  # the share of the recent evidence that starts its map,
    inherit_lead: float = 0.29  # and of its lead
    overrule: float = 1.6  # it replaces a young source with less than this share of its evidence
    step: float = 0.3  # radians: it takes over the id of a source that was this near, or farther in a turn

    # Listing them.
    knee: float = 0.39  # the support that half fills a hop
    activity_keep: float = 0.989
    newborn: float = 1.6  # a new source's activity
    voice_keep: float = 0.982
    voice_power: float = 0.96  # how much likeness to speech counts in the order
    audible: float = 1.4  # the recent evidence at which a source is heard
    hold: float = 60  # hops that it stays listed after that,
    faint: float = 3.9  # and up to 2.5 times as long if its strength is below this,
    blip: float = 4  # or half as long if all its evidence tells only this much


USUAL = Tuning()

# For calibration's white noise: every bin counts alike, over a wider band, and little is remembered.
STEADY = Tuning(
    window_s=0.0213,
    summit=0.5,
    top_hz=16_000,
    low_hz=800,
    tilt=0,
    over_noise=0,
    least_news=0,
    judged=False,
    width_s=25e-6,
    young_width=1.4,
    youth=29,
    sharpness=3,
    stranger=0.018,
    convincing=1.6,
    map_keep=0.7,
    map_capacity=12,
    bluntness=0.3,
    edge=0,
    caution=0.01,
    recent_keep=0.8,
    birth=11,
    birth_voice=0,
    birth_alias=0,
    challenge_keep=0.8,
    quorum=0,
    birth_margin=6,
    inherit=0.5,
    inherit_lead=0.5,
    knee=1.2,
    voice_power=0,
    audible=7,
    hold=4,
    faint=0.1,
    blip=0,
)


class Design(NamedTuple):
    """The kernel's arguments. It picks what it needs from `settings`, by name."""

    settings: dict[str, float]
    emphasis: NDArray[np.float32]
    network: NDArray[np.float32]


def _network(judged: bool, max_itd_s: float) -> NDArray[np.float32]:
    """The Network of csrc/trust.h. Unjudged, it gives every bin a weight of 1."""
    network = np.loadtxt(NETWORK, np.float32)
    # Reverberation pulls real microphones that are close together less than it does simulated ones.
    network[LESS_DIFFUSE] *= min(1, max_itd_s / BROAD_ITD_S)
    if not judged:
        network[:] = 0
        network[WEIGHT, -1] = 1
    return network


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
    possible = math.ceil(BEYOND_REACH * max_itd_s / step_s) + 3  # a peak is refined from five lags
    emphasis = hz**2 / (hz**2 + tuning.low_hz**2) * (3000 / (hz + 2000)) ** tuning.tilt
    settings = tuning._asdict() | {
        "rate": rate,
        "breadth": math.log2(np.clip(max_itd_s, *FITTED_ITDS_S) / FITTED_ITDS_S[1]),
        "even": not tuning.judged,
        "hop": hop,
        "factor": factor,
        "size": size,
        "window": min(size, round(tuning.window_s * low_rate)),
        "bins": len(hz),
        "bin_hz": low_rate / size,
        "lags": LAG_BLOCK * math.ceil(2 * possible / LAG_BLOCK),
        "possible": possible,
        "lag_step": step_s * low_rate,
        "reach": max_itd_s / step_s,
        "separation": tuning.separation_s / step_s,
        "width": tuning.width_s / step_s,
        "drift_limit": tuning.drift_limit_s / step_s,
    }
    return Design(settings, emphasis.astype(np.float32), _network(tuning.judged, max_itd_s))
