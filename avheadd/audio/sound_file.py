"""Runs the locator over a sound file, a block at a time."""

from collections.abc import Iterator
from pathlib import Path

import soundfile

from avheadd.audio.channels import channel_faults
from avheadd.audio.locator import Locator
from avheadd.errors import AvheaddError
from avheadd.geometry.ears import Ears
from avheadd.messages.hearing import Sound

BLOCK_VALUES = 1 << 17


class SoundFile:
    """Iterating gives the hops of one block after another. Every problem is an AvheaddError that names the file."""

    def __init__(self, path: Path, ears: Ears, channels: tuple[int, int] = (0, 1), steady: bool = False) -> None:
        self._path, self._ears, self._channels, self._steady = path, ears, channels, steady
        self.seconds = 0.0  # read so far
        self.share = 0.0  # of the file, read so far
        self.channel_count = 0
        self.faults: list[str] = []  # of the whole file, once it has been read

    def __iter__(self) -> Iterator[list[Sound]]:
        try:
            with self._path.open("rb") as raw, soundfile.SoundFile(raw.fileno(), closefd=False) as file:
                yield from self._locate(file)
        except OSError as error:
            raise AvheaddError(f"Can't read {self._path}: {error.strerror}. Check the path.") from None
        except soundfile.LibsndfileError as error:
            problem = f"is damaged after {self.seconds:.1f} s" if self.channel_count else "is not a readable sound file"
            raise AvheaddError(
                f"{self._path} {problem} ({error.error_string.rstrip('.')}). Use WAV, FLAC or Ogg; "
                "`ffmpeg -i FILE out.wav` converts other formats and mends most damage."
            ) from None
        except ValueError as error:
            raise AvheaddError(f"{self._path} can't be used: {error}. Export it again as an ordinary WAV.") from None

    def _locate(self, file: soundfile.SoundFile) -> Iterator[list[Sound]]:
        self._check_channels(file.channels)
        locator = Locator(file.samplerate, self._ears, steady=self._steady)
        done = 0
        while len(block := file.read(BLOCK_VALUES // file.channels, "float32")):
            done += len(block)
            self.seconds, self.share = done / file.samplerate, done / max(done, file.frames)
            yield locator.process(block.take(self._channels, axis=1))
        if not done:
            raise AvheaddError(f"{self._path} holds no samples. Record or export it again.")
        self.faults = channel_faults(locator.kernel.take_tally())

    def _check_channels(self, count: int) -> None:
        self.channel_count = count
        if count == 1:
            raise AvheaddError(f"{self._path} is mono, and a bearing takes two microphones. Record in stereo.")
        if count <= max(self._channels):
            raise AvheaddError(
                f"{self._path} has {count} channels, numbered 0 to {count - 1}, so none is {max(self._channels)}. "
                "Correct --channels."
            )
