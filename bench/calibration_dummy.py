"""Sweeps a real dummy head, by playing its measured responses to the simulated neck's microphones.

    python -m bench.calibration_dummy DATA    DATA holds rooms/ (Surrey's Cortex responses) and speech/

The sweep stops every 10 degrees. Its table is judged at every 5 out to 80, with new noise and with speech.
"""

import argparse
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
import soundfile
from msgspec.structs import replace
from scipy.signal import fftconvolve

from avheadd import Locator
from avheadd.audio.stage import AudioStage
from avheadd.calibration.session import Simulated
from avheadd.calibration.sweep import TOPICS, Sweep
from avheadd.config.calibration import DelayTable
from avheadd.geometry.ears import Ears
from avheadd.messages.base import Message
from avheadd.messages.hearing import Pcm
from avheadd.sim.lockstep import Lockstep
from bench.targets import Targets

RATE, SPACING, STEP_DEG = 16_000, 0.175, 5
CONFIG = f'audio = {{ rate = {RATE}, mic_spacing = {SPACING}, head = "solid" }}'
AZIMUTHS = np.arange(-80, 81, STEP_DEG)
ROOMS = ("Anechoic", "Room_A", "Room_C")


def heard(room: Path, azimuth_deg: int, sound: np.ndarray) -> np.ndarray:
    (path,) = room.glob(f"*_{-azimuth_deg}deg_16k.wav")  # the names count to the right
    both = fftconvolve(sound[:, None], soundfile.read(path)[0], axes=0)[: len(sound)]
    hiss = np.random.default_rng(0).normal(0, 1e-4, both.shape)
    return (0.3 * both / abs(both).max() + hiss).astype(np.float32)


def white(seed: int) -> np.ndarray:
    return np.random.default_rng(seed).normal(size=2 * RATE)


class DummyHead(AudioStage):
    """Hears the room's response for the neck's true pan, in place of the simulator's sound."""

    def __init__(self, room: Path) -> None:
        super().__init__(Lockstep("stand", CONFIG, stages={"classify": None}).config)
        self.sim = Lockstep("stand", CONFIG, stages={"audio": self, "classify": None})
        self._loop = cache(lambda azimuth: heard(room, azimuth, white(1))[RATE:])

    def handle(self, message: Message, now: int) -> Sequence[Message]:
        if isinstance(message, Pcm):
            loop = self._loop(-STEP_DEG * round(self.sim.neck.angles_deg[0] / STEP_DEG))
            block = loop.take(message.first + np.arange(len(message.samples) // 8), axis=0, mode="wrap")
            message = replace(message, samples=block.tobytes())
        return super().handle(message, now)


def swept_table(room: Path) -> DelayTable:
    table = Sweep(Simulated(DummyHead(room).sim, TOPICS), (0.14, 0), lambda *_: None).run().table
    assert table
    return table


def errors_deg(room: Path, table: DelayTable | None, sound: np.ndarray, steady: bool) -> np.ndarray:
    ears, bearings = Ears.spaced(SPACING, "solid", table), []
    for azimuth in AZIMUTHS:
        hops = Locator(RATE, ears, steady=steady).process(heard(room, azimuth, sound))
        bearings.append(np.median([hop.sources[0].azimuth_deg for hop in hops if hop.sources]))
    return abs(bearings - AZIMUTHS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    data, targets = parser.parse_args().data, Targets()
    speech = np.pad(soundfile.read(min((data / "speech").glob("*.wav")))[0], (RATE // 4, 0))
    for name in ROOMS:
        room = data / "rooms" / name
        table = swept_table(room)
        for kind, sound in (("noise", white(2)), ("speech", speech)):
            ball, swept = (errors_deg(room, choice, sound, kind == "noise") for choice in (None, table))
            print(f"{name}, {kind}, mean / worst deg: ball {ball.mean():.1f} / {ball.max():.1f}, ", end="")
            print(f"table {swept.mean():.1f} / {swept.max():.1f} (at {AZIMUTHS[swept.argmax()]})")
            targets.at_most(f"{name}, {kind}: worst deg", swept.max(), 3)
    targets.finish()


if __name__ == "__main__":
    main()
