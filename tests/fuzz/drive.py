"""`python -m tests.fuzz.drive KERNEL SEED ROUNDS` feeds a kernel random and extreme input, through its public class.

It prints the kernel's file, then how many rounds gave a result: a source, a spot or a node."""

import math
import sys
from importlib import import_module

import numpy as np
import pytest

import avheadd

NOT_FINITE = (math.nan, math.inf, -math.inf)


def pick(dice, *choices):
    return choices[dice.integers(len(choices))]


def spread(dice, low, high):
    """Evenly in its logarithm, and often at either end."""
    return pick(dice, low, high, *np.exp(dice.uniform(math.log(low), math.log(high), 6)))


def rearranged(dice, array):
    """The same values, laid out otherwise. Each block ends where its values do, so that a read beyond them shows."""
    axis = dice.integers(array.ndim)
    match dice.integers(6):
        case 0:
            return np.flip(np.flip(array, axis).copy(), axis)
        case 1:
            return np.repeat(array, 2, axis)[(slice(None),) * axis + (slice(1, None, 2),)]
        case 2:
            return np.asfortranarray(array)
        case 3:  # unaligned, and read-only
            return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)
        case 4:  # a crop of something wider
            return np.concatenate([array, array], axis)[(slice(None),) * axis + (slice(array.shape[axis], None),)]
    return array.copy()


def spoiled(dice, array):
    array = array.copy()
    array.flat[pick(dice, 0, -1, dice.integers(array.size))] = pick(dice, *NOT_FINITE)
    return array


def refuses(function, *arguments):
    with pytest.raises(ValueError):
        function(*arguments)


def sound(dice, count, longest_delay):
    """A stretch of one kind, from a direction that may be impossible."""
    t = np.arange(count)
    source = pick(
        dice,
        *[dice.normal(size=count)] * 4,
        np.sin(t * dice.uniform(0, math.pi)),
        np.sign(np.sin(t * dice.uniform(0, 1))),
        (-1.0) ** t,
        np.ones(count),
        1.0 * (dice.random(count) < 0.002),
    )
    pair = np.stack([source, np.roll(source, round(dice.uniform(-1.6, 1.6) * longest_delay))], 1)
    pair += dice.normal(size=pair.shape) * pick(dice, 0, 0.01, 1)
    level = pick(dice, 0, spread(dice, 1e-44, 1e-5), spread(dice, 1, 1e37), *[spread(dice, 1e-4, 0.5)] * 6)
    return (pair * level * pick(dice, *[(1, 1)] * 6, (1, -1), (1, 0), (1e-6, 1))).astype(np.float32)


def hearing(dice):
    refuses(avheadd.Locator, pick(dice, 0, -8000, 3999, 768_001, *NOT_FINITE), 0.16)
    refuses(avheadd.Locator, 48_000, pick(dice, 0, -0.1, 1.01, *NOT_FINITE))
    rate = pick(dice, 16_000, 44_100, 48_000, *[spread(dice, 4000, 768_000)] * 3)
    spacing = spread(dice, 0.01, 1.0)
    locator, fed, results = avheadd.Locator(rate, spacing, steady=dice.random() < 0.25), 0, []
    for _ in range(dice.integers(1, 16)):
        count = pick(dice, 0, 1, locator.hop - 1, locator.hop, *dice.integers(20 * locator.hop, size=4))
        samples = sound(dice, count, spacing / 343 * rate)
        if count:
            refuses(locator.process, spoiled(dice, samples))
        refuses(locator.process, pick(dice, samples[:, 0], samples[:, :1], np.tile(samples, 2), samples[None]))
        if dice.random() < 0.2:
            turned = pick(dice, -1, 1) * pick(dice, spread(dice, 1e-3, 4), spread(dice, 1e-30, 1e38))
            locator.kernel.move(turned, pick(dice, 0, 1, spread(dice, 1e-30, 1e38)))
        if dice.random() < 0.05:
            locator.kernel.interrupt()
        given = rearranged(dice, samples.astype(pick(dice, "f4", "f4", "f8", ">f4")))
        try:
            results += locator.process(given)
            fed += count
        except ValueError:
            assert abs(samples).max() > 1
    assert len(results) == fed // locator.hop
    sources = [source for result in results for source in result.sources]
    for source in sources:
        assert abs(source.itd_s) < 0.01 and abs(source.azimuth_deg) <= 90 and 0 <= source.confidence <= 1, source
    return bool(sources)


