"""Calibrates simulated heads from rendered samples and pixels, then has each turn by ear alone.

    python -m bench.calibration_loop [--seed N] [--heads 6]

Each head has its own room, misplaced microphones and clock offset. The phone wobbles by 12 degrees.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from avheadd.calibration import microphones
from avheadd.calibration.session import Simulated
from avheadd.config.writing import edited
from avheadd.messages.hearing import Sound
from avheadd.messages.truth import Truth
from avheadd.recording.reader import Recording
from avheadd.sim.lockstep import Lockstep
from avheadd.sim.scene import Scene, Source, load_scene
from bench.targets import Targets

BEARING_DEG = 60
LISTEN_S = 4.0


def misbuilt(seed: int) -> Scene:
    rng, scene = np.random.default_rng(seed), load_scene("calibration")
    middle, half = rng.uniform((-0.06, -0.02, -0.05), (0.01, 0.02, 0.05)), rng.uniform((-8, 70, -8), (8, 90, 8)) / 1000
    left, right = tuple((middle + half).tolist()), tuple((middle - half).tolist())
    head = replace(scene.head, left=left, right=right, clock_offset=rng.uniform(-0.1, 0.1))
    return replace(scene, seed=seed, head=head, room=replace(scene.room, rt60=rng.uniform(0.3, 0.6)))


def calibrated(scene: Scene) -> str:
    """The config's text after a minute of waving."""
    session = Simulated(Lockstep(scene, stages={"classify": None}), ("sound", "blobs"))
    with tempfile.TemporaryDirectory() as folder:
        path, conditions = Path(folder, "waved.mcap"), microphones.Conditions()
        for _ in microphones.record(session, "calibration", path, 60, conditions):
            pass
        found = microphones.solve(Recording(path), session.config, conditions)[1]
    return edited("", {"calibration.microphones": found})


def turn_errors_deg(scene: Scene, config: str, azimuth_deg: float) -> tuple[float, float]:
    """For a dark talker: the error of the head's final pan, and of the bearing of a head that keeps still."""
    scene = replace(
        scene, clutter=(), sources=(Source(azimuth_deg=azimuth_deg, distance=2, sound="speech", start=0.5),)
    )
    config = edited(config, {"attention.policy": "always"})
    turned = Lockstep(scene, config, cameras=False, stages={"classify": None}).collect(LISTEN_S, Truth)[-1]
    sounds = Lockstep(scene, config, cameras=False, stages={"classify": None, "fusion": None}).collect(LISTEN_S, Sound)
    bearing = np.median([sound.sources[0].azimuth_deg for sound in sounds if sound.sources])
    return abs(turned.pan_deg - azimuth_deg), abs(bearing - azimuth_deg)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--heads", type=int, default=6)
    args = parser.parse_args()
    before, after = [], []
    for seed in range(args.seed * args.heads, (args.seed + 1) * args.heads):
        scene = misbuilt(seed)
        for errors, config in ((before, ""), (after, calibrated(scene))):
            errors += [turn_errors_deg(scene, config, azimuth) for azimuth in (BEARING_DEG, -BEARING_DEG)]
    for name, errors in (("before", before), ("after", after)):
        (turned, still), (worst_turned, worst_still) = np.median(errors, axis=0), np.max(errors, axis=0)
        print(
            f"{name}, median / worst deg: turn {turned:.2f} / {worst_turned:.2f}, still {still:.2f} / {worst_still:.2f}"
        )
    targets = Targets()
    targets.at_most(f"turn to {BEARING_DEG} deg by ear, worst deg", np.max(after, axis=0)[0], 1.5)
    targets.finish()


if __name__ == "__main__":
    main()
