"""What there is to see, in the base frame: flat quadrilaterals, and round lights. White is 255 at normal exposure."""

from itertools import pairwise, product
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from avheadd.geometry.axes import Array
from avheadd.geometry.neck import Neck
from avheadd.geometry.polar import point_at
from avheadd.messages.seeing import Colour
from avheadd.sim.scene import Board, Clutter, Room

LED_TINTS: dict[Colour, tuple[float, float, float]] = {
    "red": (1, 0.07, 0.05),
    "orange": (1, 0.35, 0.03),
    "yellow": (1, 0.85, 0.05),
    "green": (0.07, 1, 0.12),
    "cyan": (0.05, 0.9, 1),
    "blue": (0.07, 0.2, 1),
    "magenta": (1, 0.07, 0.9),
    "white": (0.95, 0.97, 1),
}
USUAL_SIZES = {"lamp": (0.22, 0.22), "window": (1.2, 1.2), "screen": (0.55, 0.33), "mirror": (0.6, 1.2)}
# For each axis, the surface at its low end and at its high end.
SURFACES = (((78, 76, 72), (92, 90, 85)), ((84, 86, 88), (98, 93, 84)), ((58, 46, 36), (104, 104, 102)))
WAINSCOT_HEIGHT, WAINSCOT_SHADE = 0.8, 0.72
DARK_FRAME = (24, 24, 26)
FRAME_WIDTH = 0.025
STEEL, SLATE = (96, 108, 122), (44, 50, 60)
# A toy robot with its light on its aerial. Each part's right, left, bottom and top from the light, and its colour.
FIGURE = (
    (-0.09, -0.025, -30, -0.6, SLATE),
    (0.025, 0.09, -30, -0.6, SLATE),
    (-0.19, 0.19, -0.36, -0.31, SLATE),
    (-0.2, -0.155, -0.58, -0.31, SLATE),
    (0.155, 0.2, -0.58, -0.31, SLATE),
    (-0.03, 0.03, -0.3, -0.2, SLATE),
    (-0.004, 0.004, -0.1, 0, SLATE),
    (-0.13, 0.13, -0.64, -0.28, STEEL),
    (-0.11, 0.11, -0.25, -0.09, STEEL),
    (-0.065, -0.03, -0.17, -0.13, SLATE),
    (0.03, 0.065, -0.17, -0.13, SLATE),
    (-0.04, 0.04, -0.215, -0.203, SLATE),
)


class Quad(NamedTuple):
    corners: Array  # (4, 3), in order round it
    rgb: Array


class Light(NamedTuple):
    centre: Array
    radius: float
    rgb: Array


class Panel(NamedTuple):
    """A flat thing's centre, and its axes as columns: away from the head, left, and up."""

    centre: Array
    axes: Array

    @classmethod
    def upright(cls, azimuth_deg: float, elevation_deg: float, distance: float) -> "Panel":
        return cls(np.array(point_at(azimuth_deg, elevation_deg, distance)), Neck().placement(azimuth_deg, 0)[0])

    @classmethod
    def of(cls, clutter: Clutter) -> "Panel":
        return cls.upright(clutter.azimuth_deg, clutter.elevation_deg, clutter.distance)

    def quad(self, right: float, left: float, bottom: float, top: float, rgb: ArrayLike) -> Quad:
        flat = np.array([(0, right, bottom), (0, left, bottom), (0, left, top), (0, right, top)])
        return Quad(self.centre + flat @ self.axes.T, np.asarray(rgb, dtype=float))

    def centred(self, width: float, height: float, rgb: ArrayLike) -> Quad:
        return self.quad(-width / 2, width / 2, -height / 2, height / 2, rgb)


def size_of(clutter: Clutter) -> tuple[float, float]:
    return clutter.size or USUAL_SIZES[clutter.kind]


def room_quads(room: Room) -> list[Quad]:
    """The surfaces are a little too large, so that no seam shows where they meet."""
    limits = np.array([room.low, room.high])

    def surface(axis: int, end: int, top: float, shade: float) -> Quad:
        spans = limits + np.array([[-0.02], [0.02]])
        spans[1, 2] = min(top, spans[1, 2])
        corners = np.full((4, 3), limits[end, axis])
        first, second = (other for other in range(3) if other != axis)
        corners[:, first], corners[:, second] = spans[[0, 1, 1, 0], first], spans[[0, 0, 1, 1], second]
        return Quad(corners, room.light * shade * np.array(SURFACES[axis][end]))

    walls = list(product((0, 1), repeat=2))
    return [
        *(surface(axis, end, np.inf, 1) for axis, end in walls),
        *(surface(axis, end, room.low[2] + WAINSCOT_HEIGHT, WAINSCOT_SHADE) for axis, end in walls),
        *(surface(2, end, np.inf, 1) for end in (0, 1)),
    ]


def clutter_quads(clutter: Clutter, room: Room) -> list[Quad]:
    panel, (width, height) = Panel.of(clutter), size_of(clutter)
    dark = room.light * np.array(DARK_FRAME)
    if clutter.kind == "lamp":
        return [panel.quad(-0.012, 0.012, room.low[2] - panel.centre[2], 0, dark)]
    frame = panel.centred(width + 2 * FRAME_WIDTH, height + 2 * FRAME_WIDTH, dark)
    if clutter.kind == "mirror":
        return [frame, panel.centred(width, height, room.light * np.array(SURFACES[0][0]))]
    if clutter.kind == "window":
        sky = panel.centred(width, height, clutter.brightness * np.array((520, 580, 680)))
        return [frame, sky, panel.centred(FRAME_WIDTH, height, dark), panel.centred(width, FRAME_WIDTH, dark)]
    desktop = panel.centred(width, height, clutter.brightness * np.array((70, 130, 215)))
    page = panel.quad(-0.1 * width, 0.42 * width, -0.3 * height, 0.4 * height, [clutter.brightness * 235] * 3)
    return [frame, desktop, page]


def lamp_light(clutter: Clutter) -> Light:
    return Light(Panel.of(clutter).centre, size_of(clutter)[0] / 2, clutter.brightness * np.array((900, 760, 520)))


def board_quads(board: Board, panel: Panel, light: float) -> list[Quad]:
    across, down = (board.square * (np.arange(count + 2) - (count + 1) / 2) for count in board.corners)
    paper = panel.centred(2 * (across[-1] + board.square), 2 * (down[-1] + board.square), [light * 205] * 3)
    squares = product(enumerate(pairwise(across[::-1])), enumerate(pairwise(down[::-1])))
    return [paper, *(panel.quad(*x, *y, [light * 25] * 3) for (i, x), (j, y) in squares if (i + j) % 2 == 0)]


def figure_quads(panel: Panel, room: Room) -> list[Quad]:
    floor = room.low[2] - panel.centre[2]
    return [
        panel.quad(right, left, max(bottom, floor), top, room.light * np.array(rgb))
        for right, left, bottom, top, rgb in FIGURE
        if top > floor
    ]


def reflection(mirror: Clutter, point: Array, eye: Array) -> Array | None:
    """Where the eye sees the point in the mirror, if it does."""
    panel, (width, height) = Panel.of(mirror), size_of(mirror)
    thing, viewer = (np.array([point, eye]) - panel.centre) @ panel.axes
    if thing[0] >= 0 or viewer[0] >= 0:
        return None
    _, left, up = viewer + (thing - viewer) * viewer[0] / (viewer[0] + thing[0])
    return point - 2 * thing[0] * panel.axes[:, 0] if abs(left) < width / 2 and abs(up) < height / 2 else None
