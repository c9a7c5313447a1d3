"""One modality's class labels, and scores in their order."""

from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Scores = ArrayLike | Mapping[str, float]

MAX_LABELS = 1000


class Labels:
    def __init__(self, modality: str, names: Iterable[str]) -> None:
        self.modality, self.names = modality, tuple(names)
        if isinstance(names, str) or not all(isinstance(name, str) and name for name in self.names):
            raise ValueError(f"the {modality} labels must be a list of names")
        self.index = {name: i for i, name in enumerate(self.names)}
        if len(self.index) < len(self.names):
            raise ValueError(f"the {modality} labels must all differ")
        if len(self.names) > MAX_LABELS:
            raise ValueError(f"there can be at most {MAX_LABELS} {modality} labels")

    def __len__(self) -> int:
        return len(self.names)

    def name(self, index: int | None) -> str | None:
        return None if index is None else self.names[index]

    def including(self, names: Iterable[str]) -> "Labels":
        """With the new ones among `names` at the end, as far as there is room. Itself if that changes nothing."""
        new = [name for name in names if name not in self.index][: MAX_LABELS - len(self)]
        return Labels(self.modality, (*self.names, *new)) if new else self

    def admitting(self, scores: Scores | None) -> "Labels":
        """With the labels that stand out in `scores`. A large model's hundreds of also-rans would only cost time."""
        if not isinstance(scores, Mapping) or scores.keys() <= self.index.keys():
            return self
        top = max(scores.values())
        return self.including(name for name, score in scores.items() if not score < top - abs(top) / 2)

    def vector(self, scores: Scores) -> Floats:
        if isinstance(scores, Mapping):
            vector = np.array([scores.get(name, 0.0) for name in self.names], np.float64)
        else:
            vector = np.asarray(scores, np.float64)
        if vector.shape != (len(self),):
            raise ValueError(f"expected {len(self)} {self.modality} scores, one for each label, not {vector.shape}")
        if not np.isfinite(vector).all():
            raise ValueError(f"the {self.modality} scores must be finite")
        return vector


def padded(vector: Floats, size: int, fill: float = 0.0) -> Floats:
    """Makes room for labels that have been added since."""
    return vector if len(vector) == size else np.concatenate([vector, np.full(size - len(vector), fill)])
