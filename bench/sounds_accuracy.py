"""Scores taught sounds on ESC-10, per loud one-second window, holding out each clip of each class in turn.

python -m bench.sounds_accuracy [--data FOLDER] [--models FOLDER]
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile

from avheadd.classify.everyday import EverydaySounds, yamnet, yamnet_names
from avheadd.classify.examples import from_file, sound_files
from avheadd.classify.models import YAMNET
from avheadd.classify.spectra import HOP_S, Floats
from avheadd.classify.taught import LENGTHS, TaughtSounds, loud_windows
from bench.targets import Targets
from tests.support import DATA

YAMNET_LABELS = {
    "baby_cry": "crying", "chainsaw": "engine", "clock_tick": "clock", "dog_bark": "dog", "fire_crackling": "fire",
    "helicopter": "engine", "person_sneeze": "cough", "rain": "water", "rooster": "bird", "sea_waves": "water",
}  # fmt: skip

Clips = dict[str, list[Floats]]


def read_clips(data: Path) -> Clips:
    folders = sorted(path for path in (data / "sounds").iterdir() if path.is_dir())
    return {folder.name: [from_file(path) for path in sound_files([folder])] for folder in folders}


def taught_without(clips: Clips, labels: list[str], held_out: int) -> TaughtSounds:
    return TaughtSounds({label: clips[label][:held_out] + clips[label][held_out + 1 :] for label in labels})


def trial(clips: Clips, speech: list[Floats], classes: int) -> dict[str, float]:
    """Percentages, with that many classes taught: ten choices of them, or with all, one."""
    labels, marks = list(clips), {"right": [], "other classes unknown": [], "speech unknown": []}
    for choice in range(1 if classes == len(labels) else len(labels)):
        chosen = np.roll(labels, choice)[np.arange(classes) * 3 % len(labels)].tolist()
        for held_out in range(6) if classes == len(labels) else [choice % 6]:
            taught = taught_without(clips, chosen, held_out)
            for label in labels:
                names = taught.name_each_second(clips[label][held_out])
                mark, wanted = ("right", label) if label in chosen else ("other classes unknown", None)
                marks[mark] += [name == wanted for name in names]
            marks["speech unknown"] += [name is None for clip in speech for name in taught.name_each_second(clip)]
    return {name: 100 * float(np.mean(each)) for name, each in marks.items() if each}


def yamnet_marks(model: Path, folder: Path, label: str) -> Iterator[bool]:
    everyday = EverydaySounds(yamnet(model), yamnet_names(model), {})
    for path in sound_files([folder]):
        samples, rate = soundfile.read(path, dtype="float32")
        for window in loud_windows(from_file(path), LENGTHS[-1], stride=8)[1]:
            start = round(8 * window * HOP_S * rate)
            scores = everyday.name(samples[start : start + rate], rate)
            yield max(scores, key=scores.__getitem__, default=None) == label


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=DATA, help="with sounds/CLASS/ and speech/ in it")
    parser.add_argument("--models", type=Path, help="also score YAMNet, from this folder")
    args = parser.parse_args()
    clips, speech = read_clips(args.data), [from_file(path) for path in sound_files([args.data / "speech"])]
    trials = {classes: trial(clips, speech, classes) for classes in (10, 5, 2, 1)}
    for classes, figures in trials.items():
        print(f"{classes:2} taught:", ", ".join(f"{name} {value:.1f}%" for name, value in figures.items()))
    if args.models:
        model, sounds = args.models / YAMNET.file, args.data / "sounds"
        marks = [mark for name, label in YAMNET_LABELS.items() for mark in yamnet_marks(model, sounds / name, label)]
        talk = list(yamnet_marks(model, args.data / "speech", "speech"))
        print(f"YAMNet: right {100 * np.mean(marks):.1f}%, speech {100 * np.mean(talk):.1f}%")
    targets = Targets()
    targets.at_least("ten classes taught: right, %", trials[10]["right"], 75)
    targets.finish()


if __name__ == "__main__":
    main()
