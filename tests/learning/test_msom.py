import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from avheadd import MSOM

shapes = st.tuples(st.integers(1, 14), st.integers(1, 40), st.integers(1, 20), st.integers(1, 20))


def distances(weights, audio, visual):
    """Equation 8, or one of its factors."""
    product = np.ones(len(weights))
    if audio is not None:
        product *= np.linalg.norm(weights[:, : len(audio)] - audio, axis=1)
    if visual is not None:
        product *= np.linalg.norm(weights[:, -len(visual) :] - visual, axis=1)
    return product


def pulled(weights, cols, sample, node, rate, sigma):
    """Equations 5 and 6."""
    row, col = np.divmod(np.arange(len(weights)), cols)
    nearness = np.exp(-((row - row[node]) ** 2 + (col - col[node]) ** 2) / (2 * sigma**2))
    return weights + rate * nearness[:, None] * (sample - weights)


@given(shapes, st.floats(0, 1), st.floats(0.05, 20), st.integers(0, 99))
def test_steps_agree_with_numpy(shape, rate, sigma, seed):
    som, rng = MSOM(*shape, seed=seed), np.random.default_rng(seed + 100)
    for _ in range(4):
        audio, visual, before = rng.random(shape[2]), rng.random(shape[3]), som.weights.astype(float)
        for given_audio, given_visual in ((audio, None), (None, visual), (audio, visual)):
            expected, node = distances(before, given_audio, given_visual), som.winner(given_audio, given_visual)
            assert expected[node] == pytest.approx(expected.min(), rel=1e-4, abs=1e-6)
            assert np.array_equal(np.concatenate(som.infer(given_audio, given_visual)), before[node])
        assert som.learn(audio, visual, rate, sigma) == node
        assert som.weights == pytest.approx(pulled(before, shape[1], np.r_[audio, visual], node, rate, sigma), abs=1e-5)


def test_either_modality_gives_the_other():
    som, rng, looks = MSOM(13, 9, 6, 6), np.random.default_rng(1), [3, 5, 0, 1, 4, 2]

    def scores(label):
        return 0.3 * rng.random(6) + 0.7 * np.eye(6)[label]

    for sound in rng.integers(0, 6, 600):
        som.learn(scores(sound), scores(looks[sound]))
    assert [som.infer(audio=scores(sound)).visual.argmax() for sound in range(6)] == looks
    assert [som.infer(visual=scores(look)).audio.argmax() for look in looks] == list(range(6))


def test_a_chosen_node_learns_alone_without_a_neighbourhood():
    som = MSOM(3, 3, 2, 1)
    expected = som.weights
    expected[4] = 1, 0, 0.5
    som.learn([1, 0], [0.5], rate=1, sigma=0, node=4)
    assert som.weights == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    "scores",
    [[1, 0, 1], np.float32([1, 0, 1]), np.float16([1, 0, 1]), np.array([1, 0, 1], ">f8"), np.array([True, False, True]),
     np.array([1.0, 9, 0, 9, 1])[::2], np.array([1.0, 0, 1])[::-1]],
)  # fmt: skip
def test_scores_of_any_type_and_stride_mean_the_same(scores):
    som, plain = MSOM(4, 4, 3, 3), MSOM(4, 4, 3, 3)
    som.learn(scores, scores)
    plain.learn(np.array([1.0, 0, 1]), np.array([1.0, 0, 1]))
    assert np.array_equal(som.weights, plain.weights)


@pytest.mark.parametrize(
    "arguments",
    [{"visual": np.zeros(3)}, {"visual": np.zeros((1, 2))}, {"visual": np.array([0, np.nan])}, {"audio": [np.inf, 0]},
     {"audio": [1e30, 0]}, {"visual": None}, {"audio": np.float64(1)}, {"rate": 2}, {"rate": np.nan}, {"sigma": -1},
     {"node": 9}, {"node": -1}],
)  # fmt: skip
def test_bad_input_is_refused_and_teaches_nothing(arguments):
    som = MSOM(3, 3, 2, 2)
    before = som.weights
    with pytest.raises(ValueError):
        som.learn(**{"audio": [1, 0], "visual": [0, 1], **arguments})
    assert np.array_equal(som.weights, before)


@pytest.mark.parametrize("shape", [(0, 1, 1, 1), (2, 2, -1, 1), (2**16, 2**16, 1, 1)])
def test_impossible_maps_are_refused(shape):
    with pytest.raises(ValueError):
        MSOM(*shape)


def test_inference_needs_a_modality():
    with pytest.raises(ValueError, match="audio scores, visual scores or both"):
        MSOM(2, 2, 1, 1).infer()


def test_weights_never_turn_denormal():
    som = MSOM(1, 1, 1, 1)
    for _ in range(260):
        som.learn([0.0], [0.0])
    assert not ((som.weights > 0) & (som.weights**2 < np.finfo(np.float32).tiny)).any()


def test_a_pickled_map_is_an_equal_and_separate_one():
    som = MSOM(5, 7, 3, 2, seed=4)
    twin = pickle.loads(pickle.dumps(som))
    assert np.array_equal(twin.weights, som.weights)
    twin.learn([1, 0, 0], [0, 1])
    assert not np.array_equal(twin.weights, som.weights)
