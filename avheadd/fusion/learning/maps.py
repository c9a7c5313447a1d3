"""An M-SOM whose inputs follow the labels, in and out of a Store."""

import numpy as np

from avheadd.fusion.learning.labels import Floats, Labels
from avheadd.fusion.learning.store import Store
from avheadd.fusion.msom import MSOM


class LabelledMap:
    def __init__(self, store: Store, name: str, audio: Labels, visual: Labels, spread: Floats, seed: int = 0) -> None:
        """`spread` is a square with a number for each node. Weights that weren't stored are random up to that."""
        side = len(spread)
        self._name, self.side, self._sizes = name, side, (len(audio), len(visual))
        random, halves = np.random.default_rng(seed), []
        for labels in (audio, visual):
            fill = spread[..., None] * random.random((side, side, len(labels)))
            half = store.take(f"{name}.{labels.modality}", side, side, labels, fill=fill).clip(0, 1)
            halves.append(half.reshape(side * side, len(labels)) if labels else np.zeros((side * side, 1)))
        self.som = MSOM(side, side, halves[0].shape[1], halves[1].shape[1])
        self.som.weights = np.hstack(halves)

    def halves(self) -> tuple[Floats, Floats]:
        """The audio and the visual weights, a row for each node."""
        weights, split = self.som.weights.astype(np.float64).clip(0, 1), self.som.shape[2]
        return weights[:, : self._sizes[0]], weights[:, split : split + self._sizes[1]]

    def tables(self) -> dict[str, Floats]:
        audio, visual = (half.reshape(self.side, self.side, half.shape[1]) for half in self.halves())
        return {f"{self._name}.audio": audio, f"{self._name}.visual": visual}
