"""Names everyday sounds with YAMNet, whose 521 classes are folded into a short list."""

import difflib
import zipfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np

from avheadd.classify.spectra import Floats
from avheadd.errors import AvheaddError

RATE, SAMPLES = 16_000, 15_600
PEAK = 0.3  # the model expects a recording's level, and microphones give far less
LEAST_SCORE = 0.25

CLASSES: dict[str, tuple[str, ...]] = {
    "speech": ("Speech", "Child speech, kid speaking", "Conversation", "Shout", "Yell", "Whispering"),
    "laughter": ("Laughter", "Giggle", "Baby laughter"),
    "crying": ("Crying, sobbing", "Baby cry, infant cry", "Screaming"),
    "cough": ("Cough", "Sneeze", "Throat clearing"),
    "whistle": ("Whistling", "Whistle"),
    "clap": ("Clapping", "Applause", "Finger snapping"),
    "footsteps": ("Walk, footsteps", "Run"),
    "dog": ("Dog", "Bark", "Growling", "Howl"),
    "cat": ("Cat", "Meow", "Purr"),
    "bird": ("Bird", "Chirp, tweet", "Fowl", "Chicken, rooster"),
    "music": ("Music", "Musical instrument", "Singing"),
    "door": ("Door", "Knock", "Slam"),
    "bell": ("Doorbell", "Ding-dong", "Bell", "Telephone bell ringing", "Ringtone"),
    "alarm": ("Alarm", "Siren", "Smoke detector, smoke alarm", "Alarm clock", "Buzzer", "Beep, bleep"),
    "clock": ("Clock", "Tick", "Tick-tock"),
    "dishes": ("Dishes, pots, and pans", "Cutlery, silverware", "Glass", "Shatter"),
    "typing": ("Typing", "Computer keyboard"),
    "water": ("Water", "Rain", "Ocean", "Water tap, faucet", "Toilet flush"),
    "fire": ("Fire", "Crackle"),
    "engine": ("Engine", "Vehicle", "Aircraft", "Chainsaw", "Power tool", "Vacuum cleaner"),
}


def edited_classes(changes: Mapping[str, Sequence[str]]) -> dict[str, Sequence[str]]:
    return {label: names for label, names in {**CLASSES, **changes}.items() if names}


def yamnet_names(path: Path) -> list[str]:
    """The model's file is also a zip archive, with its labels inside."""
    with zipfile.ZipFile(path) as archive:
        return archive.read("yamnet_label_list.txt").decode().splitlines()


def yamnet(path: Path) -> Callable[[Floats], Floats]:
    try:
        from ai_edge_litert.interpreter import Interpreter
    except ImportError:
        raise AvheaddError("YAMNet needs its runtime. Run `pip install 'avheadd[models]'`, then restart.") from None
    interpreter = Interpreter(model_content=path.read_bytes(), num_threads=1)
    interpreter.allocate_tensors()
    (waveform,), (scores,) = interpreter.get_input_details(), interpreter.get_output_details()

    def infer(samples: Floats) -> Floats:
        interpreter.set_tensor(waveform["index"], samples)
        interpreter.invoke()
        return np.asarray(interpreter.get_tensor(scores["index"])[0])

    return infer


class EverydaySounds:
    def __init__(self, infer: Callable[[Floats], Floats], names: Sequence[str], changes: Mapping[str, Sequence[str]]):
        self._infer = infer
        classes = edited_classes(changes)
        self._members = {label: [_index(name, names, label) for name in each] for label, each in classes.items()}
        # A name that the user gives to a label of theirs leaves the usual one, or the two would always tie.
        taken = {index for label in changes for index in self._members.get(label, ())}
        for label in self._members.keys() - changes.keys():
            self._members[label] = [index for index in self._members[label] if index not in taken]

    def name(self, samples: Floats, rate: int) -> dict[str, float]:
        """Scores for up to a second of sound, or none for "unknown"."""
        every = self._infer(_waveform(samples, rate)).tolist()
        scores = {label: max((every[i] for i in members), default=0.0) for label, members in self._members.items()}
        return scores if max(scores.values(), default=0) >= LEAST_SCORE else {}


def _index(name: str, names: Sequence[str], label: str) -> int:
    folded = [each.casefold() for each in names]
    if name.casefold() in folded:
        return folded.index(name.casefold())
    alike = difflib.get_close_matches(name, names, n=1)
    advice = f'Did you mean "{alike[0]}"?' if alike else "`avheadd models classes --all` lists them."
    raise AvheaddError(f'classify.classes.{label}: "{name}" is not one of YAMNet\'s names. {advice}')


def _waveform(samples: Floats, rate: int) -> Floats:
    """At the model's rate and length. A shorter sound lies amid silence, so that it is named by itself."""
    samples = samples[-rate:] - samples[-rate:].mean()
    second = np.zeros(rate, np.float32)
    start = (rate - len(samples)) // 2
    second[start : start + len(samples)] = samples
    resampled = np.fft.irfft(np.fft.rfft(second), RATE)[-SAMPLES:]
    waveform: Floats = (resampled * (PEAK / max(float(np.abs(resampled).max()), 1e-9))).astype(np.float32)
    return waveform
