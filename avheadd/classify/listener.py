"""Cuts the current talker's sound out of the stream, from its onset on. In silence it only keeps the last second."""

from collections import deque

import numpy as np

from avheadd.classify.spectra import COLUMNS, HOP_S, Analyser, Floats, levels
from avheadd.classify.taught import LENGTHS
from avheadd.messages.hearing import Pcm, Sound, Source
from avheadd.units import MILLISECOND, SECOND

KEPT = SECOND
LEAD_IN = 24 * MILLISECOND  # from a sound's onset to its first bearing
FADED_DB = 20.0  # below the episode's peak
PEAK_DECAY_DB_A_SECOND = 2.0
AUDIBLE_DB = 6.0  # above the background, which is a quantile of the levels in the second before
BACKGROUND_QUANTILE = 0.3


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
        self._peak_db = self._background_db = -np.inf

    @property
    def t_start(self) -> int:
        return max(self.began, self.t - KEPT)

    def has_news(self) -> bool:
        """Whether there has been more than echo or the room's own noise since it was last named. A source stays
        listed through its pauses, and they must not be given a name."""
        new = max(round((self.t - self.named) / SECOND / HOP_S), 1)
        least_db = max(self._peak_db - FADED_DB, self._background_db + AUDIBLE_DB)
        return not self.named or bool(levels(self.rows[-new:]).max() > least_db)

    def extend(self, blocks: deque[Pcm]) -> None:
        starting, latest = blocks[-1].rate != self.rate, blocks[-1]
        if starting:
            self.rate, self._analyser, self.samples = latest.rate, Analyser(latest.rate), self.samples[:0]
        new = b"".join([block.samples for block in blocks if starting or block.t > self.t])
        samples = np.frombuffer(new, np.float32)[self.channel :: 2]
        rows = self._analyser.feed(samples)
        if starting and len(rows):
            self._background_db = float(np.quantile(levels(rows), BACKGROUND_QUANTILE))
            since = max((latest.t - self.began) * self.rate // SECOND, 1)
            samples, rows = samples[-since:], rows[-max(since // self._analyser.hop - 1, 1) :]
        decayed_db = self._peak_db - PEAK_DECAY_DB_A_SECOND * (latest.t - self.t) / SECOND
        self.t, self._peak_db = latest.t, float(levels(rows).max(initial=decayed_db))
        self.samples = np.concatenate([self.samples, samples])[-self.rate :]
        self.rows = np.concatenate([self.rows, rows])[-LENGTHS[-1] :]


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
