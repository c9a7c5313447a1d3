"""Cubic B-splines on even knots, as sparse matrices, and the banded systems that they lead to."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from avheadd.geometry.axes import Array

KNOT_S = 0.1
ORDER = 4  # coefficients that each point depends on

_CUBIC = np.array([[1, 4, 1, 0], [-3, 0, 3, 0], [3, -6, 3, 0], [-1, 3, -3, 1]]) / 6  # a row for each power
_SLOPE = np.diag([1.0, 2, 3], 1) @ _CUBIC / KNOT_S
_THIRD_DIFFERENCE = (-1.0, 3.0, -3.0, 1.0)


class Knots:
    """From `start` to `end`, in seconds. A spline keeps its end's value beyond them."""

    def __init__(self, start: float, end: float) -> None:
        self._start, self._spans = start, math.floor((end - start) / KNOT_S) + 1
        self.size = self._spans + ORDER - 1
        jerk = sparse.diags_array(_THIRD_DIFFERENCE, offsets=range(ORDER), shape=(self._spans, self.size))
        self.jerk = jerk.tocsr()
        self.roughness = (jerk.T @ jerk).tocsr()

    def basis(self, times: Array, *, slope: bool = False) -> sparse.csr_array:
        """Times coefficients, this gives the spline's values, or their rates of change."""
        position = np.clip((times - self._start) / KNOT_S, 0, self._spans)
        span = np.minimum(position.astype(int), self._spans - 1)
        weights = np.vander(position - span, ORDER, increasing=True) @ (_SLOPE if slope else _CUBIC)
        return rows(weights, span, self.size)


def rows(values: Array, first: NDArray[np.int_], width: int) -> sparse.csr_array:
    """A matrix with each row of `values` side by side from its `first` column."""
    count, length = values.shape
    columns = first[:, None] + np.arange(length)
    return sparse.csr_array((values.ravel(), columns.ravel(), np.arange(count + 1) * length), shape=(count, width))


def bands(symmetric: sparse.csr_array, count: int) -> Array:
    """The diagonal and those below it, as scipy's banded solvers take them with `lower`."""
    entries = symmetric.tocoo()
    lower = entries.row >= entries.col
    banded = np.zeros((count, symmetric.shape[0]))
    banded[(entries.row - entries.col)[lower], entries.col[lower]] = entries.data[lower]
    return banded
