"""Which looks go with which sounds, on an M-SOM that gives each pair a node of its own.

A sound has either a sole look or several, and now and then the world changes and some sounds get new ones. The map's
weights say what the pairs are. Beside them stand the chances of those three cases, which each look updates by Bayes'
rule, and which say how far a pair can be trusted.
"""

import math

import numpy as np

from avheadd.fusion.learning.labels import Floats, Labels
from avheadd.fusion.learning.maps import LabelledMap
from avheadd.fusion.learning.store import Store

NODES_PER_LABEL = 4
SIDES = (8, 32)
SIGMA = 1.0

SEVERAL = 0.2  # the chance, before any look, that a sound has several
ANOTHER = 1.0  # imagined looks at something new, for a sound with several
UPHEAVAL = 0.3  # changes of the world in a round, in which each sound is heard once...
IMAGINED_ROUNDS = 5.0  # ...until there is this much experience of how often it does change
REMEMBERED_ROUNDS = 100.0
AFFECTED = 0.33  # the share of the sounds that a change affects
RETAINED = 0.9  # of a sound's looks, at each new one
FADED = 0.05  # looks, below which a node is free again
LEAST_SHARE = 0.15  # of a look, for a sound to learn from it


class PairMap:
    def __init__(self, store: Store, audio: Labels, visual: Labels) -> None:
        side = int(np.clip(math.ceil(math.sqrt(NODES_PER_LABEL * max(len(audio), len(visual)))), *SIDES))
        self.map = LabelledMap(store, "pairs", audio, visual, spread=np.zeros((side, side)))
        self.looks = store.take("pairs.looks", side, side).ravel()
        self._sole = store.take("pairs.sole", side, side).ravel().clip(0, 1)  # the node is its sound's only look
        self._several = store.take("pairs.several", audio).clip(0, 1)
        self._upheaval = store.take("pairs.upheaval", audio).clip(0, 1)  # since the sound's last look
        self._history = store.take("pairs.history", 2)  # pairs that changed, and rounds
        self._read_map()

    def shares(self) -> Floats:
        """For each sound, the chance of each look. What a row lacks of 1 is the chance of a look not yet met."""
        shares: Floats = (1 - AFFECTED * self._upheaval)[:, None] * self._settled
        return shares

    def age(self, rounds: float) -> None:
        self._history = self._history * math.exp(-rounds / REMEMBERED_ROUNDS) + np.array([0, rounds])
        changes, experience = self._history + IMAGINED_ROUNDS * np.array([UPHEAVAL, 1])
        self._upheaval = 1 - (1 - self._upheaval) * math.exp(-rounds * changes / experience)

    def learn(self, sounds: Floats, seen: Floats) -> None:
        """`sounds` is the chance of each sound, and `seen` the likelihood of each look."""
        for sound in np.flatnonzero(sounds >= min(LEAST_SHARE, sounds.max())).tolist():
            self._learn_pair(sound, float(sounds[sound]), seen)
            self._read_map()

    def tables(self) -> dict[str, Floats]:
        grid = (self.map.side, self.map.side)
        return {
            **self.map.tables(),
            "pairs.looks": self.looks.reshape(grid),
            "pairs.sole": self._sole.reshape(grid),
            "pairs.several": self._several,
            "pairs.upheaval": self._upheaval,
            "pairs.history": self._history,
        }

    def _read_map(self) -> None:
        """Each sound's looks as its nodes' weights give them, had the world not changed."""
        audio, visual = self.map.halves()
        self._visual = visual / np.maximum(visual.sum(1, keepdims=True), 1e-9)
        self._settled = np.zeros((audio.shape[1], visual.shape[1]))
        self._sound_of, self._trust = np.full(len(audio), -1), np.zeros(len(audio))
        if self._settled.size:
            used = np.flatnonzero(self.looks)
            self._sound_of[used] = sounds = audio[used].argmax(1)
            totals = np.bincount(sounds, self.looks[used])[sounds] + ANOTHER
            self._trust[used] = self._sole[used] + self._several[sounds] * self.looks[used] / totals
            np.add.at(self._settled, sounds, self._trust[used, None] * self._visual[used])

    def _learn_pair(self, sound: int, weight: float, seen: Floats) -> None:
        nodes = np.flatnonzero(self._sound_of == sound)
        kept = 1 - AFFECTED * self._upheaval[sound]
        sole, several, looks = kept * self._sole[nodes], kept * self._several[sound], self.looks[nodes]
        fits, fits_anew = self._visual[nodes] @ seen, float(seen.mean())

        # Each case's chance, times that of this look in that case.
        as_sole = sole * fits
        as_several = several * (looks @ fits + ANOTHER * fits_anew) / (looks.sum() + ANOTHER)
        as_new = max(1 - sole.sum() - several, 1e-9) * fits_anew
        total = as_sole.sum() + as_several + as_new

        node, visual = self._place(sound, nodes, kept * self._trust[nodes], seen)
        self._suspect_upheaval(sound, weight, total, fits_anew)
        surprise = max(as_new / total - as_new / fits_anew, 0)  # how much likelier a change has become
        self._history[0] += weight * min(looks.sum(), 1) * surprise
        self._sole[nodes] = (1 - weight) * sole + weight * as_sole / total
        self._sole[node] += weight * (1 - SEVERAL) * as_new / total
        self._several[sound] = (1 - weight) * several + weight * (as_several + SEVERAL * as_new) / total
        self.looks[nodes] *= RETAINED**weight
        self._pull(node, sound, visual, rate=weight if self.looks[node] else 1.0)
        self.looks[node] += weight
        faded = nodes[self.looks[nodes] < FADED]
        self.looks[faded] = self._sole[faded] = 0

    def _place(self, sound: int, nodes: np.ndarray, trust: Floats, seen: Floats) -> tuple[int, Floats]:
        """The node that best explains this look, or a free one, and the visual weights that it should have."""
        unmet = max(1 - trust.sum(), 1e-9) / len(seen)
        anew = unmet * seen
        look = int((anew + trust @ self._visual[nodes] * seen).argmax())
        claims = trust * self._visual[nodes, look] + (self._visual[nodes].argmax(1) == look)
        if not nodes.size or claims.max() < unmet:
            return self._recruit(sound, anew / anew.sum()), anew / anew.sum()
        best = claims.argmax()
        visual = anew + trust[best] * self._visual[nodes[best]] * seen
        return int(nodes[best]), visual / visual.sum()

    def _recruit(self, sound: int, visual: Floats) -> int:
        """The free node nearest the map's winner, so that pairs which share a sound or a look lie together."""
        row, col = divmod(self.map.som.winner(self._one_hot(sound), visual), self.map.side)
        rows, cols = np.divmod(np.arange(len(self.looks)), self.map.side)
        node = int(np.lexsort((np.hypot(rows - row, cols - col), self.looks))[0])  # on a full map, the least used
        self.looks[node] = self._sole[node] = 0
        return node

    def _pull(self, node: int, sound: int, visual: Floats, rate: float) -> None:
        """A step of the map that leaves the other pairs' nodes as they are, or each new pair would erode the old."""
        som, others = self.map.som, self.looks > 0
        others[node] = False
        before = som.weights
        som.learn(self._one_hot(sound), visual, min(rate, 1.0), SIGMA, node)
        som.weights = np.where(others[:, None], before, som.weights)

    def _suspect_upheaval(self, sound: int, weight: float, fit: float, fit_anew: float) -> None:
        """A surprise about one sound casts doubt on the others, and a confirmation lifts some."""
        since = self._upheaval[sound]
        fit_if_not = (fit - AFFECTED * since * fit_anew) / (1 - AFFECTED * since)
        fit_if_so = (1 - AFFECTED) * fit_if_not + AFFECTED * fit_anew
        both = np.minimum(self._upheaval, since)  # of two spans that end now, one holds the other
        updated = (both * fit_if_so + (self._upheaval - both) * fit_if_not) / fit
        self._upheaval = (self._upheaval + weight * (updated - self._upheaval)).clip(0, 1)
        self._upheaval[sound] = 0

    def _one_hot(self, sound: int) -> Floats:
        return np.eye(1, len(self._several), sound).ravel()