def picture(dice, height, width):
    """Grey levels, with lights of any shape that may lie across the edges."""
    y, x = np.ogrid[:height, :width]
    pitch = dice.integers(1, 20)
    lattice = 255.0 * ((x % (2 * pitch) < pitch) & (y % (2 * pitch) < pitch))
    image = pick(dice, *[dice.uniform(0, 100)] * 4, 0, 255, 255 * x / width, lattice) + np.zeros((height, width))
    image += dice.standard_normal(image.shape, np.float32) * pick(dice, 0, 0, 2, 10, 200)
    for _ in range(pick(dice, 0, 1, 1, 3, 10)):
        centre_x, centre_y = (pick(dice, 0, side - 1, *dice.uniform(-2, side + 2, 3)) for side in (width, height))
        radius = spread(dice, 0.3, 100)
        distance = np.hypot((x - centre_x) / radius, (y - centre_y) / radius / pick(dice, 1, 1, spread(dice, 0.1, 10)))
        image += spread(dice, 20, 2000) * pick(dice, np.exp(-(distance**2)), distance < 1, abs(distance - 1) < 0.2)
    return image


def side(dice):
    return pick(dice, dice.integers(1, 10), 2 ** dice.integers(3, 9) + dice.integers(-1, 2), dice.integers(1, 400))


def spots(dice):
    from avheadd.kernels.spots import Scanner

    height, width = pick(dice, *[(side(dice), side(dice))] * 30, (dice.integers(1, 9), 16_384), (16_384, 2))
    depth = pick(dice, 1, 2, 3)
    grey = picture(dice, height, width + width % 2 * (depth == 2))
    image = (grey[..., None] * pick(dice, 1, dice.random(depth)) + np.zeros(depth)).clip(0, 255).astype(np.uint8)
    if depth == 1 and dice.random() < 0.8:
        image = image[..., 0].copy()
    shapes = (0, 8), (8, 0), (8,), (8, 8, 4), (8, 8, 0), (8, 7, 2), (1, 16_385), (2, 2, 2, 2)
    refuses(avheadd.find_blobs, pick(dice, np.zeros(pick(dice, *shapes), np.uint8), image.astype(np.float32)))

    found = avheadd.find_blobs(rearranged(dice, image))
    # A new Scanner has no memory to spare, and nothing left over from another frame.
    assert [(spot.x, spot.y) for spot in found] == [(spot.x, spot.y) for spot in Scanner().scan(image)]
    avheadd.find_blobs(np.broadcast_to(image[:1], image.shape))

    def place(side):
        return pick(dice, 0, -0.6, side - 1, side - 0.4, side, -1e300, 3e9, *dice.uniform(0, side, 7))

    refuses(Scanner().scan, image, [(0, pick(dice, *NOT_FINITE))])
    hinted = Scanner().scan(image, [(place(width), place(height)) for _ in range(pick(dice, 1, 8, 64))])
    for spot in found + hinted:
        figures = [getattr(spot, name) for name in dir(spot) if not name.startswith("_")]
        assert np.isfinite(figures).all() and -1 <= spot.x <= image.shape[1] and -1 <= spot.y <= height, spot
    return bool(found)


def msom(dice):
    rows, cols, n_audio, n_visual = (round(spread(dice, 1, 70)) for _ in range(4))
    refuses(avheadd.MSOM, *dice.permutation([rows, cols, n_audio, pick(dice, 0, -1, 2**31 - 1)]))
    som = avheadd.MSOM(rows, cols, n_audio, n_visual)

    def scores(count):
        values = pick(dice, dice.random(count), dice.choice([-1, 0, 1], count)) * pick(
            dice, 1, spread(dice, 1e-44, 1e6)
        )
        return rearranged(dice, values.astype(pick(dice, "f4", "f8", ">f4", ">f8", "i8")))

    for _ in range(10):
        audio, visual, before = scores(n_audio), scores(n_visual), som.weights
        wrong = pick(dice, spoiled(dice, visual.astype("f4")), np.full(n_visual, 1e300), visual[1:], visual[None])
        refuses(pick(dice, som.learn, som.infer), audio, wrong)
        refuses(som.learn, audio, visual, *dice.permutation([0.5, pick(dice, -1, *NOT_FINITE)]))
        refuses(som.learn, audio, visual, 0.5, 1, pick(dice, -1, rows * cols))
        assert np.array_equal(som.weights, before)

        rate, sigma = pick(dice, 0, 1, dice.random()), pick(dice, 0, 1, spread(dice, 1e-44, 1e6))
        assert 0 <= som.learn(audio, visual, rate, sigma, pick(dice, None, None, 0, rows * cols - 1)) < rows * cols
        guess = som.infer(*pick(dice, (audio, visual), (audio.tolist(), None), (None, visual)))
        assert (len(guess.audio), len(guess.visual)) == (n_audio, n_visual)
    som.weights = som.weights  # what it has learnt, it must be able to load
    return True


DRIVERS = {"hearing": hearing, "msom": msom, "spots": spots}

if __name__ == "__main__":
    name, seed, rounds = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
    print(import_module(f"avheadd.kernels.{name}").__file__)
    print(sum(DRIVERS[name](np.random.default_rng([seed, index])) for index in range(rounds)))
