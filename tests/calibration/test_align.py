import numpy as np
import pytest

from avheadd.calibration import CalibrationError, align
from avheadd.calibration.spline import Knots
from bench.calibration import POSTER_MIC_MM, azimuth_error_deg, mic_error_mm, solve, to_head
from bench.calibration_scenarios import PHONE_LENGTH, POSTER_TABLE_3, handheld, poster, sphere
from bench.calibration_table import ecm, errors_mm, joint, naive


@pytest.fixture(scope="module")
def waved():
    return handheld(7)


def test_a_spline_and_its_slope_reproduce_a_cubic():
    knots, times = Knots(0, 2), np.linspace(0, 2, 200)
    coefficients = np.linalg.lstsq(knots.basis(times).toarray(), times**3)[0]
    assert knots.basis(times) @ coefficients == pytest.approx(times**3)
    assert knots.basis(times, slope=True) @ coefficients == pytest.approx(3 * times**2, abs=1e-8)


@pytest.mark.parametrize("name", ["N0", "N1", "N2R"])
def test_half_the_posters_errors(name):
    left, right, path, _ = np.mean([errors_mm(joint, *poster(name, seed)) for seed in range(4)], axis=0)
    assert (left + right) / 2 < POSTER_MIC_MM[name]
    assert path < max(POSTER_TABLE_3[name][2] / 2, 0.05)


def test_the_posters_methods_rank_as_it_says():
    run = poster("N1", 0)
    ours, theirs, plain = (errors_mm(method, *run)[2] for method in (joint, lambda seen: ecm(seen, 100), naive))
    assert ours < theirs < plain / 5


def test_a_hand_waved_minute():
    rows = []
    for recording, truth in map(handheld, range(10)):
        fit = solve(recording)
        assert fit.channel_delay == 0
        misses = np.linalg.norm(fit.path(recording.t_video) - to_head(truth.path(recording.t_video)), axis=1)
        clock, in_view = abs(fit.clock_offset - truth.offset), azimuth_error_deg(fit, truth, 0)[0]
        rows.append([mic_error_mm(fit, truth).max(), clock, in_view, np.median(misses)])
    assert (np.percentile(rows, 90, axis=0) < [8, 1.5e-3, 0.1, 0.03]).all()


def test_a_channel_delay_is_found():
    fit = solve(handheld(1, channel_skew=1 / 48_000)[0])
    assert fit.channel_delay == pytest.approx(-1 / 48_000, abs=3e-6)


def test_a_ball_needs_the_solid_model():
    recording, truth = handheld(2, head=sphere)
    solid, flat = (azimuth_error_deg(solve(recording, head=head), truth, 0)[1] for head in ("solid", "open"))
    assert solid < 1 < 3 < flat


def test_a_wobbling_phone_needs_its_offset():
    recording, truth = handheld(6, phone_wobble_deg=12)
    told, untold = (solve(recording, speaker_offset=(down, 0)) for down in (PHONE_LENGTH, 0))
    assert azimuth_error_deg(told, truth, 0)[0] < 0.5
    assert mic_error_mm(told, truth).max() < 50 < mic_error_mm(untold, truth).max()
    assert 0.5 < told.judgement.held_out_deg < 2


def test_the_held_out_error_grows_with_echoes(waved):
    clean, echoing = (solve(seen).judgement.held_out_deg for seen in (waved[0], handheld(7, room_bias=8e-6)[0]))
    assert clean < 0.15
    assert 0.6 < echoing < 1.5


def test_order_epoch_repeats_and_nans_change_nothing(waved):
    seen, _ = waved
    order, epoch = np.random.default_rng(0).permutation(len(seen.t_video)), 1.8e9
    video_t, uvd = np.r_[seen.t_video[order], seen.t_video[:9], 5], np.r_[seen.f[order], seen.f[:9], [[0, np.nan, 1]]]
    fit, clean = align(video_t + epoch, uvd.tolist(), seen.t_audio[::-1] + epoch, -seen.itd[::-1]), solve(seen)
    assert fit.left == pytest.approx(clean.left, abs=1e-4)
    assert fit.path(epoch + 30) == pytest.approx(clean.path(30), abs=1e-4)


