import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from avheadd.audio.tuning import STEADY, USUAL, design
from avheadd.kernels.hearing import Listener
from tests.audio.reference import Reference
from tests.audio.sounds import recording

DESIGN = design(16_000, 470e-6, USUAL)


@pytest.mark.parametrize("tuning", [USUAL, STEADY], ids=["usual", "steady"])
@pytest.mark.parametrize("rate", [4000, 8000, 16_000, 44_100, 48_000, 96_000, 192_000])
def test_the_evidence_agrees_with_numpy(rate, tuning):
    plan, samples = design(rate, 470e-6, tuning), recording(25, rate)
    kernel, done, errors = Listener(*plan), 0, []
    for end, expected in Reference(plan).run(samples):
        kernel.process(samples[done:end])
        done = end
        errors.append(abs(kernel.evidence - expected).max() / (1 + abs(expected).max()))
    assert len(errors) > 20
    # Rounding can tip one bin's noise gate, so the rare hop differs a little more.
    assert np.median(errors) < 3e-4
    assert max(errors) < 0.02


@pytest.mark.parametrize(
    "samples",
    [
        np.zeros((128, 2)),
        np.zeros((128, 2), np.int32),
        np.zeros((128, 3), np.float32),
        np.zeros((128, 4), np.float32)[:, ::2],
        np.zeros((256, 2), np.float32)[::2],
        np.zeros((128, 2), np.float32)[::-1],
        np.zeros((128, 2), ">f4"),
        np.full((128, 2), np.nan, np.float32),
        None,
    ],
)
def test_wrong_samples_are_refused(samples):
    with pytest.raises((ValueError, TypeError)):
        Listener(*DESIGN).process(samples)


@pytest.mark.parametrize(
    "change",
    [
        {"size": 500},
        {"size": 1 << 20},
        {"window": 9999},
        {"hop": 0},
        {"hop": 600},
        {"bins": 0},
        {"lags": 33},
        {"possible": 999},
        {"factor": 0},
        {"reach": 0},
        {"birth": np.nan},
    ],
)
def test_impossible_settings_are_refused(change):
    with pytest.raises(ValueError, match=next(iter(change))):
        Listener(*DESIGN._replace(settings=DESIGN.settings | change))


@pytest.mark.parametrize("network", [DESIGN.network[1:], DESIGN.network[:, 1:].copy(), DESIGN.network * np.nan])
def test_a_wrong_network_is_refused(network):
    with pytest.raises(ValueError, match="network"):
        Listener(*DESIGN._replace(network=network))


@pytest.mark.parametrize(("turned", "speed"), [(np.nan, 0), (0, np.inf)])
def test_a_move_that_is_not_finite_is_refused(turned, speed):
    with pytest.raises(ValueError, match="finite"):
        Listener(*DESIGN).move(turned, speed)


@given(arrays(np.float32, (40, 2), elements=st.floats(-(2**33), 2**33, width=32)), st.integers(1, 200))
def test_any_accepted_samples_give_finite_results(pattern, stretch):
    kernel = Listener(*DESIGN)
    hops = kernel.process(np.repeat(pattern, stretch, axis=0)) + kernel.process(recording(10, seconds=1))
    assert hops
    assert np.isfinite([value for hop in hops for source in hop for value in source]).all()
    assert np.isfinite(kernel.evidence).all()
