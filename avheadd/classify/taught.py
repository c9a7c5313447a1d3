"""Names sounds from a few examples of each, by kernel ridge regression on their statistics and a Gaussian a class.

A sound that lies too far from the best class's examples gets no name. There is a model for each of several window
lengths, so that a sound can be named soon after it starts.
"""

from collections.abc import Mapping, Sequence
from typing import Any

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
GAMMA = 0.2  # how fast the kernel falls with distance
RIDGE = 0.1
PARTS = 3  # that a lone clip is cut into, to measure its breadth
GAUSSIAN_SAY = 0.02  # the power of a class's likelihood that its score is multiplied by
OWN_COVARIANCE, OWN_VARIANCE, USUAL_VARIANCE = 0.3, 0.4, 0.2  # the parts of a Gaussian's covariance
# Distances are squared, in usual spreads, and averaged over the statistics.
LEAST_BREADTH = 0.25
BREADTH_POWER = 0.7  # one doorbell reaches less far than all dogs
REACH = {1: 0.35, 5: 0.5, 10: 0.82}  # by the number of labels: with more, a sound is likelier to be one of them
FULL_SCORE_REACH = 6.5  # times that of a score of 0


def _window_power(rows: Floats, length: int) -> Floats:
    return np.convolve(10 ** (levels(rows).astype(np.float64) / 10), np.ones(length), "valid")


def loud_windows(clip: Floats, length: int, stride: int = STRIDE) -> tuple[Floats, np.ndarray]:
    """A view of all the clip's windows, and which of them to use. A short clip is drawn out with its last row."""
    if len(clip) < length:
        clip = np.pad(clip, ((0, length - len(clip)), (0, 0)), mode="edge")
    power = _window_power(clip, length)[::stride]
    windows = sliding_window_view(clip, length, axis=0)[::stride].transpose(0, 2, 1)
    return windows, np.flatnonzero(power >= power.max() * 10 ** (-LOUD_DB / 10))


def _evenly_spaced(items: Any, most: int) -> Any:
    """At most that many of a list's or an array's items."""
    chosen = np.linspace(0, len(items) - 1, min(len(items), max(most, 1))).round().astype(int)
    return items[chosen] if isinstance(items, np.ndarray) else [items[i] for i in chosen]


def _examples(clips: Sequence[Floats], length: int, most: int) -> list[Floats]:
    """The statistics of each clip's loud windows. Each has the same allowance, so that a long clip doesn't drown
    the others. A lone clip is cut into parts."""
    found = [loud_windows(clip, length) for clip in _evenly_spaced(clips, most)]
    chosen = [windows[_evenly_spaced(loud, most // len(found))] for windows, loud in found]
    examples = summarise(np.concatenate(chosen)).astype(np.float64)
    if len(chosen) == 1:
        return np.array_split(examples, min(PARTS, len(examples)))
    return np.split(examples, np.cumsum([len(windows) for windows in chosen[:-1]]))


def _squared_distances(points: Floats, others: Floats) -> Floats:
    distances: Floats = (points**2).sum(1)[:, None] + (others**2).sum(1) - 2 * points @ others.T
    return distances


def _breadth(parts: list[Floats]) -> float:
    """How far one part of a class's examples usually lies from the rest."""
    if len(parts) < 2:
        return LEAST_BREADTH
    distances = _squared_distances(*[np.vstack(parts)] * 2)
    part = np.repeat(np.arange(len(parts)), [len(examples) for examples in parts])
    return max(float(np.median(np.where(part[:, None] == part, np.inf, distances).min(1))), LEAST_BREADTH)


class Gaussians:
    """One for each class. Its own spread helps where a room blurs some statistics more than others."""

    def __init__(self, classes: list[Floats]) -> None:
        size = classes[0].shape[1]
        self._means = np.array([examples.mean(0) for examples in classes])
        own = np.array([np.cov(examples.T, bias=True) for examples in classes])
        shrunk = OWN_COVARIANCE * own + (OWN_VARIANCE * own + USUAL_VARIANCE / size) * np.eye(size)
        self._whiteners = np.linalg.inv(np.linalg.cholesky(shrunk))
        self._heights = np.log(self._whiteners.diagonal(axis1=1, axis2=2)).sum(1)

    def shortfall(self, point: Floats) -> Floats:
        """How far each class's log-likelihood is below the best."""
        likelihood = self._heights - ((self._whiteners @ (point - self._means)[..., None]) ** 2).sum((1, 2)) / 2
        shortfall: Floats = likelihood.max() - likelihood
        return shortfall


class WindowModel:
    def __init__(self, lessons: Lessons, length: int) -> None:
        self.labels = list(lessons)
        most = min(MAX_WINDOWS // len(lessons), MAX_WINDOWS_A_LABEL)
        parts = [_examples(clips, length, most) for clips in lessons.values()]
        # Half from these examples and half the usual spread, which is 1: a few examples understate it.
        variance = (np.mean([np.vstack(examples).var(0) for examples in parts], 0) + 1) / 2
        self._scale = 1 / np.sqrt(variance * len(variance))
        parts = [[part * self._scale for part in examples] for examples in parts]
        self._classes = [np.vstack(examples) for examples in parts]
        reach = np.interp(len(parts), list(REACH), list(REACH.values()))
        self._reach = [reach * _breadth(examples) ** BREADTH_POWER for examples in parts]
        self._centres = np.vstack([_evenly_spaced(each, MAX_CENTRES // len(parts)) for each in self._classes])
        self._weights, self._gaussians = self._fit(), Gaussians(self._classes)

    def name(self, window: Floats) -> dict[str, float]:
        """Each label's score, or none if the window is beyond the reach of the best one's examples."""
        point = summarise(window[None]) * self._scale
        likeness = (self._similarity(point) @ self._weights)[0].clip(0, 1)
        scores = likeness * np.exp(-GAUSSIAN_SAY * self._gaussians.shortfall(point))
        best = int(scores.argmax())
        distance = _squared_distances(point, self._classes[best]).min()
        if distance > self._reach[best] * FULL_SCORE_REACH ** likeness[best]:
            return {}
        return dict(zip(self.labels, scores.tolist(), strict=True))

    def _fit(self) -> Floats:
        """Nystrom's approximation: every example counts, but only some are centres."""
        sizes = np.array([len(examples) for examples in self._classes])
        targets, weights = np.repeat(np.eye(len(sizes)), sizes, 0), np.repeat(np.sqrt(sizes.mean() / sizes), sizes)
        similar = self._similarity(np.vstack(self._classes))
        weighted = similar.T * weights
        penalty = RIDGE * self._similarity(self._centres) + 1e-6 * np.eye(len(self._centres))
        return np.linalg.solve(weighted @ similar + penalty, weighted @ targets)

    def _similarity(self, points: Floats) -> Floats:
        similarity: Floats = np.exp(-GAMMA * _squared_distances(points, self._centres))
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
        start = int(_window_power(rows, length).argmax())
        return self._models[length].name(rows[start : start + length])

    def name_each_second(self, clip: Floats) -> list[str | None]:
        """The best label, or None, for each loud one-second window of a clip, an eighth of a second apart."""
        windows, loud = loud_windows(clip, LENGTHS[-1], stride=8)
        every = (self.name(windows[start]) for start in loud)
        return [max(scores, key=scores.__getitem__, default=None) for scores in every]
