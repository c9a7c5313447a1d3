"""Puts a recording back in the order that things happened, which is not quite the order that they were saved in."""

import heapq
from collections import deque
from collections.abc import Iterator
from itertools import count

from avheadd.audio.stage import PAIR_BYTES
from avheadd.audio.tuning import hop_samples
from avheadd.config import Config
from avheadd.fusion.tracing import START
from avheadd.messages.attention import Trace
from avheadd.messages.base import Message
from avheadd.messages.hearing import Pcm, Sound
from avheadd.messages.seeing import Frames
from avheadd.recording.reader import Recording
from avheadd.units import SECOND

LOOKAHEAD = 2 * SECOND
MAX_FRAMES_HELD = 16
DELAYS_KEPT = 32

Event = Message | Config


class Timeline:
    """Gives each message with the time that it reached its stage, and a Config where the daemon was reloaded.

    `ahead` has the kinds met so far. It is a little ahead, so it tells what a recording holds before that is needed.
    """

    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._waiting: list[tuple[int, int, Event]] = []
        self._order = count()
        self._delays: deque[int] = deque(maxlen=DELAYS_KEPT)
        self._frames_held = self._now = 0
        self.ahead: set[type[Message]] = set()
        self.has_start = False  # of a trace, likewise

    def __iter__(self) -> Iterator[tuple[int, Event]]:
        config = None
        for logged, message in self._recording.entries():
            if self._recording.config is not config:
                if config:
                    self._hold(logged, self._recording.config)
                config = self._recording.config
            self._take(logged, message)
            while self._waiting and (self._waiting[0][0] < logged - LOOKAHEAD or self._frames_held > MAX_FRAMES_HELD):
                yield self._release()
        while self._waiting:
            yield self._release()

    def _take(self, logged: int, message: Message) -> None:
        if isinstance(message, Pcm):
            delay = min(self._delays, default=0) - 1  # so that a hop comes before whatever it caused
            for hop in _hops(message, whole_only=Pcm not in self.ahead):
                self._hold(hop.t + delay, hop)
        else:
            self._hold(message.t if isinstance(message, Trace) else message.arrived or logged, message)
        if isinstance(message, Sound) and message.arrived:
            self._delays.append(message.arrived - message.t)
        self._frames_held += isinstance(message, Frames)
        self.has_start |= isinstance(message, Trace) and message.topic == START
        self.ahead.add(type(message))

    def _hold(self, when: int, event: Event) -> None:
        heapq.heappush(self._waiting, (when, next(self._order), event))

    def _release(self) -> tuple[int, Event]:
        when, _, event = heapq.heappop(self._waiting)
        self._frames_held -= isinstance(event, Frames)
        self._now = max(self._now, when)
        return self._now, event


def _hops(batch: Pcm, whole_only: bool) -> Iterator[Pcm]:
    """Cuts a batch where the live stage's hops ended, so that the replayed one hears the same windows."""
    hop, end = hop_samples(batch.rate), batch.first + len(batch.samples) // PAIR_BYTES
    first = batch.first + (-batch.first % hop if whole_only else 0)
    while first < end:
        last = min(end, first - first % hop + hop)
        samples = batch.samples[(first - batch.first) * PAIR_BYTES : (last - batch.first) * PAIR_BYTES]
        yield Pcm(t=batch.t - (end - last) * SECOND // batch.rate, rate=batch.rate, first=first, samples=samples)
        first = last
