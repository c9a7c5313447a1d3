"""Names sounds from a few examples of each, by kernel ridge regression on their statistics.

A class's score is near 1 among its examples and falls to 0 away from them, so a sound that was never taught gets no
name. There is a model for each of several window lengths, so that a sound can be named soon after it starts.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from avheadd.classify.spectra import Floats, levels
from avheadd.classify.statistics import summarise

Lessons = Mapping[str, Sequence[Floats]]  # each label's clips, as spectra

LENGTHS = (6, 12, 28, 61)  # in rows: 0.11 s to 1 s
LOUD_DB = 15.0  # a window further below its clip's loudest is background
STRIDE = 4  # rows between the windows learnt from
MAX_WINDOWS = 2000  # over all labels, which bounds the time to train
MAX_WINDOWS_A_LABEL = 300
MAX_CENTRES = 500
GAMMA = 0.2
RIDGE = 0.1
LEAST_SCORE = 0.3


def _window_power(rows: Floats, length: int) -> Floats:
    return np.convolve(10 ** (levels(rows).astype(np.float64) / 10), np.ones(length), "valid")


def loud_windows(clip: Floats, length: int, stride: int = STRIDE) -> tuple[Floats, np.ndarray]:
    """A view of all the clip's windows, and which of them to use. A short clip is drawn out with its last row."""
    if len(clip) < length:
        clip = np.pad(clip, ((0, length - len(clip)), (0, 0)), mode="edge")
    power = _window_power(clip, length)[::stride]
    windows = sliding_window_view(clip, length, axis=0)[::stride].transpose(0, 2, 1)
    return windows, np.flatnonzero(power >= power.max() * 10 ** (-LOUD_DB / 10))


def _evenly(items: np.ndarray, most: int) -> np.ndarray:
    return items.take(np.linspace(0, len(items) - 1, min(len(items), max(most, 1))).round().astype(int), axis=0)


def _examples(clips: Sequence[Floats], length: int, most: int) -> Floats:
    """Each clip has the same allowance, so that a long one doesn't drown the others."""
    found = (loud_windows(clip, length) for clip in clips)
    return summarise(np.concatenate([windows[_evenly(loud, most // len(clips))] for windows, loud in found]))


class WindowModel:
    def __init__(self, lessons: Lessons, length: int) -> None:
        self.labels, self.length = list(lessons), length
        most = min(MAX_WINDOWS // len(lessons), MAX_WINDOWS_A_LABEL)
        classes = [_examples(clips, length, most) for clips in lessons.values()]
        # Half from these examples and half the usual spread, which is 1: a few examples understate it.
        spread = np.sqrt((np.mean([examples.var(0) for examples in classes], 0) + 1) / 2)
        self._scale = np.sqrt(GAMMA / len(spread)) / spread.astype(np.float64)
        self._centres = np.vstack([_evenly(examples, MAX_CENTRES // len(classes)) for examples in classes])
        self._centres = self._centres * self._scale
        self._norms = (self._centres**2).sum(1)

        sizes = np.array([len(examples) for examples in classes])
        targets, weights = np.repeat(np.eye(len(sizes)), sizes, 0), np.repeat(np.sqrt(sizes.mean() / sizes), sizes)
        similar = self._similarity(np.vstack(classes) * self._scale)
        weighted = similar.T * weights
        penalty = RIDGE * self._similarity(self._centres) + 1e-6 * np.eye(len(self._centres))
        self._weights = np.linalg.solve(weighted @ similar + penalty, weighted @ targets)

    def scores(self, windows: Floats) -> np.ndarray:
        scores: np.ndarray = self._similarity(summarise(windows) * self._scale) @ self._weights
        return scores.clip(0, 1)

    def _similarity(self, points: np.ndarray) -> np.ndarray:
        similarity: np.ndarray = np.exp(2 * points @ self._centres.T - (points**2).sum(1)[:, None] - self._norms)
        return similarity


class TaughtSounds:
    def __init__(self, lessons: Lessons) -> None:
        self._models: dict[int, WindowModel] = {}
        self.study(lessons)
        while self._untrained:
            self.train_a_little()

    def __bool__(self) -> bool:
        return bool(self._models)

    def study(self, lessons: Lessons) -> None:
        """Starts afresh on these lessons. The old models serve until `train_a_little` has replaced them."""
        self._lessons, self._untrained = lessons, list(LENGTHS if lessons else ())
        if not lessons:
            self._models.clear()

    def train_a_little(self) -> None:
        """One model at a time, so that the worker's heartbeat goes on."""
        if self._untrained:
            length = self._untrained.pop()
            self._models[length] = WindowModel(self._lessons, length)

    def name(self, rows: Floats) -> dict[str, float]:
        """Scores for the loudest of the longest windows that fit in these spectra, or none for "unknown"."""
        length = max((length for length in self._models if length <= len(rows)), default=0)
        if not length:
            return {}
        model = self._models[length]
        start = int(_window_power(rows, length).argmax())
        scores = model.scores(rows[None, start : start + length])[0]
        return dict(zip(model.labels, scores.tolist(), strict=True)) if scores.max() >= LEAST_SCORE else {}
