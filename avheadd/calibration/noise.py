"""The sound file for the phone."""

from pathlib import Path

import numpy as np
import soundfile

from avheadd.errors import AvheaddError
from avheadd.recording.outputs import create

RATE = 48_000
SECONDS = 180
PEAK = 0.7
FADE_S = 0.5


def write_noise(path: Path, overwrite: bool = False) -> None:
    """White, and on the right channel only, so that a phone with two loudspeakers uses one."""
    if path.suffix.lower() != ".wav":
        raise AvheaddError(f"The noise is a WAV file, so name it {path.stem}.wav.")
    rng = np.random.default_rng(0)
    with create(path, overwrite) as file, soundfile.SoundFile(file, "w", RATE, 2, "PCM_16", format="WAV") as sound:
        for second in range(SECONDS):
            fade = np.minimum((second + np.arange(RATE) / RATE) / FADE_S, 1)
            sound.write(np.column_stack([np.zeros(RATE), fade * rng.uniform(-PEAK, PEAK, RATE)]))
