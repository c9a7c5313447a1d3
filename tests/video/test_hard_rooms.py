"""Rooms of the accuracy benchmark that each hold one kind of trap."""

import numpy as np
import pytest

from bench.seeing_accuracy import Tally, percent, score
from bench.seeing_scenes import KINDS


def scored(kind: str, seed: int, number: int, seconds: float) -> Tally:
    return score(KINDS[kind](np.random.default_rng((seed, list(KINDS).index(kind), number))), seconds)


@pytest.mark.parametrize(
    "kind, seed, number",
    [
        pytest.param("white torch", 24, 6, id="torch beside a window"),
        pytest.param("white torch", 31, 6, id="torch misshapen by a lamp"),
        pytest.param("torch, short exposure", 21, 0, id="torch before a window bar"),
        pytest.param("torch, short exposure", 33, 9, id="torch tinted by a lamp"),
        pytest.param("torch, short exposure", 31, 9, id="torch before a pale pane"),
        pytest.param("saturated", 6, 2, id="glare that spreads over a screen"),
        pytest.param("fixed", 113, 11, id="dim LED crowded in one picture"),
        pytest.param("three at once", 14, 5, id="orange LED that moves like a nearer red one"),
        pytest.param("three at once", 13, 8, id="red LED behind an orange one"),
        pytest.param("before a mirror", 22, 0, id="reflection seen before its source"),
    ],
)
def test_the_right_lights_are_followed(kind: str, seed: int, number: int) -> None:
    assert percent(scored(kind, seed, number, 2.5).right) > 93


@pytest.mark.parametrize(
    "kind, seed, number",
    [
        pytest.param("no LED, grey cameras", 21, 10, id="lamp softened by a turn"),
        pytest.param("no LED", 36, 4, id="ripple on a nearly white surface"),
        pytest.param("no LED", 30, 4, id="middle of a warm lamp"),
        pytest.param("saturated", 27, 11, id="sliver of a window"),
        pytest.param("no LED", 113, 3, id="ceiling spot tinted by a screen"),
        pytest.param("fixed", 29, 11, id="lamp before a screen"),
    ],
)
def test_clutter_is_no_led(kind: str, seed: int, number: int) -> None:
    assert not any(scored(kind, seed, number, 1.3).strays)
