"""The audio stage: raw sound in, bearings out."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from avheadd.audio.channels import channel_faults
from avheadd.audio.locator import Locator
from avheadd.audio.motion import Motion
from avheadd.config import Config
from avheadd.geometry.ears import Ears
from avheadd.messages.base import Message
from avheadd.messages.health import Mode
from avheadd.messages.hearing import Pcm, Sound, Source
from avheadd.messages.motion import Pose
from avheadd.stage import Stage
from avheadd.units import MILLISECOND, SECOND

PAIR_BYTES = 8
BATCH_S = 0.04  # of the raw sound that is passed on
QUIET_PERIOD = 60 * MILLISECOND  # between messages while nothing is heard
HEARD_PERIOD = 30 * MILLISECOND  # and while what is heard stays as it is
NEWS_DEG, NEWS_CONFIDENCE = 0.25, 0.05
WINDOW_MIDDLE = 14 * MILLISECOND  # before its end
CHECK_PERIOD = SECOND // 2
FAULT_HOLD = 2 * SECOND  # so that a fault that comes and goes doesn't flood the log
NOT_FINITE = "The sound card sends samples that are not numbers. Replug it, or try another `device`."


class AudioStage(Stage):
    def __init__(self, config: Config) -> None:
        self._ears = Ears.from_config(config)
        self._motion = Motion()
        self._pose_lag = WINDOW_MIDDLE + round(self._ears.microphones.clock_offset_s * SECOND)
        self._locator: Locator | None = None
        self._steady = self._locator_steady = False
        self._fed = 0  # samples that the locator has had
        self._expected = 0  # the number of the next sample
        self._batch: list[Pcm] = []
        self._told = Sound(t=-SECOND, sources=[])
        self._next_check = 0
        self._faults: dict[str, int] = {}  # each with the time that it lapses

    def handle(self, message: Message, now: int) -> Sequence[Message]:
        if type(message) is Pcm:
            return self._hear(message)
        if type(message) is Pose:
            self._motion.add(message)
        elif type(message) is Mode:
            self._steady = message.calibrating
        return ()

    def faults(self) -> list[str]:
        return list(self._faults)

    def details(self) -> dict[str, Any]:
        return {"rate": self._locator.rate} if self._locator else {}

    def _hear(self, pcm: Pcm) -> list[Message]:
        locator = self._locator
        continuous = pcm.first == self._expected and locator is not None and locator.rate == pcm.rate
        if locator is None or locator.rate != pcm.rate or self._steady != self._locator_steady:
            locator = self._renew(pcm.rate)
        elif not continuous:
            locator.kernel.interrupt()
        self._expected = pcm.first + len(pcm.samples) // PAIR_BYTES
        locator.kernel.move(*self._motion.advance(pcm.t - self._pose_lag))
        try:
            sounds = locator.process(np.frombuffer(pcm.samples, np.float32).reshape(-1, 2))
        except ValueError:
            self._faults[NOT_FINITE] = pcm.t + FAULT_HOLD
            self._expected = -1
            return self._due([Sound(t=pcm.t, sources=[])])
        self._fed += self._expected - pcm.first
        began = pcm.t - self._fed * SECOND // pcm.rate
        for sound in sounds:
            sound.t += began
            sound.arrived = pcm.arrived
        if pcm.t >= self._next_check:
            self._check_channels(locator, pcm.t)
        outputs = self._due(sounds)
        if self._batch and not continuous:
            outputs.append(self._take_batch())
        self._batch.append(pcm)
        if self._expected - self._batch[0].first >= BATCH_S * pcm.rate:
            outputs.append(self._take_batch())
        return outputs

    def _renew(self, rate: int) -> Locator:
        last_id = self._locator.kernel.last_id if self._locator else 0
        self._locator = Locator(rate, self._ears, steady=self._steady, last_id=last_id)
        self._locator_steady, self._fed = self._steady, 0
        return self._locator

    def _due(self, sounds: list[Sound]) -> list[Message]:
        """Each hop with news, and otherwise only enough to show that we are listening: every message wakes two
        workers. Calibration gets them all."""
        due: list[Message] = []
        for sound in sounds:
            period = QUIET_PERIOD if not sound.sources else 0 if self._steady else HEARD_PERIOD
            if not 0 <= sound.t - self._told.t < period or _is_news(sound.sources, self._told.sources):
                self._told = sound
                due.append(sound)
        return due

    def _check_channels(self, locator: Locator, t: int) -> None:
        if self._next_check:
            self._faults |= dict.fromkeys(channel_faults(locator.kernel.take_tally()), t + FAULT_HOLD)
        self._faults = {words: lapses for words, lapses in self._faults.items() if lapses > t}
        self._next_check = t + CHECK_PERIOD

    def _take_batch(self) -> Pcm:
        batch, self._batch = self._batch, []
        samples = b"".join([pcm.samples for pcm in batch])
        return Pcm(t=batch[-1].t, rate=batch[0].rate, first=batch[0].first, samples=samples)


def _is_news(sources: list[Source], told: list[Source]) -> bool:
    if len(sources) != len(told):
        return True
    for new, old in zip(sources, told, strict=True):
        moved, surer = abs(new.azimuth_deg - old.azimuth_deg), abs(new.confidence - old.confidence)
        if new.id != old.id or moved > NEWS_DEG or surer > NEWS_CONFIDENCE:
            return True
    return False
