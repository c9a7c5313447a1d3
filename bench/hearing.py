"""Scores the locator beside textbook GCC-PHAT and pyroomacoustics, on the same rendered scenes.

    python -m bench.hearing [--seed N] [--varied] [--voices FOLDER]

Each 256 ms of speech gets one verdict, at a random moment in it, leaving out each talker's first 256 ms. An error over
10 degrees is gross, and so is reporting nothing. The peers see the last 768 ms. `--varied` takes random rooms,
spacings and rates, and adds clatter and household noise.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyroomacoustics as pra
from scipy.signal import resample_poly

from avheadd import Locator
from avheadd.cli.common import progress_bar
from avheadd.units import SECOND
from bench import hearing_scenes as scenes
from bench.hearing_scenes import SOUND_SPEED, TICK_S, TICKS, Array, Rng, Scene
from bench.targets import Targets
from tests.support import DATA

GROSS_DEG = 10.0
BLOCK_TICKS, LOCK_TICKS = 16, 6
PEER_WINDOW_S, PEER_RATE, PEER_FFT = 0.768, 16_000, 512
PEERS = ("GCC-PHAT", "SRP", "NormMUSIC")
CLEAR = "SNR >= 10 dB"


def foremost(scene: Scene) -> tuple[Array, Array]:
    """The first source's bearing and confidence at the end of each tick, or NaN."""
    track = np.full((TICKS + 1, 2), np.nan)
    for sound in Locator(scene.place.rate, scene.place.spacing).process(scene.samples):
        tick = int(np.ceil(sound.t / SECOND / TICK_S - 1e-6)) - 1
        track[tick] = (sound.sources[0].itd_s, sound.sources[0].confidence) if sound.sources else np.nan
    return scene.place.to_degrees(track[:TICKS, 0]), track[:TICKS, 1]


