"""Makes examples of a sound, from files or from what the head hears."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import median

import numpy as np
import soundfile

from avheadd.classify.notebook import MAX_SECONDS
from avheadd.classify.spectra import HOP_S, Analyser, Floats, levels
from avheadd.errors import AvheaddError
from avheadd.messages.base import Message
from avheadd.messages.hearing import Pcm, Sound
from avheadd.units import SECOND

SUFFIXES = {".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff"}
LEAST_RATE = 4000
BLOCK_VALUES = 1 << 17
QUIETEST_DB = -100.0
LEAD_IN = SECOND // 10
LEAST_HEARD_S = 0.5


def sound_files(paths: Iterable[Path]) -> Iterator[Path]:
    """Files as they are given, and the sound files in folders."""
    for path in paths:
        if not path.is_dir():
            yield path
            continue
        found = sorted(each for each in path.iterdir() if each.suffix.lower() in SUFFIXES and each.name[0] != ".")
        if not found:
            raise AvheaddError(f"{path} holds no sound files. Use WAV, FLAC, Ogg or MP3.")
        yield from found


def from_file(path: Path) -> Floats:
    """The spectra of its loudest channel, with silence after a sound of under a second."""
    try:
        with path.open("rb") as raw, soundfile.SoundFile(raw.fileno(), closefd=False) as file:
            rows = _analyse(file, path)
    except OSError as error:
        raise AvheaddError(f"Can't read {path}: {error.strerror}. Check the path.") from None
    except soundfile.LibsndfileError as error:
        raise AvheaddError(f"{path} is not readable as sound: {error.error_string} Use WAV, FLAC or Ogg.") from None
    if levels(rows).max() < QUIETEST_DB:
        raise AvheaddError(f"{path} is silent. Record the sound again.")
    return rows


def _blocks(file: soundfile.SoundFile, path: Path) -> Iterator[Floats]:
    file.seek(0)
    while len(block := file.read(BLOCK_VALUES // file.channels, "float32", always_2d=True)):
        if not (np.abs(block) < 2**16).all():
            raise AvheaddError(f"{path} holds samples that are not sound. Export it again as an ordinary WAV.")
        if file.tell() > MAX_SECONDS * file.samplerate:
            raise AvheaddError(f"{path} lasts over {MAX_SECONDS} s. Cut out the part with the sound.")
        yield block


def _analyse(file: soundfile.SoundFile, path: Path) -> Floats:
    if file.samplerate < LEAST_RATE:
        raise AvheaddError(f"{path} has only {file.samplerate} samples a second. Use 16 kHz or more.")
    channel = int(np.argmax(sum(block.var(0) for block in _blocks(file, path))))
    analyser = Analyser(file.samplerate)
    rows = [analyser.feed(block[:, channel]) for block in _blocks(file, path)]
    silence = np.zeros(max(file.samplerate + analyser.window - file.tell(), 0), np.float32)
    return np.concatenate([*rows, analyser.feed(silence)])


def from_head(messages: Iterable[Message]) -> Floats:
    """The spectra of the stretches in which the head heard a source, at the microphone nearer to it."""
    heard: list[Sound] = []
    blocks: list[Pcm] = []
    for message in messages:
        if isinstance(message, Pcm):
            blocks.append(message)
        elif isinstance(message, Sound) and message.sources:
            heard.append(message)
    times = np.array([sound.t for sound in heard])
    kept = [block for block in blocks if np.diff(times.searchsorted([block.t - LEAD_IN, block.t + LEAD_IN]))]
    if kept:
        channel = int(median(sound.sources[0].itd_s for sound in heard) < 0)
        analyser = Analyser(kept[0].rate)
        rows = np.concatenate([analyser.feed(np.frombuffer(block.samples, np.float32)[channel::2]) for block in kept])
        if len(rows) * HOP_S >= LEAST_HEARD_S:
            return rows
    raise AvheaddError(
        "The head heard too little, so nothing was taught. Make the sound again, louder or nearer. "
        "A steady one must start after the prompt."
    )
