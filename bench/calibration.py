"""Scores `avheadd.calibration.align` on the poster's scenarios and on hand-waved recordings.

    python -m bench.calibration [--seed N] [--runs 30]

The wobbling phone's limits only guard against getting worse.
The scenarios use the poster's axes and its sign for the delay. This file turns both into ours.
"""

import argparse
import time
from typing import Any, get_args

import numpy as np

from avheadd.calibration import CalibrationError, align
from bench.calibration_scenarios import (
    PHONE_LENGTH,
    POSTER_TABLE_3,
    Array,
    Recording,
    Shape,
    Truth,
    from_angles,
    handheld,
    poster,
    sphere,
)
from bench.targets import Targets

RUNS = 30
#: Mean microphone error, mm. Half the poster's, except where that is under the Cramer-Rao bound.
POSTER_MIC_MM = {"N0": 0.65, "N1": 14, "N1R": 22, "N2": 29, "N2R": 32, "N3": 124, "N3R": 106}
AZIMUTHS, FINE = np.arange(-80, 81, 5.0), np.arange(-90, 90.1, 0.25)


def to_head(optical: Array) -> Array:
    return np.stack([optical[..., 2], -optical[..., 0], -optical[..., 1]], axis=-1)


def solve(recording: Recording, **options: object) -> Any:
    return align(recording.t_video, recording.f, recording.t_audio, -recording.itd, **options)


def mic_error_mm(fit: Any, truth: Truth) -> Array:
    return 1e3 * np.linalg.norm([fit.left - to_head(truth.left), fit.right - to_head(truth.right)], axis=1)


def azimuth_error_deg(fit: Any, truth: Truth, skew: float) -> tuple[float, float]:
    """Rms error of the bearing read from a true delay: inside the view, and at 40 to 80 degrees."""
    errors = []
    for elevation in np.radians([-15, 0, 15]):
        for distance in (1.5, 3.0):
            probe, grid = (from_angles(np.radians(a), elevation + 0 * a, distance + 0 * a) for a in (AZIMUTHS, FINE))
            predicted = np.maximum.accumulate(-fit.itd(to_head(grid)))
            errors.append(np.interp(truth.itd(probe) + skew, predicted, FINE) - AZIMUTHS)
    squared, in_view = np.square(errors), abs(AZIMUTHS) <= 35
    return float(np.sqrt(squared[:, in_view].mean())), float(np.sqrt(squared[:, ~in_view].mean()))


def score_poster(seeds: range, targets: Targets) -> None:
    for name, (_, _, published_path_mm, _) in POSTER_TABLE_3.items():
        rows = []
        for seed in seeds[:1] if name == "N0" else seeds:
            recording, truth = poster(name, seed)
            fit = solve(recording, synchronised=True, check=False)
            path_error = fit.path(recording.t_video) - to_head(truth.path(recording.t_video))
            rows.append([mic_error_mm(fit, truth).mean(), 1e3 * np.linalg.norm(path_error, axis=1).mean()])
        mic_mm, path_mm = np.mean(rows, axis=0)
        targets.at_most(f"{name}: microphone mm", mic_mm, POSTER_MIC_MM[name])
        targets.at_most(f"{name}: path mm", path_mm, max(published_path_mm / 2, 0.05))


def score_handheld(seeds: range, targets: Targets) -> None:
    cases: dict[str, tuple[dict[str, Any], dict[str, float]]] = {
        "waved": ({}, {"microphone mm": 8, "clock ms": 1.5, "in view deg": 0.1, "40-80 deg": 0.6, "seconds": 1}),
        "echoes": ({"room_bias": 2e-6}, {"in view deg": 0.25, "40-80 deg": 1.2}),
        "channel skew": ({"channel_skew": 1 / 48_000}, {"in view deg": 0.15, "40-80 deg": 1}),
        "ball head": ({"head": sphere}, {"in view deg": 0.3, "40-80 deg": 2}),
        "wobbling phone": ({"phone_wobble_deg": 12}, {"in view deg": 0.6, "40-80 deg": 6}),
    }
    for name, (world, limits) in cases.items():
        rows = []
        for seed in seeds:
            recording, truth = handheld(seed, **world)
            start = time.process_time()
            offset = PHONE_LENGTH if "phone_wobble_deg" in world else 0
            fit = solve(recording, head="solid" if "head" in world else "open", speaker_offset=(offset, 0))
            seconds = time.process_time() - start
            in_view, outside = azimuth_error_deg(fit, truth, world.get("channel_skew", 0.0))
            rows.append(
                {
                    "microphone mm": mic_error_mm(fit, truth).max(),
                    "seconds": seconds,
                    "40-80 deg": outside,
                    "clock ms": 1e3 * abs(fit.clock_offset - truth.offset),
                    "in view deg": in_view,
                }
            )
        for figure, limit in limits.items():
            targets.at_most(f"{name}: {figure}, p90", np.percentile([r[figure] for r in rows], 90), limit)


def score_refusals(seeds: range, targets: Targets) -> None:
    accepted = 0
    for shape in set(get_args(Shape)) - {"free"}:
        for seed in seeds[:4]:
            try:
                solve(handheld(seed, shape=shape)[0])
                accepted += 1
            except CalibrationError:
                pass
    targets.at_most("badly waved recordings accepted", accepted, 0)


def score_growth(seeds: range, targets: Targets) -> None:
    def seconds(duration: float) -> float:
        recordings = [handheld(seed, duration=duration)[0] for seed in seeds[:3]]
        start = time.process_time()
        for recording in recordings:
            solve(recording)
        return time.process_time() - start

    targets.at_most("time for ten minutes over time for one", seconds(600) / seconds(60), 12)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--runs", type=int, default=RUNS)
    args = parser.parse_args()
    first = args.seed * args.runs
    targets = Targets()
    for score in (score_poster, score_handheld, score_refusals, score_growth):
        score(range(first, first + args.runs), targets)
    targets.finish()


if __name__ == "__main__":
    main()
