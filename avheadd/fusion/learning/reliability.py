"""How far to believe a classifier, learnt from the classifier itself.

The class that it names is taken to be a Markov chain: from the true class it slips into a wrong one, most often a
look-alike, stays for a while, and comes back. Only the top score and its close rivals count, so the range of the
scores doesn't matter; and the chain's rates are learnt, so neither does the frame rate.
"""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from avheadd.fusion.learning.labels import Floats, Labels, padded
from avheadd.fusion.learning.learner import Frame
from avheadd.fusion.learning.store import Store

# Each rate is a count of events over a count of chances. These imagined counts stand in until there are real ones.
STARTS_WRONG, SLIPS, MOVES_ON, COMES_BACK = range(4)
IMAGINED = np.array([(1.0, 8.0), (0.5, 10.0), (1.0, 3.0), (1.6, 2.0)])
IMAGINED_CONFUSIONS = 2.0  # for each class, spread evenly over the others
RETAINED = 0.995  # of the counts, at each encounter
STUCK = 0.002  # the chance that a classifier is wrong about an object from start to end
LEAST_LIKELIHOOD = 1e-5  # so that a long encounter can still change its name
LONGEST_GAP = 3.0  # in usual frames: a silence says nothing about how long a name held
INTERVAL_GAIN = 0.2
CLOSE_CALL = (0.72, 0.95)  # over this part of a frame's range, a runner-up comes to count as the winner does


@dataclass
class Evidence:
    """What one classifier has said about one object."""

    likelihood: Floats  # of each class being the true one; the largest is 1
    first: int  # the class named first
    named: int  # and last
    t: float
    interval: float = 0.0  # the usual time between frames
    held: dict[int, float] = field(default_factory=dict)  # frames that followed each name
    changes: Counter[tuple[int, int]] = field(default_factory=Counter)

    def frames_until(self, t: float) -> float:
        """How many usual frames have passed. Moves the clock on."""
        elapsed, self.t = t - self.t, t
        if elapsed <= 0:
            return 1.0
        usual = self.interval or elapsed
        frames = min(elapsed / usual, LONGEST_GAP)
        self.interval = usual * (1 + INTERVAL_GAIN * (frames - 1))
        return frames


class Reliability:
    def __init__(self, store: Store, labels: Labels) -> None:
        self._name, self._size = labels.modality, len(labels)
        self._counts = store.take(f"{self._name}.errors", *IMAGINED.shape)
        self._confusions = store.take(f"{self._name}.confusions", labels, labels)  # true, named
        self._estimate()

    def add(self, evidence: Evidence | None, frame: Frame) -> Evidence:
        named = int(frame.scores.argmax())
        if evidence is None:
            evidence = Evidence(np.ones(self._size), named, named, frame.t)
            chances = self._starts_wrong * self._mistaken[:, named]
            chances[named] = 1 - self._starts_wrong
        else:
            chances = self._follow(evidence, named, evidence.frames_until(frame.t))
        likelihood = self._of(evidence) * _sharing_close_calls(chances, frame.scores, named)
        evidence.likelihood = np.maximum(likelihood / likelihood[likelihood.argmax()], LEAST_LIKELIHOOD)
        return evidence

    def likelihood(self, evidence: Evidence | None) -> Floats:
        likelihood: Floats = self._stuck @ self._of(evidence) if evidence else np.ones(self._size)
        return likelihood

    def learn(self, evidence: Evidence, truth: Floats) -> None:
        """Counts the encounter's errors, given the chance that each class was the true one."""
        left, entered, held = np.zeros((3, self._size))
        for (before, after), count in evidence.changes.items():
            left[before] += count
            entered[after] += count
        held[list(evidence.held)] = list(evidence.held.values())
        slips, moves = truth @ left, (1 - truth) @ left
        self._counts *= RETAINED
        self._counts[STARTS_WRONG] += 1 - truth[evidence.first], 1
        self._counts[SLIPS] += slips, truth @ held
        self._counts[MOVES_ON] += moves, (1 - truth) @ held
        self._counts[COMES_BACK] += truth @ entered, moves
        entered[evidence.first] += 1
        self._confusions *= RETAINED ** truth[:, None]
        self._confusions += np.outer(truth, entered)
        self._estimate()

    def tables(self) -> dict[str, Floats]:
        return {f"{self._name}.errors": self._counts.clip(0), f"{self._name}.confusions": self._confusions}

    def _of(self, evidence: Evidence) -> Floats:
        """A class that has been added since was never named."""
        likelihood = evidence.likelihood
        return padded(likelihood, self._size, likelihood[likelihood.argmin()])

    def _follow(self, evidence: Evidence, named: int, frames: float) -> Floats:
        """The chance of this frame's name after the last one's, for each true class."""
        before, evidence.named = evidence.named, named
        evidence.held[before] = evidence.held.get(before, 0.0) + frames
        if named == before:
            chances = np.full(self._size, (1 - self._moves_on) ** frames)
            chances[named] = (1 - self._slips) ** frames
            return chances
        evidence.changes[before, named] += 1
        changed: Floats = self._moves_on * (1 - self._comes_back) * self._mistaken[:, named]
        changed[before] = self._slips * self._mistaken[before, named]
        changed[named] = self._moves_on * self._comes_back
        return changed

    def _estimate(self) -> None:
        events, chances = (self._counts + IMAGINED).T
        self._starts_wrong, slips, self._moves_on, self._comes_back = (events / chances).clip(1e-4, 0.98).tolist()
        self._slips = min(slips, self._moves_on / 2)  # the true class is, by definition, the one that holds longest
        mistaken = self._confusions + IMAGINED_CONFUSIONS / max(self._size - 1, 1)
        np.fill_diagonal(mistaken, 0)
        self._mistaken: Floats = mistaken / np.maximum(mistaken.sum(1, keepdims=True), IMAGINED_CONFUSIONS)
        self._stuck: Floats = (1 - STUCK) * np.eye(self._size) + STUCK * self._mistaken


def _sharing_close_calls(chances: Floats, scores: Floats, named: int) -> Floats:
    lowest = scores[scores.argmin()]
    if len(scores) < 3:
        lowest = min(lowest, 0.0)  # the runner-up can't be its own yardstick
    start, end = (lowest + part * (scores[named] - lowest) for part in CLOSE_CALL)
    if np.count_nonzero(scores > start) < 2:
        return chances
    closeness = ((scores - start) / (end - start)).clip(0, 1)
    shared: Floats = chances ** (1 - closeness) * chances[named] ** closeness
    return shared
