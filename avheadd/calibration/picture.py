"""Draws a fit: the path and the microphones, and each delay against what the cameras predict."""

from typing import BinaryIO

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from mpl_toolkits.mplot3d import Axes3D

from avheadd.calibration.alignment import Alignment
from avheadd.calibration.judging import Judgement
from avheadd.geometry.axes import Array, from_uvd

INLIER, OUTLIER, PREDICTED, LEFT, RIGHT = "tab:blue", "tab:red", "black", "tab:green", "tab:orange"
MICROSECONDS, CENTIMETRES = 1e6, 100
PAUSE_S = 0.2  # a line is broken where observations are further apart


def draw(fit: Alignment, file: BinaryIO, suffix: str = ".png") -> None:
    judgement = fit.judgement
    figure = Figure(figsize=(13, 8), layout="constrained")
    axes = figure.subplot_mosaic(
        [["path", "head", "scatter"], ["time"] * 3], height_ratios=(3, 2), width_ratios=(3, 2, 2),
        per_subplot_kw={"path": {"projection": "3d"}},
    )  # fmt: skip
    figure.suptitle(f"Bearing error on held-out data: {judgement.held_out_deg:.2f} degrees rms")
    _path(axes["path"], fit)
    _head(axes["head"], fit)
    _scatter(axes["scatter"], judgement)
    _timeline(axes["time"], judgement)
    figure.savefig(file, format=suffix[1:] if suffix in (".svg", ".pdf") else "png", dpi=110)


def _path(axes: Axes3D, fit: Alignment) -> None:
    points, strays = fit.judgement.points, fit.judgement.strays
    breaks = np.flatnonzero(np.diff(fit.judgement.times) > PAUSE_S) + 1
    axes.plot(*np.insert(points, breaks, np.nan, axis=0).T, color=INLIER, linewidth=0.8, label="loudspeaker")
    near = from_uvd(strays[strays[:, 2] > 0.5 / points[:, 0].max()])
    axes.plot(*near.T, ".", color=OUTLIER, markersize=3, label=f"stray sightings ({len(strays)})")
    axes.plot(*fit.left, "o", color=LEFT)
    axes.plot(*fit.right, "o", color=RIGHT)
    axes.set(title="The path, and the microphones", xlabel="Forward (m)", ylabel="Left (m)", zlabel="Up (m)")
    axes.set_aspect("equal")
    axes.locator_params(nbins=4)
    axes.view_init(elev=25, azim=-140)
    axes.legend(loc="upper left")


def _head(axes: Axes, fit: Alignment) -> None:
    for name, place, colour in (("left", fit.left, LEFT), ("right", fit.right, RIGHT)):
        forward, left, up = CENTIMETRES * place
        axes.plot(left, forward, "o", color=colour, markersize=10, label=f"{name} microphone, {up:+.1f} cm up")
    axes.plot(0, 0, "^", color=PREDICTED, markersize=10, label="between the cameras")
    reach = 1.4 * CENTIMETRES * np.abs([fit.left[:2], fit.right[:2]]).max()
    axes.set(title="The head from above", xlabel="Left (cm)", ylabel="Forward (cm)", aspect="equal")
    axes.set(xlim=(reach, -reach), ylim=(-reach, reach))
    axes.grid(alpha=0.3)
    axes.legend(loc="upper center")


def _delays(axes: Axes, across: Array, judgement: Judgement) -> None:
    for name, chosen, colour in (("inliers", judgement.inlier, INLIER), ("outliers", ~judgement.inlier, OUTLIER)):
        measured, label = MICROSECONDS * judgement.measured[chosen], f"{name} ({chosen.mean():.0%})"
        axes.plot(across[chosen], measured, ".", color=colour, markersize=2, label=label)
    axes.grid(alpha=0.3)


def _scatter(axes: Axes, judgement: Judgement) -> None:
    _delays(axes, MICROSECONDS * judgement.predicted, judgement)
    axes.axline((0, 0), slope=1, color=PREDICTED, linewidth=0.6)
    axes.set(title="Measured against predicted delay", xlabel="Predicted (µs)", ylabel="Measured (µs)")
    axes.set_box_aspect(1)
    axes.legend(loc="upper left", markerscale=5)


def _timeline(axes: Axes, judgement: Judgement) -> None:
    _delays(axes, judgement.times, judgement)
    predicted = np.where(np.diff(judgement.times, prepend=-np.inf) > PAUSE_S, np.nan, judgement.predicted)
    axes.plot(judgement.times, MICROSECONDS * predicted, color=PREDICTED, linewidth=0.6, label="predicted")
    axes.set(xlabel="Time (s)", ylabel="Delay (µs, left first up)")
    axes.margins(x=0, y=0.2)
    axes.legend(loc="upper right", markerscale=5, ncols=3)
