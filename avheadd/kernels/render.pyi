import numpy as np
from numpy.typing import NDArray

TAPS: int
PHASES: int
CHUNK: int

class Paths:
    """The ways from a source to the two ears. A row of `images` is a sign and a shift for each axis, then a gain."""

    def __init__(
        self,
        sinc: NDArray[np.float32],
        images: NDArray[np.float64],
        samples_per_metre: float,
        right_delay: float,
        solid: bool,
    ) -> None: ...
    def add(self, layouts: NDArray[np.float64], dry: NDArray[np.float32], now: int, out: NDArray[np.float32]) -> None:
        """A row of `layouts` is the source, its velocity and both ears. See csrc/render_sound.h."""

    def shade(self, out: NDArray[np.float32], smoothing: float) -> None:
        """Applies a solid head's shadow, once all sources are added."""

def paint(frame: NDArray[np.uint8], corners: NDArray[np.float64], colours: NDArray[np.float64]) -> None:
    """Quadrilaterals in order, each four rows of homogeneous pixels."""

def shine(frame: NDArray[np.uint8], glows: NDArray[np.float64]) -> None:
    """A row of `glows` is x and y at each end of the exposure, radius, blur, red, green and blue."""

def add_grain(clean: NDArray[np.uint8], grain: NDArray[np.int8], out: NDArray[np.uint8]) -> None: ...
