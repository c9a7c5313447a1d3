"""Real voices and everyday sounds, through the measured rooms of a dummy head."""

import numpy as np
import pytest
from scipy.signal import fftconvolve

from avheadd import Locator
from bench import hearing_scenes as scenes
from bench.hearing import foremost as foremost_by_tick
from bench.hearing import lock_ms, onset
from tests.audio.sounds import foremost
from tests.support import DATA, needs_data

pytestmark = needs_data


@pytest.fixture(scope="module")
def places():
    return list(scenes.dummy_head(np.random.default_rng(0), repeats=3))


@pytest.fixture(scope="module")
def heard(places):
    """Each scene, with the foremost bearing and its confidence at each tick."""
    voices, noises = sorted((DATA / "speech").glob("*.wav")), (scenes.diffuse, scenes.fan, scenes.clatter)
    rendered = scenes.render(places, voices, noises, np.random.default_rng(0))
    return [(scene, *foremost_by_tick(scene)) for scene in rendered]


def test_talkers_are_found_quickly_and_held(heard):
    clear = [(scene, bearings) for scene, bearings, _ in heard if scene.snr_db >= 10]
    right = [abs(bearings - scene.truth)[np.isfinite(scene.truth)] <= 10 for scene, bearings in clear]
    assert np.concatenate(right).mean() > 0.92  # the moments before each lock count too
    assert np.percentile([lock_ms(*pair) for pair in clear], 80) <= 150


def test_steady_noise_is_no_source(heard):
    lead_ins = [bearings[: onset(scene, 0) - 2] for scene, bearings, _ in heard if scene.noise != "clatter"]
    assert np.isfinite(np.concatenate(lead_ins)).mean() < 0.01


def test_errors_fall_as_confidence_rises(heard):
    errors = np.concatenate([abs(bearings[:, None] - s.place.angles).min(axis=1) for s, bearings, _ in heard])
    confidence = np.concatenate([confidence for _, _, confidence in heard])
    wrong = [np.mean(errors[(low < confidence) & (confidence <= high)] > 10) for low, high in ((0, 0.7), (0.7, 0.97))]
    assert wrong[0] > 2 * wrong[1]
    assert np.mean(errors[confidence > 0.97] > 10) < min(wrong[1], 0.02)


@pytest.mark.parametrize("kind", ["dog_bark", "clock_tick", "rooster", "baby_cry", "person_sneeze"])
def test_everyday_sounds_are_located(places, kind):
    rng, errors = np.random.default_rng(0), []
    for place, path in zip(places, sorted((DATA / "sounds" / kind).iterdir()), strict=True):
        samples = scenes.diffuse(place, rng)
        sound = fftconvolve(scenes.read(path, place.rate)[:, None], place.responses[0], axes=0)[: 5 * place.rate]
        samples[place.rate :][: len(sound)] += 5 * sound / sound.std()
        itds = foremost(Locator(place.rate, place.spacing).process(samples), "itd_s")
        assert len(itds) > 40, path
        errors.append(abs(place.to_degrees(itds) - place.angles[0]))
    assert np.mean(np.concatenate(errors) <= 10) > 0.95
