"""The chessboard: finding it in a pair of pictures, and drawing one to print."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from avheadd.calibration import CalibrationError
from avheadd.geometry.axes import Array
from avheadd.recording.outputs import create

Grey = NDArray[np.uint8]

_SEARCH = cv2.CALIB_CB_ADAPTIVE_THRESH | cv2.CALIB_CB_NORMALIZE_IMAGE | cv2.CALIB_CB_FAST_CHECK
_SEARCH_WIDTH = 1000  # the search is slow on larger pictures, and fails on their soft edges
_SETTLED = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 40, 1e-3)
_WINDOW_SHARE = 0.25  # of the smallest square

_PAPERS = {"A4 or Letter": (0.279, 0.210), "A3 or Tabloid": (0.420, 0.279)}  # what both sizes cover, in metres
_MARGIN = 0.012
_INCH = 0.0254


class View(NamedTuple):
    """The board's corners in each picture, (n, 2) and in one order."""

    left: Array
    right: Array
    name: str = ""


@dataclass(frozen=True)
class Board:
    corners: tuple[int, int]  # inner ones, across and down
    square: float

    def __str__(self) -> str:
        return f"{self.corners[0]}x{self.corners[1]}"

    @property
    def points(self) -> Array:
        across, down = np.meshgrid(*map(np.arange, self.corners))
        return np.column_stack([self.square * across.ravel(), self.square * down.ravel(), np.zeros(across.size)])

    def find(self, picture: Grey) -> Array | None:
        scale = min(1.0, _SEARCH_WIDTH / picture.shape[1])
        small = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        found, corners = cv2.findChessboardCorners(small, self.corners, flags=_SEARCH)
        if not found:
            return None
        corners = (corners.reshape(-1, 1, 2) + 0.5) / scale - 0.5
        grid = self._grid(corners)
        spacing = min(np.linalg.norm(np.diff(grid, axis=axis), axis=2).min() for axis in (0, 1))
        window = max(2, int(_WINDOW_SHARE * spacing))
        return cv2.cornerSubPix(picture, corners, (window, window), (-1, -1), _SETTLED).reshape(-1, 2).astype(float)

    def view(self, left: Grey, right: Grey, name: str = "") -> View | None:
        if (in_left := self.find(left)) is None or (in_right := self.find(right)) is None:
            return None
        return View(in_left, self.ordered_like(in_right, in_left), name)

    def ordered_like(self, corners: Array, model: Array) -> Array:
        """The search may begin at either end of the board, and at any corner of a square one."""
        turns = range(4) if self.corners[0] == self.corners[1] else (0, 2)
        orders = [np.rot90(self._grid(corners), turn).reshape(-1, 2) for turn in turns]
        return min(orders, key=lambda order: float((order - model).var(axis=0).sum()))

    def apart_px(self, one: View, other: View) -> float:
        return float(np.linalg.norm(one.left - self.ordered_like(other.left, one.left), axis=1).mean())

    def _grid(self, corners: Array) -> Array:
        return corners.reshape(self.corners[1], self.corners[0], 2)

    def not_found(self, where: str, picture: Grey | None) -> CalibrationError:
        smaller = Board((self.corners[0] - 1, self.corners[1] - 1), self.square)
        if picture is not None and min(smaller.corners) > 2 and smaller.find(picture) is not None:
            return CalibrationError(
                f"The board has {self} squares, but the corners between them count. Use --chessboard {smaller}."
            )
        return CalibrationError(
            f"No board of {self} inner corners was seen by both cameras {where}. Count the corners where four squares "
            "meet, and keep the whole board and its white margin in both pictures, sharp and well lit."
        )


def write_board(board: Board, path: Path, overwrite: bool = False) -> str:
    """A PDF at true size. Returns the paper that it needs."""
    from matplotlib.figure import Figure
    from matplotlib.patches import Rectangle

    if path.suffix.lower() != ".pdf":
        raise CalibrationError(f"The board is written as a PDF. Name it {path.stem or 'board'}.pdf.")
    down, across = sorted(count + 1 for count in board.corners)
    extent = board.square * np.array([across, down])
    least = extent + 2 * _MARGIN
    fitting = ((name, np.array(paper)) for name, paper in _PAPERS.items() if (least <= paper).all())
    paper, page = next(fitting, (f"{1000 * least[0]:.0f} by {1000 * least[1]:.0f} mm", least))
    figure = Figure(figsize=tuple(page / _INCH))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, page[0]), ylim=(0, page[1]))
    axes.set_axis_off()
    left, bottom = (page - extent) / 2
    for row in range(down):
        for column in range(row % 2, across, 2):
            corner = left + column * board.square, bottom + row * board.square
            axes.add_patch(Rectangle(corner, board.square, board.square, color="black", linewidth=0))
    caption = f"--chessboard {board} --square {1000 * board.square:g}mm, if the pattern is {1000 * extent[0]:g} mm wide"
    axes.text(left, bottom - 0.75 * _MARGIN, caption, fontsize=7, color="grey")
    with create(path, overwrite) as file:
        figure.savefig(file, format="pdf")
    return paper