def test_a_long_absence_is_bridged():
    seen, truth = handheld(3, duration=150)
    kept = abs(seen.t_video - 75) > 45
    fit = align(seen.t_video[kept], seen.f[kept], seen.t_audio, -seen.itd)
    assert azimuth_error_deg(fit, truth, 0)[0] < 0.1
    assert np.isfinite(fit.path(np.arange(-5, 160))).all()


@pytest.mark.parametrize("offset", [-0.5, 0.5])
def test_clocks_half_a_second_apart(waved, offset):
    seen, truth = waved
    fit = align(seen.t_video, seen.f, seen.t_audio - truth.offset + offset, -seen.itd)
    assert fit.clock_offset == pytest.approx(offset, abs=1.5e-3)


@pytest.mark.parametrize(
    ("shape", "advice"),
    [
        ("still", "hardly moved"),
        ("line", "too flat"),
        ("level", "too flat.*top of the view"),
        ("tilted", "too flat"),
        ("depth", "too flat.*0.5 m"),
        ("narrow", "too narrow.*left edge"),
        ("far", "0.5 m from the head"),
        ("circle", "Zigzag"),
    ],
)
def test_bad_waving_gets_advice(shape, advice):
    with pytest.raises(CalibrationError, match=advice):
        solve(handheld(0, shape=shape)[0])


@pytest.mark.parametrize(
    ("spoil", "advice"),
    [
        (lambda vt, uvd, at, itd: (vt, uvd, at, -itd), "swapped"),
        (lambda vt, uvd, at, itd: ([], [], at, itd), "no light"),
        (lambda vt, uvd, at, itd: (vt, uvd, [], []), "no noise"),
        (lambda vt, uvd, at, itd: (vt, uvd, at, 0 * itd), "no noise"),
        (lambda vt, uvd, at, itd: (vt, uvd, at, 0 * itd + 2e-4), "no noise"),
        (lambda vt, uvd, at, itd: (vt, uvd, at, np.random.default_rng(0).permutation(itd)), "didn't follow"),
        (lambda vt, uvd, at, itd: (vt, uvd, at, itd[::-1]), "didn't follow"),
        (lambda vt, uvd, at, itd: (vt, uvd, at + 500, itd), "together"),
        (lambda vt, uvd, at, itd: (vt, uvd[:, [1, 0, 2]], at, itd), "side by side"),
        (lambda vt, uvd, at, itd: (vt[:100], uvd[:100], at, itd), "under 8 s"),
        (lambda vt, uvd, at, itd: (vt, 0 * uvd, at, itd), "hardly moved"),
        (lambda vt, uvd, at, itd: (vt * 1e9, uvd, at * 1e9, itd), "seconds"),
        (lambda vt, uvd, at, itd: (vt, uvd, at, itd * 48_000), "seconds"),
    ],
)
def test_a_useless_recording_is_refused_with_the_cause(waved, spoil, advice):
    seen, _ = waved
    with pytest.raises(CalibrationError, match=advice):
        align(*spoil(seen.t_video, seen.f, seen.t_audio, -seen.itd))


def test_unchecked_a_swapped_pair_is_fitted_as_it_is(waved):
    seen, truth = waved
    fit = align(seen.t_video, seen.f, seen.t_audio, seen.itd, check=False)
    assert fit.left == pytest.approx(to_head(truth.right), abs=0.008)


def test_mismatched_arrays_are_named(waved):
    seen, _ = waved
    with pytest.raises(ValueError, match="uvd must be"):
        align(seen.t_video, seen.f.T, seen.t_audio, seen.itd)
