"""Front against back, by ear alone: `python -m bench.circle [--cases N] [--seed S]`.

A source starts anywhere on the circle, in a simulated room. The belief is read half a second after the head's first
turn of ten degrees or more has ended. It is right if its peak is nearer to the source than to the source's mirror
image, or within ten degrees of the source."""

import argparse
from typing import NamedTuple

import numpy as np

from avheadd.geometry.axes import wrap_deg
from avheadd.messages.attention import Belief, Objects
from avheadd.messages.truth import Truth
from avheadd.sim.head import PAN_TRAVEL_DEG
from avheadd.sim.lockstep import Lockstep
from avheadd.sim.scene import parse_scene
from bench.targets import Targets

START_S, LENGTH_S = 0.5, 6.0
LEAST_TURN_DEG = 10.0
LISTEN_S = 0.5
HUNTING_FROM_S = 4.0
SOUNDS = ("speech", "speech", "bark", "alarm", "knock", "clap")


class Case(NamedTuple):
    azimuth: float
    scene: str


class Outcome(NamedTuple):
    right: bool
    reported: bool  # as beyond the pan limit, at the end
    travel_deg: float  # once it should have come to rest


def draw(rng: np.random.Generator) -> Case:
    azimuth = rng.uniform(-180, 180)
    scene = f"""
        seed = {rng.integers(1 << 30)}
        room.rt60 = {rng.uniform(0.2, 0.7)}
        head.shape = "{rng.choice(["open", "solid"])}"
        [[sources]]
        azimuth_deg = {azimuth}
        elevation_deg = {rng.uniform(-15, 30)}
        distance = {rng.uniform(1.0, 2.5)}
        sound = "{rng.choice(SOUNDS)}"
        level_db = {rng.uniform(60, 72)}
        start = {START_S}
    """
    return Case(azimuth, scene)


def play(case: Case) -> Outcome:
    messages = list(Lockstep(parse_scene(case.scene), cameras=False, stages={"classify": None}).run(LENGTH_S))
    times, pans = np.array([(truth.t / 1e9, truth.pan_deg) for truth in messages if isinstance(truth, Truth)]).T
    stopped = (np.abs(pans) >= LEAST_TURN_DEG) & (np.abs(np.gradient(pans, times)) < 5)
    read_at = times[stopped][0] + LISTEN_S if stopped.any() else LENGTH_S
    belief = [message for message in messages if isinstance(message, Belief) and message.t / 1e9 <= read_at][-1]
    peak = -180 + 360 * int(np.argmax(belief.probability)) / len(belief.probability)
    error, mirror_error = abs(wrap_deg(peak - case.azimuth)), abs(wrap_deg(peak - (180 - case.azimuth)))
    objects = [message for message in messages if isinstance(message, Objects)][-1].objects
    return Outcome(
        right=belief.object is not None and (error < mirror_error or error < 10),
        reported=bool(objects) and not objects[0].reachable,
        travel_deg=float(np.ptp(pans[times > HUNTING_FROM_S])),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    rng = np.random.default_rng(arguments.seed)
    cases = [draw(rng) for _ in range(arguments.cases)]
    results = [(abs(case.azimuth), play(case)) for case in cases]
    beyond = [outcome for azimuth, outcome in results if azimuth > PAN_TRAVEL_DEG[1] + 10]

    targets = Targets()
    targets.at_least("right within one turn, %", 100 * np.mean([outcome.right for _, outcome in results]), 95)
    targets.at_least("beyond the limit and reported, %", 100 * np.mean([outcome.reported for outcome in beyond]), 95)
    targets.at_least("beyond the limit and at rest, %", 100 * np.mean([o.travel_deg < 1 for o in beyond]), 95)
    targets.finish()


if __name__ == "__main__":
    main()
