"""Our version of Table 3 of Khalidov, Forbes and Horaud: their naive method, their ECM as written, and our joint EM.

    python -m bench.calibration_table [--seed N] [--runs 5]

The scenarios are a reconstruction from the poster, so its own figures are a guide and not a like-for-like result.
The poster gives no gamma. The ECM gets the one of GAMMAS that does best against the truth, on one run of each scenario.
"""

import argparse
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.linalg import solveh_banded
from scipy.optimize import least_squares

from avheadd.calibration.mixture import inlier_chance
from bench.calibration import solve, to_head
from bench.calibration_scenarios import NOMINAL_C, POSTER_TABLE_3, Array, Recording, Truth, free_field, poster, project

GAMMAS = (1e1, 1e2, 1e3, 1e4)
ROUNDS = 20
FIRST_GUESS = np.array([-0.1, 0, 0, 0.1, 0, 0])
VISUAL_BOX, AUDITORY_SPAN_M = 0.9, 0.33  # of the scenarios' outliers
LEAST_DEVIATION = 1e-5  # or the visual covariance collapses to zero
NEAREST, FARTHEST = 0.05, 20.0


class Estimate(NamedTuple):
    """In the head frame. The path is at the video's times."""

    left: Array
    right: Array
    path: Array


def _estimate(microphones: Array, path: Array) -> Estimate:
    return Estimate(to_head(microphones[:3]), to_head(microphones[3:]), to_head(path))


def _triangulated(recording: Recording, times: Array) -> Array:
    seen = project(np.maximum(recording.f, (-np.inf, -np.inf, 1 / FARTHEST)))
    return np.column_stack([np.interp(times, recording.t_video, axis) for axis in seen.T])


def _unit(vectors: Array) -> Array:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def _fit_microphones(start: Array, points: Array, differences: Array, weights: Array) -> Array:
    root = np.sqrt(weights)
    return least_squares(
        lambda both: root * (free_field(points, both[:3], both[3:]) - differences),
        start,
        lambda both: root[:, None] * np.hstack([-_unit(points - both[:3]), _unit(points - both[3:])]),
        max_nfev=20,
    ).x


def naive(recording: Recording) -> Estimate:
    """Triangulates every sighting, interpolates, and fits the microphones by least squares."""
    points = _triangulated(recording, recording.t_audio)
    microphones = _fit_microphones(FIRST_GUESS, points, recording.itd * NOMINAL_C, np.ones(len(points)))
    return _estimate(microphones, _triangulated(recording, recording.t_video))


def ecm(recording: Recording, gamma: float) -> Estimate:
    """A point of the path for each observation, a first-order prior, and the three CM steps in turn."""
    times, index = np.unique(np.concatenate([recording.t_video, recording.t_audio]).round(9), return_inverse=True)
    seen, heard = np.split(index, [len(recording.t_video)])
    differences, springs = recording.itd * NOMINAL_C, 2 * gamma / np.diff(times)
    path, alpha, beta = _triangulated(recording, times), np.full(len(seen), 0.9), np.full(len(heard), 0.9)
    microphones = _fit_microphones(FIRST_GUESS, path[heard], differences, beta)
    visual, auditory = recording.f.std(axis=0), differences.std()
    for _ in range(ROUNDS):
        microphones = _fit_microphones(microphones, path[heard], differences, beta)
        left, right = np.split(microphones, 2)
        blocks, pull = np.zeros((len(times), 3, 3)), np.zeros((len(times), 3))
        projected = project(path[seen])
        slopes = np.zeros((len(seen), 3, 3))
        slopes[:, 0, 0] = slopes[:, 1, 1] = projected[:, 2]
        slopes[:, :, 2] = -projected * projected[:, 2:]
        weighted = slopes * (alpha[:, None] / visual**2)[:, :, None]
        blocks[seen] += weighted.mT @ slopes
        pull[seen] += np.einsum("nij,ni->nj", weighted, recording.f - projected)
        slope = _unit(path[heard] - left) - _unit(path[heard] - right)
        weighted = slope * (beta / auditory**2)[:, None]
        blocks[heard] += weighted[:, :, None] * slope[:, None, :]
        pull[heard] += weighted * (differences - free_field(path[heard], left, right))[:, None]
        path = path + _path_step(path, blocks, pull, springs)
        path[:, 2] = np.clip(path[:, 2], NEAREST, FARTHEST)
        alpha, visual = _reweigh(recording.f - project(path[seen]), alpha, VISUAL_BOX)
        beta, (auditory,) = _reweigh(
            (differences - free_field(path[heard], left, right))[:, None], beta, AUDITORY_SPAN_M
        )
    return _estimate(microphones, path[seen])


def _path_step(path: Array, blocks: Array, pull: Array, springs: Array) -> Array:
    banded, stiffness = np.zeros((4, path.size)), np.repeat(springs, 3)
    for row, column in zip(*np.tril_indices(3), strict=True):
        banded[row - column, column::3] = blocks[:, row, column]
    banded[0] += np.pad(stiffness, (3, 0)) + np.pad(stiffness, (0, 3))
    banded[3, :-3] = -stiffness
    tension = np.diff(np.pad(springs[:, None] * np.diff(path, axis=0), ((1, 1), (0, 0))), axis=0)
    return solveh_banded(banded, (pull + tension).ravel(), lower=True).reshape(-1, 3)


def _reweigh(residuals: Array, inlier: Array, volume: float) -> tuple[Array, Array]:
    deviation = np.maximum(np.sqrt(inlier @ residuals**2 / inlier.sum()), LEAST_DEVIATION)
    return inlier_chance(residuals, deviation, inlier.mean(), volume), deviation


def joint(recording: Recording) -> Estimate:
    fit = solve(recording, synchronised=True, check=False)
    return Estimate(fit.left, fit.right, fit.path(recording.t_video))


def errors_mm(method: Callable[[Recording], Estimate], recording: Recording, truth: Truth) -> Array:
    """The table's columns: left and right microphone, mean and greatest path error."""
    found = method(recording)
    path = np.linalg.norm(found.path - to_head(truth.path(recording.t_video)), axis=1)
    left, right = np.linalg.norm([found.left - to_head(truth.left), found.right - to_head(truth.right)], axis=1)
    return 1e3 * np.array([left, right, path.mean(), path.max()])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--runs", type=int, default=5)
    args = parser.parse_args()
    print("Errors in mm: left / right microphone / mean / greatest on the path. The scenarios are a reconstruction.\n")
    print("| Scenario | Poster's Table 3 | Naive | ECM as written | Joint EM |\n|---|---|---|---|---|")
    for name, published in POSTER_TABLE_3.items():
        runs = [poster(name, args.seed * args.runs + run) for run in range(1 if name == "N0" else args.runs)]
        best = min((partial(ecm, gamma=gamma) for gamma in GAMMAS), key=lambda one: errors_mm(one, *runs[0])[:3].sum())
        ours = [np.mean([errors_mm(method, *run) for run in runs], axis=0) for method in (naive, best, joint)]
        cells = [" / ".join(f"{mm:.1f}" if mm < 10 else f"{mm:.0f}" for mm in row) for row in (published, *ours)]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
