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


def build_stage(name: str, config: Config) -> Stage:
    """With nothing learnt. Only the stages in use are imported."""
    module, kind = STAGES[name]
    stage: Stage = getattr(import_module(module), kind)(config)
    return stage


def build_stages(config: Config, instead: Mapping[str, Stage | None] | None = None) -> dict[str, Stage]:
    """The stages that the config enables. `instead` replaces some, or with None drops them."""
    stages = dict(instead or {})
    for worker in WORKERS:
        if worker.name in STAGES and worker.name not in stages and worker.enabled(config):
            stages[worker.name] = build_stage(worker.name, config)
    return {name: stage for name, stage in stages.items() if stage}


class Pipeline:
    """Each method returns all that is published as a result, in order and numbered. No time passes meanwhile.

    The caller ticks the `self_paced` stages.
    """

    def __init__(self, stages: Mapping[str, Stage], run: int = 1, self_paced: Collection[str] = ()) -> None:
        self._stages = stages
        self._ticked = [stage for name, stage in stages.items() if name not in self_paced]
        self._numbering = Numbering(run)
        self._next_tick: int | None = None
        self._listeners: defaultdict[type[Message], list[str]] = defaultdict(list)
        for worker in WORKERS:
            for topic in worker.listens if worker.name in stages else ():
                self._listeners[BY_NAME[topic].kind].append(worker.name)

    def publish(self, messages: Iterable[Message], now: int) -> list[Message]:
        published, waiting = [], deque(messages)
        while waiting:
            message = waiting.popleft()
            self._numbering.stamp(message)
            published.append(message)
            waiting += self._answers(message, now, self._stages)
        return published

    def deliver(self, message: Message, now: int, workers: Collection[str]) -> list[Message]:
        """Hands a message that was published elsewhere to those of the workers that listen to it."""
        return self.publish(self._answers(message, now, workers), now)

    def capture(self, worker: str, captured: Message, now: int) -> list[Message]:
        """Hands a sensor's samples or frames to its own stage. Without that stage, they are published as they are."""
        captured.arrived = now
        return self.publish(self._stages[worker].handle(captured, now) if worker in self._stages else [captured], now)

    def tick(self, now: int) -> list[Message]:
        """Call this as time passes. It ticks the stages when that is due."""
        if self._next_tick is not None and now < self._next_tick:
            return []
        self._next_tick = max((now if self._next_tick is None else self._next_tick) + TICK, now)
        return [message for stage in self._ticked for message in self.publish(stage.tick(now), now)]

    def _answers(self, message: Message, now: int, workers: Collection[str]) -> list[Message]:
        return [
            answer
            for name in self._listeners[type(message)]
            if name in workers and (type(message) is not Command or message.request.worker == name)
            for answer in self._stages[name].handle(message, now)
        ]
