"""Draws bearing against time."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib import colormaps
from matplotlib.figure import Figure

from avheadd.messages.hearing import Sound
from avheadd.units import SECOND


def plot_bearings(trails: Sequence[tuple[str, Sequence[Sound]]], path: Path) -> None:
    """A panel for each named trail. A source keeps its colour, and is paler where it is less sure."""
    figure = Figure(figsize=(10, 0.4 + 2.8 * len(trails)), layout="constrained")
    palette = colormaps["tab10"]
    for axes, (name, sounds) in zip(figure.subplots(len(trails), squeeze=False)[:, 0], trails, strict=True):
        heard = [(sound.t / SECOND, source) for sound in sounds for source in sound.sources]
        colours = [palette((source.id - 1) % palette.N, 0.1 + 0.9 * source.confidence**2) for _, source in heard]
        axes.scatter([t for t, _ in heard], [source.azimuth_deg for _, source in heard], 9, colours, linewidths=0)
        axes.set_title(name, loc="left", parse_math=False)
        axes.set(xlabel="Time (s)", ylabel="Bearing (degrees, left up)", ylim=(-95, 95), yticks=range(-90, 91, 30))
        axes.set_xlim(0, sounds[-1].t / SECOND if sounds else 1)
        axes.grid(alpha=0.3)
    figure.savefig(path, dpi=120)
