"""Runs a recording through the stages again. It reads no clock, so the result is the same each time."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import msgspec

from avheadd.classify.worker import open_stage
from avheadd.config import Config
from avheadd.config.reading import load_config
from avheadd.daemon.pipeline import Pipeline, build_stage
from avheadd.fusion.tracing import START, TICK, started
from avheadd.messages.attention import Trace
from avheadd.messages.base import Message
from avheadd.messages.health import Status
from avheadd.messages.hearing import Pcm
from avheadd.messages.naming import Faces, Scores
from avheadd.messages.seeing import Frames
from avheadd.messages.topics import BY_KIND, decode
from avheadd.recording.identities import Identities
from avheadd.recording.reader import Recording
from avheadd.recording.timeline import Event, Timeline
from avheadd.stage import Stage

SENSORS: Mapping[type[Message], str] = {Pcm: "audio", Frames: "video"}


class Replay:
    """Iterating gives each message with the time that it is published.

    Fusion always runs again. Audio and video do where the recording has their raw input, unless `fusion_only`, and
    the classifiers do if `classify` gives a state folder. All else is passed on as it was recorded. The settings in
    `overrides` lie over the recorded config.
    """

    def __init__(
        self,
        recording: Recording,
        overrides: Path | None = None,
        *,
        fusion_only: bool = False,
        classify: Path | None = None,
    ) -> None:
        self.recording, self._overrides, self._state_dir = recording, overrides, classify
        self.config = self._overridden(recording.config)
        self.stages: dict[str, Stage] = {}
        self.trace_breaks = 0
        self._timeline = Timeline(recording)
        self._sensors = {} if fusion_only else SENSORS
        self._identities = Identities()
        self._pipeline = Pipeline({})
        self._runs = self._kinds_met = 0
        self._next_trace: tuple[int, int] | None = None  # the `run` and `seq` that would continue the trace
        self._anchored = False  # whether fusion has had every input since a recorded state
        self._begun = False

    def __iter__(self) -> Iterator[tuple[int, Message]]:
        for now, event in self._timeline:
            if len(self._timeline.ahead) > self._kinds_met:
                self._add_stages()
            for message in (*self._pipeline.tick(now), *self._handle(event, now)):
                if self._is_result(message):
                    self._identities.note_replayed(message)
                    yield now, message

    @property
    def _traced(self) -> bool:
        return Trace in self._timeline.ahead

    def _is_result(self, message: Message) -> bool:
        """Not what a blank fusion stage says in the moment before its recorded state comes."""
        topic = BY_KIND[type(message)]
        early = "fusion" in topic.publishers and self._timeline.has_start and not self._begun
        return not early and (topic.channel == "public" or topic.kind in SENSORS)

    def _overridden(self, recorded: Config) -> Config:
        if not self._overrides:
            return recorded
        return load_config(self._overrides, msgspec.json.decode(msgspec.json.encode(recorded)))

    def _add_stages(self) -> None:
        ahead = self._timeline.ahead
        self._kinds_met = len(ahead)
        wanted = [name for kind, name in self._sensors.items() if kind in ahead and getattr(self.config, name)]
        added = {name: build_stage(name, self.config) for name in (*wanted, "fusion") if name not in self.stages}
        if self._state_dir and "classify" not in self.stages:
            added["classify"] = open_stage(self.config, self._state_dir)
        if added or (self._traced and not self._next_trace):  # the trace's ticks take over from the pipeline's
            self._rewire(added)

    def _rewire(self, stages: Mapping[str, Stage]) -> None:
        self.stages |= stages
        self._runs += 1
        self._pipeline = Pipeline(self.stages, self._runs, self_paced=["fusion"] if self._traced else [])

    def _handle(self, event: Event, now: int) -> list[Message]:
        if isinstance(event, Config):
            self.config = self._overridden(event)
            self.stages = {"fusion": self.stages["fusion"]} if self._traced else {}  # the trace restarts that one
            self._add_stages()
            return []
        if isinstance(event, Trace):
            return self._retrace(event, now)
        if type(event) in SENSORS:
            return self._sense(event, now)
        self._identities.note_recorded(event)
        if isinstance(event, Status) or self._is_made_again(event):
            return []
        message = self._identities.renamed(event, self.stages)
        listeners = [name for name in self.stages if not (name == "fusion" and self._traced)]
        return [message, *self._pipeline.deliver(message, now, listeners)]

    def _sense(self, raw: Message, now: int) -> list[Message]:
        messages = self._pipeline.capture(SENSORS[type(raw)], raw, now)
        if isinstance(raw, Frames) and "classify" in self.stages:  # which subscribes only when it has a face model
            messages += self._pipeline.capture("classify", raw, now)
        return messages

    def _retrace(self, trace: Trace, now: int) -> list[Message]:
        if self._next_trace not in (None, (trace.run, trace.seq)):
            self._anchored = False
            self.trace_breaks += trace.topic != START
        self._next_trace = trace.run, trace.seq + 1
        if trace.topic == START:
            if not self._anchored:
                self._anchored = self._begun = True
                self._rewire({"fusion": started(self.config, trace)})
            return []
        if trace.topic == TICK:
            return self._pipeline.publish(self.stages["fusion"].tick(now), now)
        message = decode(trace.topic.encode(), trace.payload)
        if self._is_made_again(message):
            return []
        return self._pipeline.deliver(self._identities.renamed(message, self.stages), now, ["fusion"])

    def _is_made_again(self, message: Message) -> bool:
        if isinstance(message, Scores | Faces):
            raw = Pcm if isinstance(message, Scores) and message.modality == "audio" else Frames
            return "classify" in self.stages and raw in self._timeline.ahead
        return BY_KIND[type(message)].publishers[0] in self.stages
