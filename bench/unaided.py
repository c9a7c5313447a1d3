"""The whole pipeline learning pairs by itself: `python -m bench.unaided SOUNDS [--seed S] [--held-out]`.

SOUNDS has a folder of clips for each class of ESC-10. Five classes are taught through the simulated head's
microphones. Objects then come one at a time, each playing a clip of its class and showing its class's colour, which
the head is never told. The last ones are dark, so their look can only be named by ear. With `--held-out`, objects
play only clips that were not taught."""

import argparse
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from avheadd.classify.notebook import pack
from avheadd.classify.spectra import Analyser
from avheadd.messages.attention import Objects
from avheadd.messages.hearing import Pcm
from avheadd.messages.requests import Teach
from avheadd.messages.truth import Truth
from avheadd.sim.lockstep import Lockstep
from avheadd.sim.scene import Scene, Source
from bench.targets import Targets

KINDS = {"baby_cry": "red", "dog_bark": "green", "rooster": "blue", "chainsaw": "yellow", "clock_tick": "magenta"}
TAUGHT_CLIPS = 4
SOUND_S, GLOW_S, PERIOD_S, FIRST_S = 2.0, 2.5, 5.0, 0.5
TURN_DEG = 5.0

Clips = dict[str, list[Path]]


class Result(NamedTuple):
    turns: int  # glowing objects for which the head turned
    named: float  # the share of dark objects whose colour was inferred rightly
    pairs: dict[str, str]  # each sound's likeliest look


def excerpts(sounds: Path, folder: Path) -> Clips:
    """SOUND_S of each clip, from where it first gets loud."""
    clips: Clips = {}
    for kind in KINDS:
        for path in sorted((sounds / kind).iterdir()):
            samples, rate = soundfile.read(path, always_2d=True)
            start = max(0, int(np.argmax(np.abs(samples[:, 0]) > 0.3 * np.abs(samples[:, 0]).max())) - rate // 50)
            clips.setdefault(kind, []).append(folder / f"{kind}-{path.stem}.wav")
            soundfile.write(clips[kind][-1], samples[start : start + round(SOUND_S * rate), 0], rate)
    return clips


def visitor(slot: int, clip: Path, colour: str | None, rng: np.random.Generator) -> Source:
    start = FIRST_S + slot * PERIOD_S
    return Source(
        file=str(clip),
        colour=colour,
        azimuth_deg=rng.uniform(-80, 80),
        elevation_deg=rng.uniform(-10, 20),
        distance=rng.uniform(1.2, 2.2),
        level_db=rng.uniform(63, 69),
        start=start,
        end=start + GLOW_S,
        sounding=((start, start + SOUND_S),),
    )


def lessons(clips: Clips, rng: np.random.Generator) -> list[Teach]:
    """Each clip as the head's left microphone hears it from somewhere in the room."""

    def heard(clip: Path) -> np.ndarray:
        scene = Scene(seed=int(rng.integers(1 << 30)), sources=(visitor(0, clip, None, rng),))
        blocks = Lockstep(scene, cameras=False, stages={"fusion": None, "classify": None}).collect(
            FIRST_S + SOUND_S, Pcm
        )
        samples = np.frombuffer(b"".join(block.samples for block in blocks), np.float32)[::2]
        return Analyser(blocks[0].rate).feed(samples[round(FIRST_S * blocks[0].rate) :])

    return [Teach(kind, pack({kind: [heard(clip) for clip in paths]})) for kind, paths in clips.items()]


def play(policy: str, taught: Sequence[Teach], clips: Clips, glowing: int, dark: int, seed: int) -> Result:
    rng = np.random.default_rng(seed)
    kinds = [str(kind) for _ in range(glowing + dark) for kind in rng.permutation(list(KINDS))][: glowing + dark]
    sources = tuple(
        visitor(slot, clips[kind][rng.integers(len(clips[kind]))], KINDS[kind] if slot < glowing else None, rng)
        for slot, kind in enumerate(kinds)
    )
    sim = Lockstep(Scene(seed=seed, sources=sources), f"[attention]\npolicy = '{policy}'\nalways_look = []")
    for lesson in taught:
        sim.request(lesson)
    sim.collect(FIRST_S, Truth)
    visits = [watch(sim) for _ in kinds]
    named = [look == KINDS[kind] for kind, (_, look) in zip(kinds[glowing:], visits[glowing:], strict=True)]
    pairs = sorted(sim.stages["fusion"].mfi.describe().pairs, key=lambda pair: pair.share)
    return Result(
        turns=sum(turned for turned, _ in visits[:glowing]),
        named=float(np.mean(named)) if named else 0.0,
        pairs={pair.audio: pair.visual for pair in pairs},
    )


def watch(sim: Lockstep) -> tuple[bool, str | None]:
    """Whether the head turned during one visit, and the last look that it inferred for what was sounding."""
    angles, look = [], None
    for message in sim.run(PERIOD_S):
        if isinstance(message, Truth):
            angles.append((message.pan_deg, message.tilt_deg))
        elif isinstance(message, Objects) and (heard := [found for found in message.objects if found.sounding]):
            look = heard[0].visual if heard[0].inferred == "visual" else None
    return bool(np.ptp(angles, axis=0).max() > TURN_DEG), look


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sounds", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--objects", type=int, default=60, help="that glow; half as many again are dark")
    parser.add_argument("--held-out", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        clips = excerpts(arguments.sounds, Path(folder))
        known = {kind: paths[:TAUGHT_CLIPS] for kind, paths in clips.items()}
        played = {kind: paths[TAUGHT_CLIPS:] for kind, paths in clips.items()} if arguments.held_out else known
        taught = lessons(known, np.random.default_rng(arguments.seed + 1))
        curious = play("curious", taught, played, arguments.objects, arguments.objects // 2, arguments.seed)
        always = play("always", taught, played, arguments.objects, 0, arguments.seed)

    print(f"turns for {arguments.objects} objects: curious {curious.turns}, always {always.turns}")
    targets = Targets()
    targets.at_least("pairs learnt", sum(curious.pairs.get(kind) == KINDS[kind] for kind in KINDS), len(KINDS))
    targets.at_least("looks named by ear alone, %", 100 * curious.named, 90)
    targets.at_most("turns, as a share of always's", curious.turns / always.turns, 0.5)
    targets.finish()


if __name__ == "__main__":
    main()
