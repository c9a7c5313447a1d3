"""The blob kernel's measurements of a picture's one spot, in plain numpy."""

from typing import NamedTuple

import numpy as np

REFINED_EXTENT = 26


class Measured(NamedTuple):
    centre: tuple[float, float]
    radius: float
    edge: float


def brightness(frame):
    if frame.ndim == 2:
        return frame.astype(float)
    return (frame[..., 0] if frame.shape[2] == 2 else frame.max(axis=2)).astype(float)


def measure(frame, floor, peak):
    share = (brightness(frame) - floor) / (peak - floor)
    rows, columns = np.nonzero(share >= 0.5)
    width, height = np.ptp(columns) + 1, np.ptp(rows) + 1
    weights = (share - 3 / 8).clip(0)
    centre = np.array([np.average(np.arange(share.shape[1 - axis]), weights=weights.sum(axis)) for axis in (0, 1)])
    if max(width, height) <= REFINED_EXTENT:
        centre = best_match(share, centre, np.array([width, height]) / 2 + 3 + min(width, height) // 2)
    half, three_quarters = (np.sqrt((4 * share - step).clip(0, 1).sum() / np.pi) for step in (1.5, 2.5))
    return Measured(tuple(centre), half, half - three_quarters)


def best_match(light, near, reach):
    """Where a bell matches best, by trying every 200th of a pixel."""
    tried = near[:, None] + np.linspace(-0.5, 0.5, 201)
    across, down = (
        (1 - ((np.arange(light.shape[1 - axis]) - tried[axis, :, None]) / reach[axis]) ** 2).clip(0) ** 4
        for axis in (0, 1)
    )
    match = down @ (light - np.median(light)) @ across.T
    row, column = np.unravel_index(match.argmax(), match.shape)
    return np.array([tried[0, column], tried[1, row]])
