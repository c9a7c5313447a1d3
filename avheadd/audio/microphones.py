"""The real microphones."""

import time
from typing import Any

import numpy as np

from avheadd.audio.clock import SampleClock
from avheadd.audio.devices import find_input, open_stream, portaudio
from avheadd.audio.tuning import hop_samples
from avheadd.config.audio import Audio
from avheadd.errors import DeviceError
from avheadd.messages.health import Mode
from avheadd.messages.hearing import Pcm
from avheadd.stage import Sensor

WARM_UP_HOPS = 60


class Microphones(Sensor):
    """Reads a hop at a time, blocking in the caller's thread: a callback would add a thread's wake-up to every
    bearing. A card that hangs blocks the read for good, and the supervisor then replaces the silent worker."""

    def __init__(self, settings: Audio) -> None:
        self._card = find_input(settings.device)
        self._stream = open_stream(self._card, settings)
        self._failure = portaudio().PortAudioError
        self._rate, self._width = round(self._stream.samplerate), self._stream.channels
        self._hop = hop_samples(self._rate)
        self._pair = None if (self._width, settings.channels) == (2, (0, 1)) else np.array(settings.channels)
        self._clock = SampleClock(self._rate)
        self._overflows = 0
        self._warming = WARM_UP_HOPS

    def read(self, mode: Mode) -> Pcm | None:
        try:
            block, overflowed = self._stream.read(self._hop)
            arrived = time.monotonic_ns()
            if overflowed or not self._clock.running:  # the gap may lie anywhere in this block, so it is dropped
                self._overflows += overflowed
                self._clock.anchor(arrived, self._stream.read_available)
                return None
        except self._failure as error:
            raise DeviceError(f'"{self._card.name}" stopped recording: {error}. Check its cable.') from None
        if self._pair is not None:
            block = np.frombuffer(block, np.float32).reshape(-1, self._width).take(self._pair, axis=1)
        first = self._clock.count
        t = self._clock.stamp(self._hop, arrived)
        samples = bytes(block)
        if self._warming:  # some cards begin with zeros, after which the room's steady noise would seem a new sound
            self._warming = 0 if any(samples) else self._warming - 1
            if self._warming:
                return None
        return Pcm(t=t, arrived=arrived, rate=self._rate, first=first, samples=samples)

    def details(self) -> dict[str, Any]:
        return {"device": self._card.name, "overflows": self._overflows}

    def close(self) -> None:
        self._stream.close()
