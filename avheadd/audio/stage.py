"""The audio stage: raw sound in, bearings out."""

from collections.abc import Sequence

import numpy as np

from avheadd.audio.locator import Locator
from avheadd.config import Config
from avheadd.geometry.ears import Ears
from avheadd.messages.base import Message
from avheadd.messages.health import Mode
from avheadd.messages.hearing import Pcm
from avheadd.stage import Stage
from avheadd.units import SECOND


class AudioStage(Stage):
    def __init__(self, config: Config) -> None:
        self._ears = Ears.from_config(config)
        self._locator: Locator | None = None
        self._steady = False
        self._count = 0

    def handle(self, message: Message, now: int) -> Sequence[Message]:
        if type(message) is Mode and message.calibrating != self._steady:
            self._steady, self._locator = message.calibrating, None
        if type(message) is not Pcm:
            return ()
        if not self._locator:
            self._locator, self._count = Locator(message.rate, self._ears, steady=self._steady), 0
        samples = np.frombuffer(message.samples, np.float32).reshape(-1, 2)
        self._count += len(samples)
        sounds = self._locator.process(samples)
        for sound in sounds:
            sound.t += message.t - self._count * SECOND // message.rate
            sound.arrived = message.arrived
        return [*sounds, message]
