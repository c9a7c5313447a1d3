"""A simulated head for `avheadd doctor --sim`, and a simulated user who does as asked and sees how it really turns."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Literal

from msgspec.structs import replace

from avheadd.config import Config
from avheadd.config.servo import Servo
from avheadd.messages.base import Message
from avheadd.messages.health import Mode
from avheadd.messages.truth import Truth
from avheadd.servo.port import Port
from avheadd.setup.checkup import DIRECTIONS, Cue, Direction, Parts, User
from avheadd.sim.head import DEVICE, PAN_TRAVEL_DEG, TILT_TRAVEL_DEG
from avheadd.sim.scene import Scene, Source
from avheadd.sim.servos import MemoryPort, SimulatedNeck
from avheadd.sim.world import World
from avheadd.stage import Sensor
from avheadd.units import MILLISECOND

PAUSE = 10 * MILLISECOND
GLANCE = 25  # pauses, before the user judges where the head is
NOTICED_DEG = 1.0

DEEDS: dict[Cue, Source] = {
    "clap left": Source(azimuth_deg=75, distance=1.0, sound="clap", level_db=70),
    "clap right": Source(azimuth_deg=-75, distance=1.0, sound="clap", level_db=70),
    "light left": Source(azimuth_deg=17, distance=1.0, colour="white"),
}
GOALS_DEG = {
    "centre": 0.0,
    "right": PAN_TRAVEL_DEG[0],
    "left": PAN_TRAVEL_DEG[1],
    "down": TILT_TRAVEL_DEG[0],
    "up": TILT_TRAVEL_DEG[1],
}


class _Device(Sensor):
    def __init__(self, world: World) -> None:
        self._captures = self._run(world)

    @staticmethod
    def _run(world: World) -> Iterator[Message]:
        while True:
            now = world.next_step
            world.step(0.0, 0.0)
            yield from (delivery for delivery in world.due(now) if not isinstance(delivery, Truth))

    def read(self, mode: Mode) -> Message:
        return next(self._captures)

    def details(self) -> dict[str, Any]:
        return {"device": DEVICE}

    def close(self) -> None:
        """There is nothing to give back."""


class SimulatedParts(Parts):
    """The scene's room and head. Its sources have left, and `scene` holds what the user does instead."""

    def __init__(self, scene: Scene) -> None:
        self.scene = replace(scene, sources=(), visitors=None)
        self.neck = SimulatedNeck(scene.head.pan, scene.head.tilt)
        self._now = 0

    def microphones(self, config: Config) -> AbstractContextManager[Sensor]:
        return nullcontext(_Device(World(self.scene, replace(config, video=None))))

    def cameras(self, config: Config) -> AbstractContextManager[Sensor]:
        return nullcontext(_Device(World(self.scene, replace(config, audio=None))))

    def port(self, servo: Servo) -> AbstractContextManager[Port]:
        return nullcontext(MemoryPort(self.neck))

    def pause(self) -> int:
        self._now += PAUSE
        self.neck.advance(self._now)
        return self._now


class SimulatedUser(User):
    def __init__(self, parts: SimulatedParts, say: Callable[[str], None]) -> None:
        self._parts, self._say = parts, say
        self._start = parts.neck.angles_deg
        self._last_gap: float | None = None

    def say(self, text: str) -> None:
        self._say(text)

    def ready(self, cue: Cue, instruction: str) -> bool:
        self.say(f"{instruction} (The simulated user does.)")
        self._parts.scene = replace(self._parts.scene, sources=(DEEDS[cue],) if cue in DEEDS else ())
        self._start = self._glance()
        return True

    def which_way(self, question: str) -> Direction | Literal["still"]:
        seen: Direction | Literal["still"] = "still"
        for (positive, negative), before, after in zip(DIRECTIONS.values(), self._start, self._glance(), strict=True):
            if abs(after - before) > NOTICED_DEG:
                seen = positive if after > before else negative
        self.say(f"{question} ({seen})")
        return seen

    def nudge(self, axis: str, toward: Direction | Literal["centre"], angle_deg: float) -> int:
        """Goes on until the next step would be no nearer, or the head goes no further."""
        gap = GOALS_DEG[toward] - self._glance()[list(DIRECTIONS).index(axis)]
        last_gap, self._last_gap = self._last_gap, gap
        if last_gap is not None and not 2 * abs(gap) > abs(last_gap - gap) > NOTICED_DEG / 10:
            self._last_gap = None
            return 0
        return 1 if gap > 0 else -1

    def _glance(self) -> tuple[float, float]:
        for _ in range(GLANCE if self.idle else 0):
            assert self.idle
            self.idle()
        return self._parts.neck.angles_deg
