import math
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from avheadd import find_blobs
from avheadd.kernels.spots import LayoutError, Scanner
from avheadd.video.colours import colour_name, tint_of
from avheadd.video.looks import is_haloed
from bench.spot_frames import FORMATS, dappled, exposed, glow, lit_room
from tests.video import reference

SHAPE = 120, 160


@pytest.fixture
def rng():
    return np.random.default_rng(7)


def places(spots):
    return [(spot.x, spot.y) for spot in spots]


def nearest_px(spots, x, y):
    return min(math.dist(place, (x, y)) for place in places(spots))


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("peak, blur", [(60, 1.0), (40, 3), (150, 2), (900, 1.5), (3000, 4), (120, 9)])
def test_agrees_with_numpy(format, peak, blur, rng):
    for x, y in rng.uniform(50, 70, (5, 2)):
        frame = exposed(20 + glow(SHAPE, x, y, peak, blur), rng, format, noise=1)
        (spot,) = find_blobs(frame)
        expected = reference.measure(frame, spot.background, spot.background + spot.contrast)
        assert (spot.x, spot.y) == pytest.approx(expected.centre, abs=0.03)
        assert (spot.radius, spot.edge) == pytest.approx((expected.radius, expected.edge), rel=0.05, abs=0.05)
        assert spot.background + spot.contrast == pytest.approx(reference.brightness(frame).max(), abs=3)


@pytest.mark.parametrize("peak, blur", [(30, 1.5), (30, 4), (100, 0.6), (200, 2), (2000, 1), (2000, 12)])
def test_centroids_are_within_a_tenth_of_a_pixel(peak, blur, rng):
    errors = []
    for x, y in rng.uniform(55, 65, (60, 2)):
        spot = find_blobs(exposed(8 + glow(SHAPE, x, y, peak, blur), rng))[0]
        errors.append(math.dist((spot.x, spot.y), (x, y)))
    assert np.sqrt(np.mean(np.square(errors))) < 0.1


@pytest.mark.parametrize("radius", [1, 3, 8, 15, 25, 45])
def test_finds_a_drawn_disc_once(radius, rng):
    for x, y in rng.integers(100, 300, (20, 2)).tolist():
        frame = cv2.circle(np.zeros((480, 640), np.uint8), (x, y), radius, 255, -1)
        assert places(find_blobs(frame)) == [pytest.approx((x, y), abs=0.1)]


@pytest.mark.parametrize("angle_deg", [0, 20, 45, 90])
def test_a_smear_is_one_spot_at_its_middle(angle_deg, rng):
    step = np.array([math.cos(math.radians(angle_deg)), math.sin(math.radians(angle_deg))])
    light = sum(glow(SHAPE, *((80.3, 60.6) + along * step), 30, 1.5) for along in np.linspace(-14, 14, 57))
    (spot,) = find_blobs(exposed(20 + light, rng))
    assert (spot.x, spot.y) == pytest.approx((80.3, 60.6), abs=0.2)
    assert spot.elongation > 4


def test_an_edge_behind_the_spot_does_not_pull_it(rng):
    light = np.where(np.arange(SHAPE[1]) < 80, 40.0, 80.0) + glow(SHAPE, 80.2, 60.4, 150, 2)
    assert nearest_px(find_blobs(exposed(light, rng)), 80.2, 60.4) < 0.15


def test_a_pale_panel_behind_a_lamp_does_not_soften_its_edge(rng):
    light = np.full(SHAPE, 10.0)
    light[40:80, 60:100] = 115
    light[:, 63:66] = light[:, 94:97] = light[43:46] = 10
    light[cv2.circle(np.zeros(SHAPE, np.uint8), (80, 60), 12, 1, -1) > 0] = 900
    lamp = find_blobs(exposed(cv2.GaussianBlur(light, (0, 0), 0.8), rng))[0]
    assert (lamp.x, lamp.y) == pytest.approx((80, 60), abs=0.5)
    assert not is_haloed(lamp)


@pytest.mark.parametrize("x", [78.2, 79.1, 80.4])
def test_a_dark_bar_behind_a_light_with_one_colour_burnt_out_does_not_pull_it(x, rng):
    wall = np.full((*SHAPE, 3), 100.0)
    wall[:, 81:85] = 10
    light = wall + glow(SHAPE, x, 60.4, 1200, 1.6)[..., None] * (0.02, 1, 0.02)
    assert nearest_px(find_blobs(exposed(light, rng, "yuyv")), x, 60.4) < 0.5


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("level, noise", [(0, 0), (255, 0), (10, 2), (120, 2), (60, 8)])
def test_an_even_picture_has_no_spots(format, level, noise, rng):
    assert find_blobs(exposed(np.full((480, 640), float(level)), rng, format, noise)) == []


@pytest.mark.parametrize("format", FORMATS)
def test_the_led_comes_first_among_lamps_and_windows(format, rng):
    spot = find_blobs(exposed(lit_room((480, 640), rng), rng, format))[0]
    assert (spot.x, spot.y) == pytest.approx((320, 240), abs=0.1)


def test_strongest_first_and_a_hot_pixel_last(rng):
    light = 10 + glow(SHAPE, 30, 30, 110, 2) + glow(SHAPE, 120, 40, 220, 2) + glow(SHAPE, 70, 90, 160, 2)
    light[100, 130] = 255
    expected = [(120, 40), (70, 90), (30, 30), (130, 100)]
    assert places(find_blobs(exposed(light, rng))) == [pytest.approx(place, abs=0.2) for place in expected]


