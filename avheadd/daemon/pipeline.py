"""The daemon's stages in one process, wired as the table of workers wires them, for lockstep simulation and replay."""

from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Mapping
from importlib import import_module

from avheadd.config import Config
from avheadd.daemon.workers import WORKERS
from avheadd.messages.base import Message
from avheadd.messages.requests import Command
from avheadd.messages.topics import BY_NAME, Numbering
from avheadd.stage import TICK, Stage

STAGES = {
    "audio": ("avheadd.audio.stage", "AudioStage"),
    "video": ("avheadd.video.stage", "VideoStage"),
    "fusion": ("avheadd.fusion.stage", "FusionStage"),
    "classify": ("avheadd.classify.stage", "ClassifyStage"),
}


def build_stages(config: Config, instead: Mapping[str, Stage | None] | None = None) -> dict[str, Stage]:
    """The stages that the config enables, with nothing learnt. `instead` replaces some, or with None drops them."""
    stages = dict(instead or {})
    for worker in WORKERS:
        if worker.name in STAGES and worker.name not in stages and worker.enabled(config):
            module, name = STAGES[worker.name]
            stages[worker.name] = getattr(import_module(module), name)(config)
    return {name: stage for name, stage in stages.items() if stage}


class Pipeline:
    """Each method returns all that is published as a result, in order and numbered. No time passes meanwhile."""

    def __init__(self, stages: Mapping[str, Stage], run: int = 1, self_paced: Collection[str] = ()) -> None:
        """The caller ticks the `self_paced` stages."""
        self.stages = stages
        self._ticked = [stage for name, stage in stages.items() if name not in self_paced]
        self._numbering = Numbering(run)
        self._next_tick: int | None = None
        self._listeners: defaultdict[type[Message], list[tuple[str, Stage]]] = defaultdict(list)
        for worker in WORKERS:
            for topic in worker.listens if worker.name in stages else ():
                self._listeners[BY_NAME[topic].kind].append((worker.name, stages[worker.name]))

    def publish(self, messages: Iterable[Message], now: int) -> list[Message]:
        published, waiting = [], deque(messages)
        while waiting:
            message = waiting.popleft()
            self._numbering.stamp(message)
            published.append(message)
            for name, stage in self._listeners[type(message)]:
                if type(message) is not Command or message.request.worker == name:
                    waiting.extend(stage.handle(message, now))
        return published

    def capture(self, worker: str, captured: Message, now: int) -> list[Message]:
        """Hands a sensor's samples or frames to its own stage. Without that stage, they are published as they are."""
        captured.arrived = now
        return self.publish(self.stages[worker].handle(captured, now) if worker in self.stages else [captured], now)

    def tick(self, now: int) -> list[Message]:
        """Call this as time passes. It ticks the stages when that is due."""
        if self._next_tick is not None and now < self._next_tick:
            return []
        self._next_tick = max((now if self._next_tick is None else self._next_tick) + TICK, now)
        return [message for stage in self._ticked for message in self.publish(stage.tick(now), now)]
