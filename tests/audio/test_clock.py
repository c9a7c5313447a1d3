"""PortAudio's timestamps can stay at zero on ALSA, so capture times rest on the sample count and arrivals alone."""

import numpy as np
import pytest

from avheadd.audio.clock import SampleClock
from avheadd.units import MILLISECOND, SECOND

RATE, HOP, BLOCK = 48_000, 384, 8 * MILLISECOND


def captured(count, drift=0.0):
    return np.round(5 * SECOND + np.arange(1, count + 1) * BLOCK * (1 + drift)).astype(int)


def jittered(times):
    late = np.random.default_rng(0).exponential(2 * MILLISECOND, len(times)).astype(int)
    return np.maximum.accumulate(times + late)


def stamps(arrivals, clock=None):
    if not clock:
        clock = SampleClock(RATE)
        clock.anchor(5 * SECOND + 3 * MILLISECOND, 0)
    return np.array([clock.stamp(HOP, int(arrived)) for arrived in arrivals])


@pytest.mark.parametrize("drift", [0, 300e-6, -300e-6, 3e-3])
def test_times_follow_a_drifting_card_through_jitter(drift):
    truth = captured(10_000, drift)
    times = stamps(jittered(truth))
    assert (np.diff(times) > 0).all()
    assert abs(times - truth).max() < BLOCK
    assert abs(times - truth)[200:].max() < 0.3 * MILLISECOND + 2 * abs(drift) * SECOND


def test_blocks_that_come_in_bursts_keep_their_own_times():
    truth = captured(2000)
    assert abs(stamps(np.repeat(truth[9::10], 10)) - truth)[20:].max() < MILLISECOND


@pytest.mark.parametrize("stall_at", range(500, 625, 25))
def test_a_backlog_after_a_stall_keeps_its_times(stall_at):
    truth = captured(1500)
    arrivals = jittered(truth)
    arrivals[stall_at:] = np.maximum(arrivals[stall_at:], truth[stall_at] + 1400 * MILLISECOND)
    assert abs(stamps(arrivals) - truth).max() < BLOCK


def test_an_overflow_skips_the_lost_samples():
    truth, clock = captured(1000), SampleClock(RATE)
    clock.anchor(5 * SECOND, 0)
    before = stamps(jittered(truth[:400]), clock)
    clock.anchor(int(truth[502]) + MILLISECOND, waiting=3 * HOP)
    assert clock.count == pytest.approx(500 * HOP, abs=HOP)
    after = stamps(np.maximum(jittered(truth[500:]), truth[502] + MILLISECOND), clock)
    assert (np.diff([*before, *after]) > 0).all()
    assert abs(after - truth[500:]).max() < BLOCK


def test_a_loss_that_the_card_does_not_report_is_made_up():
    truth = np.delete(captured(1500), range(400, 410))
    assert abs(stamps(jittered(truth)) - truth)[900:].max() < MILLISECOND
