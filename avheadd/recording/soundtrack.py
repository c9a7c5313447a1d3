"""A recording's raw sound as a WAV or FLAC file."""

from pathlib import Path
from typing import BinaryIO

import numpy as np
import soundfile
from numpy.typing import NDArray

from avheadd.errors import AvheaddError
from avheadd.messages.hearing import Pcm
from avheadd.units import SECOND

SUBTYPES = {".wav": "FLOAT", ".flac": "PCM_24"}
MAX_WAV_PAIRS = 2**29 - 2**10  # of 8 bytes each, in 4 GiB with the header
MAX_GAP_S = 3600


def check_suffix(path: Path) -> None:
    if path.suffix.lower() not in SUBTYPES:
        raise AvheaddError(f"Can't tell the format from the name {path}. End it in {' or '.join(SUBTYPES)}.")


class Soundtrack:
    """Samples that were lost become silence, so that the rest keep their times."""

    def __init__(self, file: BinaryIO, path: Path, first: Pcm) -> None:
        self._path, self._suffix = path, path.suffix.lower()
        self._sound = soundfile.SoundFile(
            file.fileno(), "w", first.rate, 2, SUBTYPES[self._suffix], format=self._suffix[1:], closefd=False
        )
        self._next_sample, self._last_t = first.first, first.t

    def write(self, pcm: Pcm) -> None:
        samples, rate = np.frombuffer(pcm.samples, np.float32).reshape(-1, 2), self._sound.samplerate
        if pcm.rate != rate:
            raise AvheaddError(f"The sample rate changes from {rate} to {pcm.rate} Hz. Export with --mcap instead.")
        if pcm.first != self._next_sample:
            gap = min(round((pcm.t - self._last_t) * rate / SECOND) - len(samples), MAX_GAP_S * rate)
            for done in range(0, gap, rate):
                self._append(np.zeros((min(rate, gap - done), 2), np.float32))
        self._append(samples)
        self._next_sample, self._last_t = pcm.first + len(samples), pcm.t

    def close(self) -> None:
        self._sound.close()

    def _append(self, samples: NDArray[np.float32]) -> None:
        if self._suffix == ".wav" and self._sound.frames + len(samples) > MAX_WAV_PAIRS:
            raise AvheaddError(f"{self._path} would pass a WAV file's 4 GiB. Give a name that ends in .flac.")
        try:
            self._sound.write(samples)
        except (soundfile.SoundFileError, AssertionError):  # the latter is how soundfile reports a short write
            raise AvheaddError(f"Can't write to {self._path}. Free some space, or choose another disk.") from None
