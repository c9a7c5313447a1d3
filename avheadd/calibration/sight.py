"""The light's path from the cameras alone: a spline in `uvd`, as smooth as the marginal likelihood says."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_solve_banded, cholesky_banded
from scipy.optimize import minimize_scalar

from avheadd.calibration.mixture import inlier_chance, robust_deviation
from avheadd.calibration.spline import ORDER, Knots, bands
from avheadd.geometry.axes import Array

ROUNDS = 5
LEAST_DEVIATION = 1e-6
OUTLIER_VOLUME = 2.0  # of the box in `uvd` where a wrong light may be
TETHER = 0.1  # precision of a pull toward the mean, which keeps the path finite across a long gap
LOG_STIFFNESS = (-7.0, 25.0)  # the bounds of the search; above them the Cholesky factor loses its digits

JUMP_DEVIATIONS = 6.0
JUMP_STEPS = 6.0  # times the usual step
GAP_FRAMES = 2.5
SHORTEST_RUN = 5
STILL_DEVIATIONS = 1.6
MOVING_SHARE = 0.15


@dataclass
class Sight:
    """The sightings, and what is believed of them. Arrays of three are by axis of `uvd`."""

    times: Array
    uvd: Array
    knots: Knots
    coefficients: Array  # (knots, 3)
    inlier: Array  # each sighting's chance
    deviation: Array
    stiffness: Array  # the weight of the path's jerk, where a sighting's residual has 1

    def __post_init__(self) -> None:
        self.basis = self.knots.basis(self.times)
        self.mean = np.median(self.uvd, axis=0)

    def reweigh(self) -> None:
        residuals = self.uvd - self.basis @ self.coefficients
        self.inlier = inlier_chance(residuals, self.deviation, float(self.inlier.mean()), OUTLIER_VOLUME)

    def normal_equations(self) -> tuple[Array, Array]:
        """For a step from the present coefficients: bands (3, ORDER, knots), and right sides (knots, 3)."""
        weighted, precision = self.basis.T * self.inlier, self.deviation**-2
        seen, rough = bands(weighted @ self.basis, ORDER), bands(self.knots.roughness, ORDER)
        banded = (seen + self.stiffness[:, None, None] * rough) * precision[:, None, None]
        banded[:, 0] += TETHER
        jerk = self.knots.jerk
        pull = weighted @ (self.uvd - self.basis @ self.coefficients)
        pull -= self.stiffness * (jerk.T @ (jerk @ self.coefficients))
        return banded, pull * precision + TETHER * (self.mean - self.coefficients)

    def smooth(self) -> None:
        """The M-step, with each axis's stiffness and deviation at their most likely."""
        weighted = self.basis.T * self.inlier
        seen, rough = bands(weighted @ self.basis, ORDER), bands(self.knots.roughness, ORDER)
        for axis in range(3):
            self._smooth_axis(axis, seen, rough)

    def _smooth_axis(self, axis: int, seen: Array, rough: Array) -> None:
        values = self.uvd[:, axis] - self.mean[axis]
        pull, tether = self.basis.T @ (self.inlier * values), TETHER * self.deviation[axis] ** 2
        freedom = max(self.inlier.sum() - (ORDER - 1), 1.0)

        def fit(log_stiffness: float) -> tuple[float, Array, float]:
            stiffness = np.exp(log_stiffness)
            banded = seen + stiffness * rough
            banded[0] += tether + stiffness * 1e-14  # the second keeps rounding from making it indefinite
            factor = cholesky_banded(banded, lower=True, check_finite=False)
            spline = cho_solve_banded((factor, True), pull, check_finite=False)
            misfit = self.inlier @ (values - self.basis @ spline) ** 2
            misfit += stiffness * np.sum((self.knots.jerk @ spline) ** 2)
            variance = max(misfit / freedom, LEAST_DEVIATION**2)
            cost = freedom * np.log(variance) + misfit / variance + 2 * np.log(factor[0]).sum()
            return cost - self.knots.jerk.shape[0] * log_stiffness, spline, variance

        best = minimize_scalar(lambda guess: fit(guess)[0], bounds=LOG_STIFFNESS, options={"xatol": 0.3}).x
        _, spline, variance = fit(best)
        self.coefficients[:, axis] = spline + self.mean[axis]
        self.stiffness[axis], self.deviation[axis] = np.exp(best), np.sqrt(variance)


def follow_light(times: Array, uvd: Array) -> Sight:
    """`times` must rise."""
    knots = Knots(times[0], times[-1])
    noise = np.maximum(robust_deviation(np.diff(uvd, 2, axis=0)) / np.sqrt(6), LEAST_DEVIATION)
    trusted = _in_moving_runs(times, uvd, noise).astype(float)
    sight = Sight(times, uvd, knots, np.zeros((knots.size, 3)), trusted, noise, np.ones(3))
    for _ in range(ROUNDS):
        sight.smooth()
        sight.reweigh()
    return sight


def _in_moving_runs(times: Array, uvd: Array, noise: Array) -> NDArray[np.bool_]:
    """EM's start. A tracker that strays jumps to another light and stays there, so cut the sightings at each jump or
    gap, and trust only the runs that last and move."""
    steps, intervals = np.abs(np.diff(uvd, axis=0)), np.diff(times)
    jumps = (steps > JUMP_DEVIATIONS * noise + JUMP_STEPS * np.median(steps, axis=0)).any(axis=1)
    run = np.concatenate([[0], np.cumsum(jumps | (intervals > GAP_FRAMES * np.median(intervals)))])
    length = np.bincount(run)

    def by_run(values: Array) -> Array:
        return np.column_stack([np.bincount(run, column)[run] / length[run] for column in values.T])

    spread = np.sqrt(by_run((uvd - by_run(uvd)) ** 2))
    lasting = length[run] >= SHORTEST_RUN
    moving = lasting & (spread[:, :2] > STILL_DEVIATIONS * noise[:2] + np.median(steps[:, :2], axis=0)).any(axis=1)
    choices: list[NDArray[np.bool_]] = [moving, lasting, np.ones_like(lasting)]
    return next(choice for choice in choices if choice.mean() > MOVING_SHARE)
