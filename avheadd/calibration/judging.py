"""How good a fit is, by its bearing error on stretches of the recording that it was not fitted to."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from avheadd.calibration.joint import Joint
from avheadd.calibration.rig import UNKNOWNS
from avheadd.geometry.axes import Array, direction
from avheadd.geometry.ears import USUAL_DISTANCE

FOLDS = 5
GLANCE_S = 0.5  # the head averages about this much sound before it trusts a bearing
WIDE_DEG = 60.0
NUDGE_DEG = 0.01


class Judgement(NamedTuple):
    """The arrays cover the delays that were heard while the light was in view."""

    held_out_deg: float  # rms, over half seconds
    wide_deg: float  # the standard error of a bearing at WIDE_DEG, on the worse side
    times: Array  # from the first sighting
    points: Array
    measured: Array
    predicted: Array  # by the cameras and the other folds' microphones
    inlier: NDArray[np.bool_]
    strays: Array  # the `uvd` of the sightings that were outliers
    light_share: float  # of the sightings, that were inliers


def judge(joint: Joint, seen_path: Array) -> Judgement:
    """`seen_path` owes nothing to the delays. Each fold's fit is one Gauss-Newton step from the whole one."""
    at = joint.linearise(seen_path)
    slopes, residuals = at.by_unknowns * joint.prior, at.residuals.copy()
    for fold in range(FOLDS):
        held_out = joint.stretch % FOLDS == fold
        weighted = slopes.T * (joint.weights * ~held_out)
        pull = weighted @ at.residuals - joint.unknowns / joint.prior
        residuals[held_out] -= slopes[held_out] @ np.linalg.solve(weighted @ slopes + np.eye(UNKNOWNS), pull)
    inlier, seen, sighted = joint.inlier > 0.5, joint.in_view, joint.sight.inlier > 0.5
    glance = np.unique(joint.times[inlier] // GLANCE_S, return_inverse=True)[1]
    errors = np.bincount(glance, residuals[inlier]) / np.bincount(glance, _per_degree(joint, at.points[inlier]))
    wide = USUAL_DISTANCE * direction([-WIDE_DEG, WIDE_DEG])
    wide_slopes = joint.rig.slopes(wide, joint.unknowns)[1] / _per_degree(joint, wide)[:, None]
    return Judgement(
        held_out_deg=float(np.sqrt(np.average(errors**2, weights=np.bincount(glance)))),
        wide_deg=float(np.sqrt(np.diag(wide_slopes @ joint.covariance @ wide_slopes.T).max())),
        times=joint.times[seen],
        points=at.points[seen],
        measured=joint.itd[seen],
        predicted=(joint.itd - residuals)[seen],
        inlier=inlier[seen],
        strays=joint.sight.uvd[~sighted],
        light_share=float(sighted.mean()),
    )


def _per_degree(joint: Joint, points: Array) -> Array:
    """How the delay changes with azimuth."""
    turned = points + np.radians(NUDGE_DEG) * np.cross((0, 0, 1), points)
    return (joint.rig.itd(turned, joint.unknowns) - joint.rig.itd(points, joint.unknowns)) / NUDGE_DEG