def peer_itds(window: Array, rate: int, spacing: float) -> Iterator[float]:
    yield scenes.textbook_itd(window, rate, spacing)
    spectra = pra.transform.stft.analysis(resample_poly(window, PEER_RATE, rate), PEER_FFT, PEER_FFT // 2).T
    microphones, grid = np.outer([0, spacing / 2], [1, -1]), np.radians(np.arange(-90, 91, 2))
    for name in PEERS[1:]:
        finder = pra.doa.algorithms[name](microphones, PEER_RATE, PEER_FFT, azimuth=grid, c=SOUND_SPEED)
        finder.locate_sources(spectra, freq_range=[200, 7000])
        yield spacing / SOUND_SPEED * np.sin(grid[finder.grid.values.argmax()])


def onset(scene: Scene, talker: int) -> int:
    return int(np.argmax(scene.truth == scene.place.angles[talker]))


def verdict_ticks(scene: Scene, rng: Rng) -> Iterator[int]:
    """One for each block that is at least half speech."""
    speaking = ~np.isnan(scene.truth)
    for talker in (0, 1):
        speaking[onset(scene, talker) :][:BLOCK_TICKS] = False
    for start in range(0, TICKS, BLOCK_TICKS):
        ticks = start + np.flatnonzero(speaking[start:][:BLOCK_TICKS])
        if len(ticks) >= BLOCK_TICKS / 2:
            yield rng.choice(ticks)


def lock_ms(scene: Scene, bearings: Array) -> float:
    """From the second talker's first sound to a bearing on them that then holds for 100 ms."""
    on_target = abs(bearings[onset(scene, 1) :] - scene.place.angles[1]) <= GROSS_DEG
    held = np.lib.stride_tricks.sliding_window_view(on_target, LOCK_TICKS).all(axis=1)
    return 1e3 * TICK_S * float(np.argmax(held) + 1 if held.any() else len(held))


class Score:
    def __init__(self) -> None:
        self._rng = np.random.default_rng(0)
        self.errors: defaultdict[str, list[Array]] = defaultdict(list)  # ours, then each peer's
        self.locks: list[float] = []
        self.false_alarms: list[bool] = []
        self.confidences: list[Array] = []  # rows of confidence, and whether the bearing was on a real source

    def add(self, scene: Scene) -> None:
        place, (bearings, confidences) = scene.place, foremost(scene)
        steady, clear = scene.noise in ("diffuse", "fan"), scene.snr_db >= 10
        for tick in verdict_ticks(scene, self._rng):
            window = scene.samples[: round((tick + 1) * TICK_S * place.rate)][-round(PEER_WINDOW_S * place.rate) :]
            peers = place.to_degrees(np.array(list(peer_itds(window, place.rate, place.spacing))))
            errors = np.nan_to_num(abs(np.array([bearings[tick], *peers]) - scene.truth[tick]), nan=180)
            for group in (f"{place.group}, {scene.noise}", "all", *[CLEAR] * clear):
                self.errors[group].append(errors)
        if clear:
            self.locks.append(lock_ms(scene, bearings))
        if steady:
            self.false_alarms.extend(np.isfinite(bearings[round(0.8 / TICK_S) : onset(scene, 0) - 2]))
        real = place.angles[:2] if steady else place.angles
        right = abs(bearings[:, None] - real).min(axis=1) <= GROSS_DEG
        self.confidences.append(np.column_stack([confidences, right])[np.isfinite(bearings)])

    def gross(self) -> dict[str, Array]:
        return {group: 100 * (np.array(rows) > GROSS_DEG).mean(axis=0) for group, rows in sorted(self.errors.items())}

    def show(self) -> None:
        print(f"{'gross errors, %':18}{'verdicts':>9}", *(f"{name:>10}" for name in ("avheadd", *PEERS)), " median deg")
        for group, shares in self.gross().items():
            errors = np.array(self.errors[group])
            print(
                f"{group:18}{len(errors):9}",
                *(f"{share:10.1f}" for share in shares),
                f"{np.median(errors[:, 0]):11.1f}",
            )
        print(f"\n{'confidence':18}{'bearings':>9}{'mean':>11}{'right':>11}")
        confidence, right = np.concatenate(self.confidences).T
        for low, high in pairwise((0, 0.5, 0.7, 0.9, 0.97, 1)):
            if (inside := (confidence > low) & (confidence <= high)).any():
                means = f"{confidence[inside].mean():11.3f}{right[inside].mean():11.3f}"
                print(f"{f'{low} to {high}':18}{inside.sum():9}{means}")
        print()

    def judge(self, targets: Targets) -> None:
        gross = {group: (shares[0], shares[1:].min()) for group, shares in self.gross().items()}
        (overall, best_peer), (clear, _) = gross.pop("all"), gross.pop(CLEAR)
        for group, (ours, peer) in gross.items():
            targets.at_most(f"gross %, {group}", ours, max(peer / 2, 3))
        targets.at_most("gross %, all", overall, best_peer / 4)
        targets.at_most(f"gross %, {CLEAR}", clear, 2)
        targets.at_most(f"lock ms, p90 at {CLEAR}", np.percentile(self.locks, 90), 150)
        targets.at_most("% of steady noise called a source", 100 * np.mean(self.false_alarms), 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--varied", action="store_true")
    parser.add_argument("--voices", type=Path, default=DATA / "speech", help="a folder of dry, mono WAV files")
    args = parser.parse_args()
    if not DATA.is_dir():
        parser.error(f"the public recordings are not in {DATA}")
    rng, score, targets = np.random.default_rng(args.seed), Score(), Targets()
    places = [
        *scenes.dummy_head(rng, 5),
        *(scenes.random_rooms(rng, 12) if args.varied else scenes.standard_rooms(rng)),
    ]
    noises = [scenes.diffuse, scenes.fan, *[scenes.clatter, scenes.household] * args.varied]
    rendered = scenes.render(places, sorted(args.voices.glob("*.wav")), noises, rng)
    with progress_bar() as progress:
        for scene in progress.track(rendered, len(places) * len(noises) * len(scenes.SNRS_DB), description="Scoring"):
            score.add(scene)
    score.show()
    score.judge(targets)
    targets.finish()


if __name__ == "__main__":
    main()
