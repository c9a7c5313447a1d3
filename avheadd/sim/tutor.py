"""Teaches a simulated head its scene's sounds as a user would: other takes of each, heard through its microphones.

`python -m avheadd.sim.tutor SCENE RATE` writes the lessons to standard output.
"""

import sys
from functools import cache

import numpy as np

from avheadd.classify.notebook import pack
from avheadd.classify.spectra import Analyser, Floats
from avheadd.geometry.neck import Neck
from avheadd.sim.acoustics import BLOCK_S, Microphones
from avheadd.sim.cast import WALL_CLEARANCE, Actor
from avheadd.sim.scene import Kind, Scene, Source, load_scene

TAKES = ((-60, 1.2), (35, 2.2), (0, 1.6), (70, 1.9), (-25, 1.0), (15, 1.4))  # each one's azimuth and distance
TAKE_S = 2.0
FIRST_TAKE_ID = 2**31  # ids choose the voices, and no source of the scene has these


@cache
def lessons(scene: Scene, rate: int) -> bytes:
    """For `Teach.examples`."""
    microphones, facing = Microphones(scene, rate), Neck().placement(0, 0)
    blocks, number = round(TAKE_S / BLOCK_S), FIRST_TAKE_ID
    clips: dict[str, list[Floats]] = {}
    for label, kind in scene.built_in_sounds.items():
        for azimuth, distance in TAKES:
            number += 1
            near = min(distance, WALL_CLEARANCE * scene.room.reach(azimuth, 0))
            actor = Actor(number, _take(kind, azimuth, near, microphones.first / rate), scene.seed)
            heard = np.hstack([microphones.render([actor], *facing, 0) for _ in range(blocks)])
            clips.setdefault(label, []).append(Analyser(rate).feed(heard[int(azimuth < 0)]))
            for _ in range(round(scene.room.rt60 / BLOCK_S)):  # the echoes die away
                microphones.render([], *facing, 0)
    return pack(clips)


def _take(kind: Kind, azimuth_deg: float, distance: float, start: float) -> Source:
    return Source(
        sound=kind.sound, level_db=kind.level_db, azimuth_deg=azimuth_deg, distance=max(distance, 0.25), start=start
    )


if __name__ == "__main__":
    sys.stdout.buffer.write(lessons(load_scene(sys.argv[1]), int(sys.argv[2])))
