"""Times one learning step of the M-SOM, winner and update, beside MiniSom's.

python -m bench.msom_speed
"""

from collections.abc import Iterator
from itertools import cycle

import numpy as np
from minisom import MiniSom

from avheadd import MSOM
from bench.timing import Row, race, show

RATE, SIGMA = 0.3, 1.0  # MSOM.learn's defaults
SAMPLES = 256
NO_DECAY = 10**12  # MiniSom's number of iterations


def step(rows: int, cols: int, n_audio: int, n_visual: int, target: float) -> Row:
    inputs = np.random.default_rng(0).random((SAMPLES, n_audio + n_visual))
    whole, split = cycle(list(inputs)), cycle([(row[:n_audio], row[n_audio:]) for row in inputs])
    ours = MSOM(rows, cols, n_audio, n_visual)
    peer = MiniSom(rows, cols, n_audio + n_visual, sigma=SIGMA, learning_rate=RATE, random_seed=0)

    def peer_step() -> None:
        sample = next(whole)
        peer.update(sample, peer.winner(sample), 0, NO_DECAY)

    what = f"MSOM.learn, {rows}x{cols} with {n_audio + n_visual} inputs"
    return race(what, lambda: ours.learn(*next(split)), {"MiniSom": peer_step}, target)


def rows() -> Iterator[Row]:
    yield step(13, 9, 13, 9, target=20)
    yield step(32, 32, 520, 80, target=10)


if __name__ == "__main__":
    show(rows())
