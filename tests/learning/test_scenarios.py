"""The benchmark's scenarios on a few worlds, with limits widened for so few."""

import numpy as np
import pytest

from bench.learning_accuracy import SCENARIOS, Figures, Policy, draw, play
from bench.learning_world import Scenario, make_world, run


def figures(scenario, agent, worlds=6):
    results = play(SCENARIOS[scenario], range(900, 900 + worlds), (agent,))
    return Figures.of(results[agent], results["naive robot"])


def test_the_paper_is_reproduced_and_curious_turns_half_as_often_for_more_gain():
    paper, curious = figures("paper", "paper"), figures("paper", "curious")
    assert paper.gain > 12 and 70 < paper.turns < 115
    assert curious.turns < paper.turns / 2 and curious.gain > 18 and curious.unseen > 93


def test_curious_recovers_when_the_world_changes():
    changed = figures("changed", "curious")
    assert changed.last_500 > 93 and changed.turns < 70


@pytest.mark.parametrize("scenario", ["bursty", "bursty, 3x frames", "bursty, 5 sounds"])
def test_curious_sees_through_bursts_of_errors(scenario):
    bursty = figures(scenario, "curious", worlds=3)
    assert bursty.right > 83 and bursty.turns < 72


def test_the_figures_are_drawn(tmp_path):
    draw(play(SCENARIOS["paper"], range(1)), tmp_path / "figures.png")
    assert (tmp_path / "figures.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(("gain", "offset"), [(0.01, 0), (0.1, 0.9), (40, -50)])
def test_the_range_of_the_scores_changes_no_decision(gain, offset):
    world = make_world(Scenario(objects=30, burst_steps=8), 0)
    shifted = world._replace(audio=gain * world.audio + offset, visual=gain * world.visual + offset)
    plain, other = (run(each, Policy(world.scenario)) for each in (world, shifted))
    assert np.array_equal(plain.right, other.right) and np.array_equal(plain.turned, other.turned)
