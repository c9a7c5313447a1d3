"""Bright spots of one picture."""

import threading

import numpy as np
from numpy.typing import NDArray

from avheadd.kernels.spots import LayoutError, Scanner, Spot


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.scan = Scanner().scan


_thread = _PerThread()


def find_blobs(image: NDArray[np.uint8]) -> list[Spot]:
    """The bright spots of a grey `(h, w)`, YUYV `(h, w, 2)` or BGR `(h, w, 3)` frame, strongest first.

    Each has `.x` and `.y`, in pixels from the centre of the top left one. A spot is whatever stands clear of its own
    surroundings and of the noise, up to 128 pixels across, so there is no threshold. At most 128 are returned.
    """
    try:
        return _thread.scan(image)
    except LayoutError:
        return _thread.scan(np.ascontiguousarray(image))
