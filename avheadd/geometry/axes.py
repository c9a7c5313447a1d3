"""Conversions between points, angles and the cameras' coordinates. Points are arrays of shape (..., 3)."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from avheadd.messages.base import Vector

Array = NDArray[np.float64]


def direction(azimuth_deg: ArrayLike, elevation_deg: ArrayLike = 0.0) -> Array:
    """Unit vectors."""
    azimuth, elevation = np.broadcast_arrays(np.radians(azimuth_deg), np.radians(elevation_deg))
    level = np.cos(elevation)
    return np.stack([level * np.cos(azimuth), level * np.sin(azimuth), np.sin(elevation)], axis=-1)


def angles_deg(points: ArrayLike) -> tuple[Array, Array]:
    """Azimuth and elevation."""
    x, y, z = np.moveaxis(np.asarray(points, dtype=float), -1, 0)
    return np.degrees(np.arctan2(y, x)), np.degrees(np.arctan2(z, np.hypot(x, y)))


def wrap_deg(angle_deg: float) -> float:
    return (angle_deg + 180.0) % 360.0 - 180.0


def to_uvd(points: ArrayLike) -> Array:
    """Head-frame points as (x/z, y/z, 1/z) in optical axes: x right, y down, z forward."""
    x, y, z = np.moveaxis(np.asarray(points, dtype=float), -1, 0)
    return np.stack([-y / x, -z / x, 1 / x], axis=-1)


def from_uvd(uvd: ArrayLike) -> Array:
    u, v, d = np.moveaxis(np.asarray(uvd, dtype=float), -1, 0)
    return np.stack([1 / d, -u / d, -v / d], axis=-1)


def clamp(value: float, low: float, high: float) -> float:
    return low if value < low else high if value > high else value


def to_polar(point: Vector) -> Vector:
    """The azimuth, elevation and distance of one point."""
    x, y, z = point
    level = math.hypot(x, y)
    return math.degrees(math.atan2(y, x)), math.degrees(math.atan2(z, level)), math.hypot(level, z)
