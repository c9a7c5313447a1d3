from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

class LayoutError(ValueError): ...

class Spot:
    x: float  # pixels; (0, 0) is the centre of the top left one
    y: float
    radius: float  # of a disc with the area that is above half the contrast
    elongation: float  # length over width
    edge: float  # pixels over which it falls from three quarters of the contrast to half
    contrast: float  # of the peak over the background, in grey levels
    background: float
    peak: float  # the brightest of red, green and blue at its centre
    crowding: float  # 0 to 1: how far its brightest surroundings rise toward the peak
    cut: bool  # by the frame's edge, so that its centre and size are unknown
    red: float  # the light that it adds to the background, in any unit
    green: float
    blue: float
    strength: float  # contrast, less for what is too small, wide, long or crowded for a point of light

class Scanner:
    def scan(self, image: NDArray[np.uint8], hints: Iterable[tuple[float, float]] = ()) -> list[Spot]:
        """Strongest first. `hints` are places to look at even if the quick pass sees nothing there."""
