"""Joint EM. Each M-step is one Gauss-Newton step on the path and the microphones together."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.linalg import solveh_banded
from scipy.optimize import nnls

from avheadd.calibration.mixture import inlier_chance, robust_deviation
from avheadd.calibration.rig import CLOCK, DELAY, HALF, MIDDLE, UNKNOWNS, Rig
from avheadd.calibration.sight import Sight
from avheadd.calibration.spline import ORDER, bands, rows
from avheadd.geometry.axes import Array
from avheadd.geometry.ears import lengths

PRIOR = np.array([0.07, 0.05, 0.12, 0.5, 0.5, 0.5, 1.0, 1e-4])  # each unknown's deviation about zero
PINNED = 1e-12  # the deviation of an unknown that is held at zero
OUTLIER_SPAN_S = 1.5e-3
LEAST_DEVIATION_S = 1e-9
LEAST_HALF_SPACING = 0.005
NEAR_FRAMES = 1.6  # a delay counts only if the light was seen within this many frames of it

CLOCK_OFFSETS_S = np.arange(-0.6, 0.61, 0.025)
SEARCH_POINTS = 800
SEARCH_ROUNDS = 8

MOST_ROUNDS = 15
SETTLED = 0.1  # a step, in standard errors
STRETCH_S = 2.0  # errors from a turning wrist are alike for about this long
PLACE = 0.3  # errors from echoes are alike within about this many metres, on every visit
DELAY_SIGNIFICANCE = 6.0  # standard errors, which echoes and sway can leave too small by half


class Linearised(NamedTuple):
    """The delays against the present estimate."""

    basis: sparse.csr_array  # of the path, when each sound left the loudspeaker
    points: Array
    residuals: Array
    by_path: Array  # derivatives by `uvd`
    by_unknowns: Array


class Joint:
    """`sight` is improved in place."""

    def __init__(self, sight: Sight, times: Array, itd: Array, rig: Rig) -> None:
        self.sight, self.times, self.itd, self.rig = sight, times, itd, rig
        self.stretch = np.unique((times - times[0]) // STRETCH_S, return_inverse=True)[1]
        self.prior = PRIOR.copy()
        if rig.synchronised:
            self.prior[CLOCK] = PINNED
        self.unknowns, deviation = self._search()
        self.deviation = np.full(len(times), deviation)
        self.covariance = np.diag(self.prior**2)
        self.inlier = np.zeros(len(times))
        self.in_view = np.zeros(len(times), bool)
        self.inflation = np.ones(len(times))  # how many such delays are worth one independent one
        self._share = 0.6
        self._flight = rig.flight_s(self._source_at(times - self.unknowns[CLOCK]), self.unknowns)

    @property
    def weights(self) -> Array:
        return np.asarray(self.inlier / (self.deviation**2 * self.inflation))

    def solve(self) -> None:
        """Under echoes a channel delay that isn't there does harm, so it stays only if the data demand it."""
        self._converge()
        if abs(self.unknowns[DELAY]) < DELAY_SIGNIFICANCE * np.sqrt(self.covariance[DELAY, DELAY]):
            self.unknowns -= self.covariance[DELAY] * self.unknowns[DELAY] / self.covariance[DELAY, DELAY]
            self.prior[DELAY] = PINNED
            self._converge()
        self.unknowns[self.prior == PINNED] = 0.0

    def linearise(self, coefficients: Array) -> Linearised:
        emitted, knots = self._emitted(), self.sight.knots
        basis = knots.basis(emitted)
        uvd = basis @ coefficients
        points = self.rig.source(uvd)
        itd, by_unknowns = self.rig.slopes(points, self.unknowns)
        by_path = self.rig.slopes_by_uvd(uvd, points, by_unknowns)
        by_unknowns[:, CLOCK] = -np.einsum("ij,ij->i", by_path, knots.basis(emitted, slope=True) @ coefficients)
        return Linearised(basis, points, self.itd - itd, by_path, by_unknowns)

    def _converge(self) -> None:
        for _ in range(MOST_ROUNDS):
            before = self.deviation.mean()
            linearised = self.linearise(self.sight.coefficients)
            self._reweigh(linearised.residuals)
            step = self._step(linearised)
            self._flight = self.rig.flight_s(linearised.points, self.unknowns)
            self.sight.reweigh()
            if np.all(step**2 <= SETTLED**2 * np.diag(self.covariance)) and self.deviation.mean() > 0.98 * before:
                return

    def _reweigh(self, residuals: Array) -> None:
        self.in_view = self._seen(self._emitted())
        chance = inlier_chance(residuals[:, None], self.deviation[:, None], self._share, OUTLIER_SPAN_S)
        self.inlier = self.in_view * chance
        self._share = self.inlier.sum() / max(self.in_view.sum(), 1)

    def _step(self, at: Linearised) -> Array:
        """The path's coefficients form a banded block, which a Schur complement takes out."""
        sight, root = self.sight, np.sqrt(self.weights)[:, None]
        by_knot = at.basis.data.reshape(-1, ORDER, 1) * (root * at.by_path)[:, None, :]
        by_path = rows(by_knot.reshape(-1, 3 * ORDER), 3 * at.basis.indices[::ORDER], 3 * sight.knots.size)
        by_unknowns, residuals = root * at.by_unknowns * self.prior, root[:, 0] * at.residuals
        banded, (seen, pull) = bands(by_path.T.tocsr() @ by_path, 3 * ORDER), sight.normal_equations()
        for axis in range(3):
            banded[::3, axis::3] += seen[axis]
        coupling = by_path.T @ by_unknowns
        solved = solveh_banded(banded, np.column_stack([coupling, pull.ravel() + by_path.T @ residuals]), lower=True)
        covariance = np.linalg.inv(by_unknowns.T @ by_unknowns - coupling.T @ solved[:, :-1] + np.eye(UNKNOWNS))
        step = covariance @ (by_unknowns.T @ residuals - coupling.T @ solved[:, -1] - self.unknowns / self.prior)
        path_step = (solved[:, -1] - solved[:, :-1] @ step).reshape(-1, 3)
        step *= self.prior
        sight.coefficients += path_step
        self.unknowns += step
        self.covariance = covariance * np.outer(self.prior, self.prior)
        moved = at.by_unknowns @ step + np.einsum("ij,ij->i", at.by_path, at.basis @ path_step)
        self._measure_noise(at.residuals - moved, at)
        return np.asarray(step)

    def _measure_noise(self, residuals: Array, at: Linearised) -> None:
        """Part of it is the locator's. Part is the loudspeaker's sway about the torch, which matters more up close."""
        causes = np.column_stack([np.ones(len(residuals)), lengths(at.by_unknowns[:, MIDDLE]) ** 2])
        root = np.sqrt(self.inlier) / self.deviation**2
        variances = nnls(root[:, None] * causes, root * residuals**2)[0]
        self.deviation = np.maximum(np.sqrt(causes @ variances), LEAST_DEVIATION_S)
        place = np.unique(at.points // PLACE @ (1, 2**10, 2**20), return_inverse=True)[1]
        self.inflation = np.maximum(self._redundancy(residuals, self.stretch), self._redundancy(residuals, place))

    def _redundancy(self, residuals: Array, group: NDArray[np.intp]) -> Array:
        """The design effect of each delay's group, from how alike the residuals within groups are."""
        sizes, sums = np.bincount(group, self.inlier), np.bincount(group, self.inlier * residuals / self.deviation)
        likeness = np.clip((sums @ sums - sizes.sum()) / max(sizes @ sizes - sizes.sum(), 1), 0, 1)
        return np.asarray(1 + likeness * np.maximum(sizes[group] - 1, 0))

    def _emitted(self) -> Array:
        return np.asarray(self.times - self.unknowns[CLOCK] - self._flight)

    def _source_at(self, times: Array) -> Array:
        return self.rig.source(self.sight.knots.basis(times) @ self.sight.coefficients)

    def _seen(self, times: Array) -> NDArray[np.bool_]:
        sighted = self.sight.times[self.sight.inlier > 0.5]
        reach = NEAR_FRAMES * np.median(np.diff(self.sight.times))
        before, now, after = np.searchsorted(sighted, times + np.array([[-reach], [0], [reach]]))
        return np.asarray((before < now) & (now < after))

    def _search(self) -> tuple[Array, float]:
        """EM's start. From afar a delay is linear in the direction, so try that, robustly, at each clock offset."""
        every = max(len(self.times) // SEARCH_POINTS, 1)
        times, itd = self.times[::every], self.itd[::every]
        best, start = np.inf, np.zeros(UNKNOWNS)
        for offset in (0.0,) if self.rig.synchronised else CLOCK_OFFSETS_S:
            if (seen := self._seen(times - offset)).sum() > UNKNOWNS:
                points = self._source_at(times[seen] - offset)
                slope, deviation = _robust_slope(points / lengths(points)[:, None], itd[seen])
                if deviation < best:
                    best, start[HALF], start[CLOCK] = deviation, slope * self.rig.sound_speed / 2, offset
        if lengths(start[HALF]) < LEAST_HALF_SPACING:
            start[HALF] = 0, LEAST_HALF_SPACING, 0
        return start, min(best, OUTLIER_SPAN_S)


def _robust_slope(directions: Array, itd: Array) -> tuple[Array, float]:
    weights = np.ones(len(itd))
    for _ in range(SEARCH_ROUNDS):
        weighted = directions.T * weights
        slope = np.linalg.solve(weighted @ directions + 1e-6 * np.eye(3), weighted @ itd)
        residuals = itd - directions @ slope
        deviation = max(float(robust_deviation(residuals)), LEAST_DEVIATION_S)
        weights = 1 / (1 + (residuals / deviation) ** 2)
    return np.asarray(slope, dtype=float), deviation
