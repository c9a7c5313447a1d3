"""Scores the turn rules in the paper's scenario and in harder ones, and redraws its Figures 3 and 4.

python -m bench.learning_accuracy [--seed N] [--figures FILE.png]
"""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from avheadd import MFI
from bench.learning_world import Agent, Floats, Result, Scenario, make_world, naive, run
from bench.targets import Targets

WORLDS = 50
SCENARIOS = {
    "paper": Scenario(),
    "bursty": Scenario(burst_steps=8),
    "changed": Scenario(changed_sounds=6),
    "sum 1": Scenario(normalised=True),
    "bursty, 3x frames": Scenario(burst_steps=24, silent_steps=30, sounding_steps=90),
    "bursty, 5 sounds": Scenario(burst_steps=8, looks=(0, 0, 1, 2, 3)),
    "bursty, 40 sounds": Scenario(burst_steps=8, looks=tuple(i * 2 // 3 for i in range(40)), objects=375),
}


class Policy:
    def __init__(self, scenario: Scenario, policy: str = "curious") -> None:
        self._mfi = MFI(*([str(i) for i in range(count)] for count in scenario.classes), policy)

    def step(self, audio: Floats, visual: Floats | None) -> tuple[int, int, bool]:
        decision = self._mfi.observe(0, audio, visual)
        return int(decision.audio or -1), int(decision.visual or -1), decision.turn

    def part(self) -> None:
        self._mfi.release(0)


class CountTable:
    """The simplest fair rival: a running mean for each object, and looks until two agree."""

    def __init__(self, scenario: Scenario) -> None:
        self._counts = np.zeros(scenario.classes)
        self._begin()

    def step(self, audio: Floats, visual: Floats | None) -> tuple[int, int, bool]:
        self._audio += audio
        self._steps += 1
        sound = int(self._audio.argmax())
        if visual is not None:
            self._visual += visual
            return sound, int(self._visual.argmax()), False
        looks = self._counts[sound]
        return sound, int(looks.argmax()), bool(self._steps >= 3 and looks.max() < max(2, 0.75 * looks.sum()))

    def part(self) -> None:
        self._counts[self._audio.argmax(), self._visual.argmax()] += self._visual.any()
        self._begin()

    def _begin(self) -> None:
        self._audio, self._visual, self._steps = np.zeros(len(self._counts)), np.zeros(self._counts.shape[1]), 0


AGENTS: dict[str, Callable[[Scenario], Agent]] = {
    "count table": CountTable,
    "paper": partial(Policy, policy="paper"),
    "curious": Policy,
}


class Figures(NamedTuple):
    """In percent, but for the turns."""

    right: float
    last_500: float
    unseen: float
    gain: float  # over the naive decision, in the paper's measure
    turns: float

    @classmethod
    def of(cls, results: list[Result], baselines: list[Result]) -> "Figures":
        unseen = [result.unseen for result in results if not result.turned.all()]
        return cls(
            100 * float(np.mean([result.right for result in results])),
            100 * float(np.mean([result.last_500 for result in results])),
            100 * float(np.mean(unseen)) if unseen else np.nan,
            100 * float(np.mean([r.by_step for r in results]) - np.mean([r.by_step for r in baselines])),
            float(np.mean([result.turned.sum() for result in results])),
        )


def play(scenario: Scenario, seeds: range, agents: tuple[str, ...] = tuple(AGENTS)) -> dict[str, list[Result]]:
    worlds = [make_world(scenario, seed) for seed in seeds]
    played = {name: [run(world, AGENTS[name](scenario)) for world in worlds] for name in agents}
    return {"naive robot": [naive(world) for world in worlds], **played}


def draw(results: dict[str, list[Result]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 4), layout="constrained")
    rate, turns = figure.subplots(1, 2)
    for (name, runs), colour in zip(results.items(), ("0.55", "tab:orange", "tab:red", "tab:blue"), strict=True):
        by_step, scenario = np.mean([result.by_step for result in runs], 0), runs[0].scenario
        steps = scenario.steps * np.arange(1, scenario.objects + 1)
        rate.plot(steps, 100 * by_step.cumsum()[steps - 1] / steps, color=colour, label=name)
        count = np.mean([result.turned.cumsum() for result in runs], 0)
        turns.plot(steps, count, color=colour, label=f"{name}: {count[-1]:.0f}")
    rate.set(title="Figure 3: mean rate of good frames", xlabel="Step", ylabel="Right so far, %", ylim=(70, 100))
    turns.set(title="Figure 4: head turns", xlabel="Step", ylabel="Turns so far")
    for axes in (rate, turns):
        axes.legend(frameon=False)
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=100)


def judge(figures: dict[tuple[str, str], Figures]) -> Targets:
    targets, published = Targets(), figures["paper", "paper"]
    paper, changed, bursty, normalised = (figures[name, "curious"] for name in ("paper", "changed", "bursty", "sum 1"))
    targets.at_least("policy paper: points over naive (published 15.8)", published.gain, 13)
    targets.at_most("policy paper: distance from the published 89 turns", abs(published.turns - 89), 20)
    targets.at_most("paper: turns", paper.turns, 44)
    targets.at_least("paper: points over naive", paper.gain, 18.5)
    targets.at_least("paper: right on objects never seen, %", paper.unseen, 95)
    targets.at_least("scores that sum to 1: right, %", normalised.right, 94)
    targets.at_least("changed: last 500 steps, %", changed.last_500, 95)
    targets.at_most("changed: turns", changed.turns, 70)
    targets.at_least("bursty: right, %", bursty.right, 85)
    targets.at_most("bursty: turns", bursty.turns, 60)
    return targets


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--figures", type=Path, metavar="FILE.png")
    args = parser.parse_args()
    figures = {}
    print(f"{'':32}", *(f"{name:>9}" for name in Figures._fields))
    for scenario_name, scenario in SCENARIOS.items():
        worlds = WORLDS * Scenario().objects * Scenario().steps // (scenario.objects * scenario.steps)
        results = play(scenario, range(args.seed * WORLDS, args.seed * WORLDS + worlds))
        for name, runs in results.items():
            row = figures[scenario_name, name] = Figures.of(runs, results["naive robot"])
            print(f"{scenario_name:20}{name:12}", *(f"{value:9.1f}" for value in row), flush=True)
        if args.figures and scenario_name == "paper":
            draw(results, args.figures)
    judge(figures).finish()


if __name__ == "__main__":
    main()
