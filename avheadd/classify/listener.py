"""Cuts the current talker's sound out of the stream, from its onset on. In silence it only keeps the last second."""

from collections import deque

import numpy as np

from avheadd.classify.spectra import COLUMNS, HOP_S, Analyser, Floats, levels
from avheadd.classify.taught import LENGTHS
from avheadd.messages.hearing import Pcm, Sound, Source
from avheadd.units import MILLISECOND, SECOND

KEPT = SECOND
LEAD_IN = 24 * MILLISECOND  # from a sound's onset to its first bearing
FADED_DB = 20.0


class Episode:
    """One source's sound since it began, at the nearer microphone: adding the two would comb its spectrum."""

    def __init__(self, source: Source, t: int) -> None:
        self.source, self.began = source.id, t - LEAD_IN
        self.channel = int(source.itd_s < 0)
        self.sounded = t  # when it was last heard
        self.named = 0  # the end of what has been given a name
        self.t = self.began  # the end of what has been analysed
        self.rate = 0
        self.samples: Floats = np.zeros(0, np.float32)  # the last second's
        self.rows: Floats = np.zeros((0, COLUMNS), np.float32)

    @property
    def t_start(self) -> int:
        return max(self.began, self.t - KEPT)

    def has_news(self) -> bool:
        """Whether there has been more than echo or silence since it was last named."""
        level = levels(self.rows)
        new = max(round((self.t - self.named) / SECOND / HOP_S), 1)
        return bool(level[-new:].max() > level.max() - FADED_DB)

    def extend(self, blocks: deque[Pcm]) -> None:
        rate = blocks[-1].rate
        if rate != self.rate:
            self.rate, self._analyser, self.samples = rate, Analyser(rate), self.samples[:0]
        new = b"".join([block.samples for block in blocks if block.t > self.t])
        samples = np.frombuffer(new, np.float32)[self.channel :: 2]
        if not len(self.samples):
            samples = samples[-max((blocks[-1].t - self.began) * rate // SECOND, 1) :]
        self.t = blocks[-1].t
        self.samples = np.concatenate([self.samples, samples])[-rate:]
        self.rows = np.concatenate([self.rows, self._analyser.feed(samples)])[-LENGTHS[-1] :]


class Listener:
    def __init__(self) -> None:
        self.blocks: deque[Pcm] = deque()
        self.current: Episode | None = None
        self._episodes: dict[int, Episode] = {}

    def keep(self, pcm: Pcm) -> None:
        if self.blocks and (pcm.rate != self.blocks[-1].rate or pcm.t <= self.blocks[-1].t):
            self.blocks.clear()
        self.blocks.append(pcm)
        while self.blocks[0].t < pcm.t - KEPT:
            self.blocks.popleft()

    def follow(self, sound: Sound) -> None:
        """An episode ends when its source has been silent, or talked over, for as long as sound is kept."""
        if not sound.sources:
            return
        source = sound.sources[0]
        episode = self._episodes.get(source.id)
        if episode is None or not 0 <= sound.t - episode.sounded < KEPT:
            self._episodes = {key: old for key, old in self._episodes.items() if 0 <= sound.t - old.sounded < KEPT}
            episode = self._episodes[source.id] = Episode(source, sound.t)
        episode.sounded, self.current = sound.t, episode
