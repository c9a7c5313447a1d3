"""The multimodal self-organising map of Cohen-Lhyver, Argentieri and Gas (ICA 2016)."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from avheadd.kernels.msom import Map


class Weights(NamedTuple):
    """One node's weights."""

    audio: NDArray[np.float32]
    visual: NDArray[np.float32]


# `learn` stays the kernel's own method: a wrapper would add a fifth to a small map's step.
class MSOM(Map):
    """A grid of nodes, each with audio and visual weights, which start uniform in 0 to 1.

    The winner is the node with the least product of its audio and its visual distance from the scores. Scores are
    arrays or lists; a wrong length or a number that isn't finite raises ValueError.
    """

    def __init__(self, rows: int, cols: int, n_audio: int, n_visual: int, *, seed: int = 0) -> None:
        super().__init__(rows, cols, n_audio, n_visual)
        self.weights = np.random.default_rng(seed).random((rows * cols, n_audio + n_visual), np.float32)

    def infer(self, audio: ArrayLike | None = None, visual: ArrayLike | None = None) -> Weights:
        """The winning node's weights. Those of a modality left out are the map's guess at it."""
        return Weights(*self.node(self.winner(audio, visual)))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self.shape, (None, {"weights": self.weights})
