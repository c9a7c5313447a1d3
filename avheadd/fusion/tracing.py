"""What a recording needs to run the fusion stage again: its state at the start, then each input and tick in order."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import msgspec

from avheadd.config import Config
from avheadd.errors import AvheaddError
from avheadd.fusion.checkpoint import Checkpoint
from avheadd.fusion.stage import FusionStage
from avheadd.messages.attention import Trace
from avheadd.messages.base import Message
from avheadd.messages.requests import Command, Retrace
from avheadd.messages.topics import decode, encode
from avheadd.stage import Stage

START, TICK = "start", "tick"


class TracedStage(Stage):
    """Adds Trace messages to each tick's output, for as long as they are `wanted`."""

    def __init__(self, stage: FusionStage, wanted: Callable[[], bool]) -> None:
        self._stage, self._wanted = stage, wanted
        self._inputs: list[tuple[Message, int]] | None = None
        self._start_due = False

    def handle(self, message: Message, now: int) -> Sequence[Message]:
        if type(message) is Command and type(message.request) is Retrace:
            self._start_due = True
            return (message.reply(),)
        if self._inputs is not None:
            self._inputs.append((message, now))
        return self._stage.handle(message, now)

    def tick(self, now: int) -> Sequence[Message]:
        messages = list(self._stage.tick(now))
        inputs, self._inputs = self._inputs, [] if self._wanted() else None
        if inputs is not None:
            messages += [Trace(t=t, topic=each.topic_name, payload=encode(each)) for each, t in inputs]
            messages.append(Trace(t=now, topic=TICK))
        if self._inputs is not None and (inputs is None or self._start_due):
            self._start_due = False
            messages.append(Trace(t=now, topic=START, payload=encode(self._stage.checkpoint())))
        return messages

    def faults(self) -> list[str]:
        return self._stage.faults()

    def details(self) -> dict[str, Any]:
        return self._stage.details()


def started(config: Config, start: Trace) -> FusionStage:
    """A stage in the state that a trace begins with."""
    try:
        checkpoint = msgspec.msgpack.decode(start.payload, type=Checkpoint)
    except msgspec.DecodeError as error:
        raise AvheaddError(f"The recording's starting state is damaged or from another version ({error}).") from None
    stage = FusionStage(config)
    stage.resume(checkpoint)
    return stage


def retrace(config: Config, traces: Iterable[Trace]) -> Iterator[Message]:
    """What the stage publishes, given the same inputs at the same times. The trace must be unbroken."""
    stage = None
    for trace in traces:
        if trace.topic == START:
            stage = stage or started(config, trace)
        elif stage is None:
            continue
        elif trace.topic == TICK:
            yield from stage.tick(trace.t)
        else:
            yield from stage.handle(decode(trace.topic.encode(), trace.payload), trace.t)
