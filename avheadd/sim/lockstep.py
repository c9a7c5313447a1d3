"""The whole daemon on a simulated head, in one process and as fast as it will go, with the same result each time."""

from collections import deque
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from avheadd.config import Config
from avheadd.config.reading import parse
from avheadd.daemon.pipeline import Pipeline, build_stages
from avheadd.errors import RefusedError
from avheadd.messages.base import Message
from avheadd.messages.health import Mode
from avheadd.messages.hearing import Pcm
from avheadd.messages.requests import AnyRequest, Command, Reply
from avheadd.messages.truth import Truth
from avheadd.servo.stage import ServoStage
from avheadd.sim.head import config_defaults
from avheadd.sim.pupil import teach
from avheadd.sim.scene import Scene, load_scene
from avheadd.sim.servos import MemoryPort, SimulatedNeck
from avheadd.sim.tutor import lessons
from avheadd.sim.world import World
from avheadd.stage import Stage
from avheadd.units import SECOND

M = TypeVar("M", bound=Message)


class Lockstep:
    """Time starts at 0 with the scene, and the stages take none of it.

    `config` is TOML to lay over the simulated head's own, or a whole Config. Without `cameras` the head has none.
    `stages` replaces stages by their worker's name, or with None drops them.
    """

    def __init__(
        self,
        scene: Scene | str | Path = "default",
        config: Config | str = "",
        *,
        cameras: bool = True,
        stages: Mapping[str, Stage | None] | None = None,
    ) -> None:
        self.scene = scene if isinstance(scene, Scene) else load_scene(scene)
        if isinstance(config, str):
            config = parse(config, Config, "the simulation's config", config_defaults(self.scene.head))
        self.config = config if cameras else replace(config, video=None)
        self.neck = SimulatedNeck(self.scene.head.pan, self.scene.head.tilt)
        self._world = World(self.scene, self.config)
        instead = dict(stages or {})
        if config.servo and "servo" not in instead:
            instead["servo"] = ServoStage(self.config, MemoryPort(self.neck))
        self.stages = build_stages(self.config, instead)
        self._servo = self.stages.get("servo")
        self._pipeline = Pipeline(self.stages, self_paced=("servo",))
        self._unread: deque[Message] = deque()
        self.now = 0
        if self.scene.taught and config.audio and "classify" in self.stages.keys() - instead.keys():
            teach(self.stages["classify"], self.scene.built_in_sounds, lessons(self.scene, config.audio.rate), 0)

    def run(self, seconds: float) -> Iterator[Message]:
        """Every message, private ones included. Time passes only as they are taken."""
        end = self.now + round(seconds * SECOND)
        while self._unread or self.now < end:
            if self._unread:
                yield self._unread.popleft()
            else:
                self._advance(min(end, self._world.next_event))

    def collect(self, seconds: float, kind: type[M]) -> list[M]:
        return [message for message in self.run(seconds) if isinstance(message, kind)]

    def send(self, message: Message) -> list[Message]:
        """Publishes a Mode, Gaze or anything else now. Returns it with what it caused, and `run` gives those too."""
        if isinstance(message, Mode):
            self._world.short_exposure = message.calibrating
        published = self._pipeline.publish([message], self.now)
        self._unread += published
        return published

    def request(self, request: AnyRequest) -> Reply:
        """Asks a worker, as a client would."""
        for message in self.send(Command(t=self.now, request=request)):
            if isinstance(message, Reply):
                return message
        raise RefusedError(f"No stage here answers {type(request).__name__}. For a lease, send a Mode.")

    def _advance(self, now: int) -> None:
        self.now = now
        self.neck.advance(now)
        if now == self._world.next_step:
            self._world.step(*self.neck.angles_deg)
            if self._servo:
                self._unread += self._pipeline.publish(self._servo.tick(now), now)
            self._unread += self._pipeline.tick(now)
        for delivery in self._world.due(now):
            if isinstance(delivery, Truth):
                self._unread += self._pipeline.publish([delivery], now)
            else:
                self._unread += self._pipeline.capture("audio" if isinstance(delivery, Pcm) else "video", delivery, now)
