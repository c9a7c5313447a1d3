from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

class Listener:
    turning: float
    def __init__(
        self,
        layout: Mapping[str, float],
        weighting: Mapping[str, float],
        tracking: Mapping[str, float],
        emphasis: NDArray[np.float32],
        prior: NDArray[np.float32],
        last_id: int = 0,
    ) -> None: ...
    def process(self, samples: NDArray[np.float32]) -> list[list[tuple[int, float, float, float]]]: ...
    @property
    def evidence(self) -> list[float]: ...
    @property
    def last_id(self) -> int: ...
    def interrupt(self) -> None: ...
    def take_tally(self) -> dict[str, int]: ...
