"""Times one hop of the whole locator beside plain GCC-PHAT in numpy, in pyroomacoustics and in C on FFTW.

    python -m bench.locator_speed        the C peer needs gcc and libfftw3-dev

The sound is two noises from different sides in overlapping bursts, so the weights, the tracker and the results are all
at work. The kernel and the C peer are timed over runs of hops; everything else is called once a hop.
"""

import ctypes
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle
from pathlib import Path

import numpy as np
import pyroomacoustics as pra
from numpy.typing import NDArray

from avheadd import Locator
from bench.timing import Figures, Row, interleaved, show

Samples = NDArray[np.float32]

SPACING, SOUND_SPEED = 0.16, 343.0
WINDOWS = {48_000: 1024, 16_000: 512}  # the locator's own FFT sizes
RUN = 32


def busy_sound(rate: int) -> Samples:
    rng, count = np.random.default_rng(0), 8 * rate
    t, sound = np.arange(count) / rate, 1e-3 * rng.normal(size=(count, 2))
    for bursts_hz, delay in ((4, round(rate / 4000)), (3, -round(rate / 8000))):
        source = 0.1 * rng.normal(size=count) * np.maximum(np.sin(2 * np.pi * bursts_hz * t), 0) ** 2
        sound += np.column_stack([source, np.roll(source, delay)])
    return sound.astype(np.float32)


def numpy_delay(window: Samples, taper: Samples, reach: int) -> float:
    """The quickest plain recipe: no padding, and a parabola in place of an interpolated transform."""
    left, right = np.fft.rfft(window.T * taper)
    cross = right * left.conj()
    correlation = np.fft.irfft(cross / (np.abs(cross) + 1e-20))
    near = np.concatenate([correlation[-reach - 1 :], correlation[: reach + 2]])
    peak = int(near[1:-1].argmax()) + 1
    before, top, after = near[peak - 1 : peak + 2]
    return float(peak - reach - 1 + 0.5 * (before - after) / (before - 2 * top + after))


def fftw_peer(sound: Samples, size: int, hop: int, reach: int) -> Callable[[], float] | None:
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(__file__).with_name("fftw_gcc_phat.c"), f"{folder}/peer.so"
        flags = ["-O3", "-march=native", "-fno-math-errno", "-fcx-limited-range", "-shared", "-fPIC"]
        if subprocess.run(["gcc", *flags, source, "-o", target, "-lfftw3f", "-lm"], capture_output=True).returncode:
            return None
        library = ctypes.CDLL(target)
    library.prepare(size, reach)
    library.run.restype = ctypes.c_float
    return partial(library.run, sound.ctypes.data_as(ctypes.c_void_p), hop, RUN)


def pieces(sound: Samples, length: int, step: int) -> Iterator[Samples]:
    return cycle([sound[start : start + length] for start in range(0, len(sound) - length + 1, step)])


def per_hop(run: Figures) -> Figures:
    return Figures(run.p50 / RUN, run.p99 / RUN, run.max / RUN)


def beside(what: str, ours: Figures, name: str, peer: Figures, target: float = 0) -> Row:
    ratio = peer.p50 / ours.p50
    wanted, met = (f"{target:g}x", ratio >= target) if target else ("", None)
    return Row(what, "us", ours, name, peer, f"{ratio:.1f}x faster", wanted, met)


def rows_at(rate: int) -> Iterator[Row]:
    sound, size, reach = busy_sound(rate), WINDOWS[rate], int(SPACING / SOUND_SPEED * rate) + 1
    locator, kernel, taper = Locator(rate, SPACING), Locator(rate, SPACING).kernel, np.hanning(size).astype(np.float32)
    hop = locator.hop
    hops, runs, windows = pieces(sound, hop, hop), pieces(sound, RUN * hop, RUN * hop), pieces(sound, size, hop)
    in_c = fftw_peer(sound, size, hop, reach)
    calls = [
        lambda: kernel.process(next(runs)),
        lambda: locator.process(next(hops)),
        lambda: numpy_delay(next(windows), taper, reach),
        lambda: pra.experimental.tdoa(*next(windows).T, fs=rate),
    ]
    in_runs, whole, in_numpy, in_pra, *in_fftw = interleaved([*calls, in_c] if in_c else calls, 2)
    name = f"Locator kernel, a hop at {rate // 1000} kHz"
    yield beside(name, per_hop(in_runs), "numpy GCC-PHAT", in_numpy, 10)
    yield beside(name, per_hop(in_runs), "pyroomacoustics tdoa", in_pra)
    if in_fftw:
        yield beside(name, per_hop(in_runs), "plain C on FFTW", per_hop(in_fftw[0]))
    else:
        yield Row(name, "us", per_hop(in_runs), "plain C on FFTW", result="not built: install libfftw3-dev")
    yield beside(f"Locator.process, a hop at {rate // 1000} kHz", whole, "numpy GCC-PHAT", in_numpy, 5)


def rows() -> Iterator[Row]:
    for rate in WINDOWS:
        yield from rows_at(rate)


if __name__ == "__main__":
    show(rows())
