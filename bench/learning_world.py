"""The closed-loop scenario of Cohen-Lhyver, Argentieri and Gas (ICA 2016, section 3), and harder variants of it.

Objects come one at a time, out of view: silent, then sounding. An agent gets audio scores at each sounding step, and
visual scores from the step after it asks for a turn. The counts are the paper's. The timing, the score ranges and the
independent errors are those of its authors' simulator. The bursts and the change of pairs are ours.
"""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

LOOKS = (0, 0, 1, 2, 2, 3, 3, 4, 5, 6, 6, 7, 8)  # of each of 13 sounds; sound 0 also comes with look 1
WINDOW_STEPS = 500
ERROR_RATE = 0.3  # of the frames, over both modalities
LOOK_ALIKE_SHARE = 0.8  # of the bursts


@dataclass(frozen=True)
class Scenario:
    objects: int = 125
    silent_steps: int = 10
    sounding_steps: int = 30
    looks: tuple[int, ...] = LOOKS
    burst_steps: float = 0  # the mean length of a run of errors; 0 for independent ones
    changed_sounds: int = 0  # that get another look halfway
    normalised: bool = False  # scores that sum to 1

    @property
    def classes(self) -> tuple[int, int]:
        return len(self.looks), max(self.looks) + 1

    @property
    def steps(self) -> int:
        return self.silent_steps + self.sounding_steps


class World(NamedTuple):
    """Drawn in advance, so that every agent meets the same frames."""

    scenario: Scenario
    truth: Ints  # (object, modality)
    audio: Floats  # (object, step, class)
    visual: Floats


class Agent(Protocol):
    def step(self, audio: Floats, visual: Floats | None) -> tuple[int, int, bool]:
        """The sound, the look (-1 for unknown) and whether to turn."""

    def part(self) -> None: ...


class Result(NamedTuple):
    scenario: Scenario
    right: NDArray[np.bool_]  # (object, sounding step): both labels are
    turned: NDArray[np.bool_]

    @property
    def last_500(self) -> float:
        return float(self.right[-(WINDOW_STEPS // self.scenario.steps) :].mean())

    @property
    def unseen(self) -> float:
        return float(self.right[~self.turned].mean()) if not self.turned.all() else np.nan

    @property
    def by_step(self) -> NDArray[np.bool_]:
        """The paper's measure, in which silent steps count as right."""
        return np.pad(self.right, ((0, 0), (self.scenario.silent_steps, 0)), constant_values=True).ravel()


def _another(rng: np.random.Generator, classes: Ints, count: int) -> Ints:
    return (classes + rng.integers(1, count, classes.shape)) % count


def _truth(rng: np.random.Generator, scenario: Scenario) -> Ints:
    before = np.array([*enumerate(scenario.looks), (0, 1)])
    after, moved = before.copy(), 1 + rng.permutation(len(scenario.looks) - 1)[: scenario.changed_sounds]
    after[moved, 1] = _another(rng, before[moved, 1], scenario.classes[1])
    drawn, half = rng.integers(0, len(before), scenario.objects), scenario.objects // 2
    pairs = np.vstack([before[drawn[:half]], after[drawn[half:]]])
    return np.stack([rng.permutation(count)[pairs[:, m]] for m, count in enumerate(scenario.classes)], axis=1)


def _independent_names(rng: np.random.Generator, scenario: Scenario, truth: Ints) -> list[Ints]:
    shape = scenario.objects, scenario.sounding_steps
    culprit = np.where(rng.random(shape) < ERROR_RATE, rng.integers(0, 2, shape), -1)
    right = [np.broadcast_to(truth[:, m, None], shape) for m in (0, 1)]
    return [np.where(culprit == m, _another(rng, right[m], scenario.classes[m]), right[m]) for m in (0, 1)]


def _bursty_names(rng: np.random.Generator, scenario: Scenario, true: Ints, count: int) -> Ints:
    look_alike, wrong_share = _another(rng, np.arange(count), count)[true], ERROR_RATE / 2
    leave = 1 / scenario.burst_steps
    names, named, enter = [], true, wrong_share
    for _ in range(scenario.sounding_steps):
        wrong = np.where(rng.random(len(true)) < LOOK_ALIKE_SHARE, look_alike, _another(rng, true, count))
        luck = rng.random(len(true))
        named = np.where(named == true, np.where(luck < enter, wrong, true), np.where(luck < leave, true, named))
        names.append(named)
        enter = leave * wrong_share / (1 - wrong_share)
    return np.stack(names, axis=1)


def _scores(rng: np.random.Generator, scenario: Scenario, names: Ints, count: int) -> Floats:
    scores = rng.uniform(0, 0.5, (*names.shape, count))
    np.put_along_axis(scores, names[..., None], rng.uniform(0.7, 1, (*names.shape, 1)), -1)
    return scores**3 / (scores**3).sum(-1, keepdims=True) if scenario.normalised else scores


def make_world(scenario: Scenario, seed: int) -> World:
    rng = np.random.default_rng(seed)
    truth = _truth(rng, scenario)
    if scenario.burst_steps:
        names = [_bursty_names(rng, scenario, truth[:, m], scenario.classes[m]) for m in (0, 1)]
    else:
        names = _independent_names(rng, scenario, truth)
    return World(scenario, truth, *(_scores(rng, scenario, names[m], scenario.classes[m]) for m in (0, 1)))


def run(world: World, agent: Agent) -> Result:
    right, turned = np.zeros(world.audio.shape[:2], bool), np.zeros(len(world.truth), bool)
    for i, truth in enumerate(map(tuple, world.truth.tolist())):
        for step, (audio, visual) in enumerate(zip(world.audio[i], world.visual[i], strict=True)):
            sound, look, turn = agent.step(audio, visual if turned[i] else None)
            right[i, step] = (sound, look) == truth
            turned[i] |= turn
        agent.part()
    return Result(world.scenario, right, turned)


def naive(world: World) -> Result:
    """The paper's baselines: a robot that turns to everything, and each frame's top scores taken as they come."""
    right = (world.audio.argmax(-1) == world.truth[:, :1]) & (world.visual.argmax(-1) == world.truth[:, 1:])
    return Result(world.scenario, right, np.ones(len(right), bool))
