"""How well the simulated head turns: `python -m bench.turning [--cases N] [--seed S]`.

First a glowing talker appears 70 degrees to one side, anywhere from a little below the head to a standing person's
height, with the sensors up to 100 ms late. Then sounds start level with the head, 20 to 80 degrees away, and the time
from the onset until the pan stays within 2 degrees is set against the shortest move that the neck's limits allow."""

import argparse
import math

import numpy as np

from avheadd.config.servo import Axis
from avheadd.geometry.axes import Array
from avheadd.messages.truth import Truth
from avheadd.sim.head import Head
from avheadd.sim.lockstep import Lockstep
from avheadd.sim.scene import Room, Scene, Source
from bench.targets import Targets

START_S = 0.5
WITHIN_DEG = 2.0


def follow(rng: np.random.Generator, source: Source, seconds: float, delay: float = 0.0) -> Array:
    """Rows of time since the onset, and the error in pan and in tilt."""
    room, head = Room(rt60=rng.uniform(0.2, 0.6)), Head(sensor_delay=delay)
    scene = Scene(seed=int(rng.integers(1 << 30)), room=room, head=head, sources=(source,))
    truths = Lockstep(scene).collect(START_S + seconds, Truth)
    rows = np.array([(truth.t / 1e9, truth.pan_deg, truth.tilt_deg) for truth in truths])
    return rows - (START_S, source.azimuth_deg, source.elevation_deg)


def talker(azimuth_deg: float, elevation_deg: float) -> Source:
    return Source(azimuth_deg=azimuth_deg, elevation_deg=elevation_deg, start=START_S, sound="speech", colour="red")


def shortest_move_s(distance_deg: float, axis: Axis) -> float:
    speed = min(axis.top_speed_deg_s, math.sqrt(distance_deg * axis.acceleration_deg_s2))
    return distance_deg / speed + speed / axis.acceleration_deg_s2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=60)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    rng = np.random.default_rng(arguments.seed)
    overshoots, held, late, pan = [], [], [], Lockstep(Scene()).config.servo.pan
    for _ in range(arguments.cases):
        side = rng.choice([-1, 1])
        errors = follow(rng, talker(70.0 * side, rng.uniform(-10, 42)), 4.0, delay=rng.choice([0, 0.1]))
        overshoots.append((side * errors[:, 1]).max())
        held.append(np.abs(errors[errors[:, 0] > 3, 1:]).max())

        distance = rng.uniform(20, 80)
        errors = follow(rng, talker(distance * side, 0.0), 1.5)
        late.append(errors[np.flatnonzero(np.abs(errors[:, 1]) > WITHIN_DEG)[-1], 0] - shortest_move_s(distance, pan))

    targets = Targets()
    targets.at_most("worst overshoot, degrees", max(overshoots), 3)
    targets.at_most("worst error once held, degrees", max(held), WITHIN_DEG)
    targets.at_most("settled later than the shortest move, p50, ms", 1000 * np.median(late), 100)
    targets.at_most("settled later than the shortest move, p90, ms", 1000 * np.percentile(late, 90), 100)
    targets.finish()


if __name__ == "__main__":
    main()
