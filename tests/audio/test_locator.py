import csv

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from avheadd import Locator
from avheadd.geometry.ears import Ears
from avheadd.units import SECOND
from tests.audio.sounds import SPACING, bursts, delayed, foremost, itd_of, recording, with_hiss
from tests.support import DATA, needs_data


@pytest.mark.parametrize("rate", [8000, 11_025, 16_000, 22_050, 44_100, 48_000, 96_000, 192_000, 384_000])
@pytest.mark.parametrize("azimuth", [-70, 3.3, 41])
def test_the_delay_is_found_to_two_microseconds_at_any_rate(rate, azimuth):
    sounds = Locator(rate, SPACING).process(recording(azimuth, rate, seconds=1))
    assert np.median(foremost(sounds, "itd_s")) == pytest.approx(itd_of(azimuth), abs=2e-6)
    assert foremost(sounds) == pytest.approx(azimuth, abs=2)
    assert {source.id for sound in sounds for source in sound.sources} == {1}


@pytest.mark.parametrize("spacing", [0.02, 0.0646, 0.3, 1.0])
def test_any_spacing_serves(spacing):
    sounds = Locator(48_000, spacing).process(recording(-35, 48_000, 1, spacing))
    assert np.median(foremost(sounds, "itd_s")) == pytest.approx(itd_of(-35, spacing), abs=3e-6)


@pytest.mark.parametrize("rate", [16_000, 48_000])
def test_the_first_bearing_comes_within_two_hops_and_never_before_the_sound(rate):
    first = next(sound for sound in Locator(rate, SPACING).process(recording(50, rate)) if sound.sources)
    assert 0.5 < first.t / SECOND <= 0.52
    assert first.sources[0].azimuth_deg == pytest.approx(50, abs=2)


@pytest.mark.parametrize("gain", [1e-4, 9, 32_768])
def test_the_level_makes_no_difference(gain):
    usual, scaled = (Locator(16_000, SPACING).process(recording(20) * np.float32(g)) for g in (1, gain))
    assert foremost(scaled) == pytest.approx(foremost(usual), abs=0.01)


def test_a_dc_offset_makes_no_difference():
    sounds = Locator(48_000, SPACING).process(0.1 * recording(-50, 48_000) + np.float32([0.3, -0.2]))
    assert len(foremost(sounds)) > 150
    assert foremost(sounds) == pytest.approx(-50, abs=1)


def test_the_bearing_comes_from_the_ears_it_is_given():
    ears = Ears.spaced(SPACING, "solid")
    itd = float(ears.itd([2 * np.cos(1.3), 2 * np.sin(1.3), 0]))
    samples = with_hiss(delayed(bursts(16_000), itd, 16_000))
    assert foremost(Locator(16_000, ears).process(samples)) == pytest.approx(np.degrees(1.3), abs=1)
    # Taken for an open head, the delay is longer than seems possible. It is still found, once it is sure.
    assert foremost(Locator(16_000, SPACING).process(samples), "itd_s")[1:] == pytest.approx(itd, abs=3e-6)


def test_a_noise_that_starts_and_stays_is_heard_and_then_ignored():
    noise = 0.05 * np.random.default_rng(0).normal(size=8 * 16_000) * (np.arange(8 * 16_000) > 16_000)
    sounds = Locator(16_000, SPACING).process(with_hiss(delayed(noise, itd_of(30), 16_000)))
    heard = [sound.t / SECOND for sound in sounds if sound.sources]
    assert heard[0] == pytest.approx(1, abs=0.03)
    assert heard[-1] < 5.5


@pytest.mark.parametrize("before", [0, 0.05], ids=["after zeros", "after a fainter one"])
def test_a_hiss_from_nowhere_that_swells_is_no_source(before):
    envelope = np.interp(np.arange(48_000), [8000, 9600], [before, 1])[:, None]
    hisses = (0.01 * envelope * np.random.default_rng(seed).normal(size=(48_000, 2)) for seed in range(10))
    assert sum(foremost(Locator(16_000, SPACING).process(hiss)).size > 0 for hiss in hisses) <= 1


def test_a_tone_that_fits_several_bearings_gives_no_confident_one():
    t = np.arange(16_000) / 16_000
    tone = 0.1 * np.sin(2 * np.pi * 3100 * t) * np.sin(np.pi * np.clip((t - 0.5) / 0.4, 0, 1)) ** 2
    unsure = Locator(16_000, SPACING).process(with_hiss(delayed(tone, itd_of(20), 16_000)))
    sure = Locator(16_000, SPACING).process(recording(20, seconds=1))
    assert (foremost(unsure, "confidence") < 0.6).all()
    assert np.median(foremost(sure, "confidence")) > 0.97


@given(st.lists(st.integers(0, 16_000), max_size=12))
def test_results_do_not_depend_on_how_the_stream_is_cut(cuts):
    samples, locator = recording(30, seconds=1), Locator(16_000, SPACING)
    in_pieces = [sound for piece in np.split(samples, sorted(cuts)) for sound in locator.process(piece)]
    assert in_pieces == Locator(16_000, SPACING).process(samples)
    assert [sound.t for sound in in_pieces] == [n * SECOND // 16_000 for n in range(locator.hop, 16_001, locator.hop)]


def test_other_layouts_and_types_are_converted():
    samples = recording(30)
    expected = Locator(16_000, SPACING).process(samples)
    for form in (np.asfortranarray(samples), samples.astype(float), np.repeat(samples, 2, axis=1)[:, ::2]):
        assert Locator(16_000, SPACING).process(form) == expected


@pytest.mark.parametrize("bad", [np.zeros(256), np.zeros((2, 256)), np.zeros((256, 1)), np.zeros((4, 4, 2))])
def test_wrong_shapes_are_refused(bad):
    with pytest.raises(ValueError, match=r"\(n, 2\)"):
        Locator(16_000, SPACING).process(bad)


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf, 1e30])
def test_refused_samples_change_nothing(value):
    samples, locator = recording(30), Locator(16_000, SPACING)
    spoilt = samples.copy()
    spoilt[-1, 1] = value
    with pytest.raises(ValueError, match="finite"):
        locator.process(spoilt)
    assert locator.process(samples) == Locator(16_000, SPACING).process(samples)


@pytest.mark.parametrize(("rate", "spacing"), [(16, 0.1), (np.nan, 0.1), (16_000, 16), (16_000, 0), (16_000, np.nan)])
def test_impossible_settings_are_refused(rate, spacing):
    with pytest.raises(ValueError, match="must be"):
        Locator(rate, spacing)


@needs_data
def test_live_recordings_are_located_within_five_degrees():
    rows = list(csv.DictReader((DATA / "live" / "truth.csv").read_text().splitlines()))
    assert rows
    for row in rows:
        samples, rate = soundfile.read(DATA / "live" / row["file"], dtype="float32")
        pair = samples[:, [int(row["left_ch"]), int(row["right_ch"])]]
        errors = foremost(Locator(rate, float(row["spacing_m"])).process(pair)) - float(
            row["azimuth_deg_left_positive"]
        )
        assert len(errors) > 250, row
        assert np.percentile(abs(errors), 90) < 5, row