def test_finds_each_of_many_and_stops_at_128(rng):
    grid = [(x + 0.3, y + 0.6) for x in range(30, 620, 50) for y in range(30, 460, 50)]
    spots = find_blobs(exposed(10 + sum(glow((480, 640), x, y, 150, 1.5) for x, y in grid), rng))
    assert len(spots) == len(grid)
    assert max(nearest_px(spots, *place) for place in grid) < 0.1
    stars = np.zeros((1080, 1920), np.uint8)
    stars[12::24, 12::24] = 100
    stars[1068, 1908] = 200
    spots = find_blobs(stars)
    assert (len(spots), places(spots)[0]) == (128, (1908, 1068))


@pytest.mark.parametrize("format", ["yuyv", "bgr"])
@pytest.mark.parametrize(
    "name, bgr", [("red", (0.05, 0.07, 1)), ("green", (0.1, 1, 0.1)), ("blue", (1, 0.2, 0.05)), ("white", (1, 1, 1))]
)
@pytest.mark.parametrize("peak", [200, 5000])
def test_colour_is_the_lights_own_even_with_a_burnt_out_core(format, name, bgr, peak, rng):
    wall = np.array([30, 60, 90])
    (spot,) = find_blobs(exposed(wall + glow(SHAPE, 80, 60, peak, 2.5)[..., None] * bgr, rng, format))
    assert colour_name(tint_of(spot)) == name


@pytest.mark.parametrize("channels", [(), (2,), (3,)])
@pytest.mark.parametrize("shape", [(17, 18), (19, 70), (22, 130)])
def test_one_pixel_is_found_wherever_it_is(shape, channels):
    for y, x in np.ndindex(shape):
        frame = np.zeros((*shape, *channels), np.uint8)
        frame[y, x] = 200
        if 0 < y < shape[0] - 1 or 0 < x < shape[1] - 1:  # a corner has too few surroundings
            assert places(find_blobs(frame)) == [pytest.approx((x, y), abs=0.5)]


def test_a_spot_that_the_frame_cuts_says_so(rng):
    spots = find_blobs(exposed(10 + glow(SHAPE, 0.5, 60, 200, 2) + glow(SHAPE, 80, 60, 200, 2), rng))
    assert [spot.cut for spot in spots] == [False, True]


def test_any_view_of_an_array_gives_what_its_copy_does(rng):
    frame = exposed(dappled((200, 300), rng), rng, "bgr")
    frame.flags.writeable = False
    for view in frame[:, 100:], frame[::-1], frame[::2, ::2], frame[..., ::-1], frame[..., 1], frame.transpose(1, 0, 2):
        assert places(find_blobs(view)) == places(find_blobs(view.copy())) != []


def test_threads_do_not_disturb_each_other(rng):
    frames = [exposed(dappled((200 + 40 * number, 300), rng), rng) for number in range(4)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda frame: places(find_blobs(frame)), frames * 50))
    assert together == [places(find_blobs(frame)) for frame in frames] * 50


@given(st.integers(1, 70), st.integers(1, 70), st.sampled_from([(), (2,), (3,)]), st.floats(0, 1), st.integers(0, 99))
def test_any_picture_gives_finite_spots_in_order(height, pairs, channels, fill, seed):
    rng, shape = np.random.default_rng(seed), (height, 2 * pairs, *channels)
    spots = find_blobs((rng.integers(256, size=shape) * (rng.random(shape) < fill**4)).astype(np.uint8))
    for spot in spots:
        assert np.isfinite([getattr(spot, name) for name in dir(spot) if name[0] != "_"]).all()
        assert -1 <= spot.x <= 2 * pairs and -1 <= spot.y <= height and spot.radius > 0
    assert [spot.strength for spot in spots] == sorted((spot.strength for spot in spots), reverse=True)


@pytest.mark.parametrize(
    "image, advice",
    [
        (np.full(SHAPE, np.nan), "uint8"),
        (np.zeros(SHAPE, np.uint16), "uint8"),
        (np.zeros(SHAPE, np.int8), "uint8"),
        (np.zeros(100, np.uint8), r"not \(100,\)"),
        (np.zeros((*SHAPE, 4), np.uint8), r"not \(120, 160, 4\)"),
        (np.zeros((2, *SHAPE, 3), np.uint8), "BGR"),
        (np.zeros((0, 160), np.uint8), "160x0"),
        (np.zeros((1, 20_000), np.uint8), "16384"),
        (np.zeros((120, 161, 2), np.uint8), "pairs"),
    ],
)
def test_refuses_what_is_no_frame(image, advice):
    with pytest.raises(ValueError, match=advice):
        find_blobs(image)


def test_the_kernel_refuses_scattered_pixels_and_wild_hints():
    frame = np.zeros(SHAPE, np.uint8)
    with pytest.raises(LayoutError):
        Scanner().scan(frame[:, ::2])
    with pytest.raises(ValueError, match="finite"):
        Scanner().scan(frame, [(math.nan, 3)])
    with pytest.raises(TypeError):
        Scanner().scan(None)
    assert Scanner().scan(frame, [(-5, 3), (1e30, 0), (159.9, 119.9)]) == []
