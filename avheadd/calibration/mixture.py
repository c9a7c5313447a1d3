"""The observation model of Khalidov, Forbes and Horaud: Gaussian inliers among uniform outliers."""

import numpy as np
from scipy.special import expit

from avheadd.geometry.axes import Array

SHARE_LIMITS = (0.02, 0.999)
MAD_TO_DEVIATION = 1.4826


def inlier_chance(residuals: Array, deviation: Array, share: float, outlier_volume: float) -> Array:
    """The E-step. `residuals` has a row for each observation, and `share` of them are thought to be inliers."""
    share = float(np.clip(share, *SHARE_LIMITS))
    surprise = 0.5 * (residuals / deviation) ** 2 + np.log(np.sqrt(2 * np.pi) * deviation)
    return np.asarray(expit(np.log(share / (1 - share) * outlier_volume) - surprise.sum(axis=1)))


def robust_deviation(residuals: Array, axis: int = 0) -> Array:
    return np.asarray(MAD_TO_DEVIATION * np.median(np.abs(residuals), axis=axis))
