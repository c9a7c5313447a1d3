"""Views of the board from the head's own cameras, while someone moves it about."""

from itertools import product

import cv2
import numpy as np

from avheadd.calibration.stereo.board import Board, Grey, View
from avheadd.messages.seeing import Frames, Image
from avheadd.units import SECOND

WANTED_VIEWS = 20

_EVERY = SECOND // 4  # searching is slow, and the board is much the same sooner
_LONGEST_GAP = SECOND // 2
_FASTEST = 0.2  # picture widths a second; any faster blurs, and a rolling shutter shears it
_ALIKE = 0.04  # of the picture's width, between two views
_EDGE = 0.2  # the share of the picture that counts as a side
_TILTED = 0.06  # how much longer one edge of the board looks than its opposite
_CORNERS = [f"{row} {column}" for row, column in product(("top", "bottom"), ("left", "right"))]
_TILTS = "tilted sideways", "tilted up or down"


class Collector:
    """Of like views it keeps the one in which the board moved least."""

    def __init__(self, board: Board) -> None:
        self.board = board
        self.size = 0, 0
        self.picture: Grey | None = None  # the latest that was searched
        self.sightings = 0  # of the board, kept or not
        self._kept: list[tuple[float, View]] = []
        self._before: Frames | None = None
        self._searched = -_EVERY

    @property
    def views(self) -> list[View]:
        return [view for _, view in self._kept]

    def add(self, frames: Frames) -> None:
        before, self._before = self._before, frames
        if not before or frames.t - self._searched < _EVERY or not 0 < frames.t - before.t < _LONGEST_GAP:
            return
        self._searched, self.size = frames.t, (frames.left.width, frames.left.height)
        self.picture = _grey(frames.left)
        view = self.board.view(self.picture, _grey(frames.right))
        if view and (earlier := self.board.view(_grey(before.left), _grey(before.right))):
            self.sightings += 1
            self._consider(view, earlier, frames, before)

    def _consider(self, view: View, earlier: View, frames: Frames, before: Frames) -> None:
        """Brings both eyes to one instant, since the cameras run freely."""
        eyes, speeds = [], []
        for now, then, image, older in (
            (view.left, earlier.left, frames.left, before.left),
            (view.right, earlier.right, frames.right, before.right),
        ):
            velocity = (now - self.board.ordered_like(then, now)) / max(image.t - older.t, 1)
            eyes.append(now - velocity * (image.t - frames.t))
            speeds.append(float(np.linalg.norm(velocity, axis=1).mean()) * SECOND / image.width)
        speed, view = max(speeds), View(eyes[0], eyes[1], f"view {self.sightings}")
        limit_px = _ALIKE * self.size[0]
        alike = [index for index, (_, kept) in enumerate(self._kept) if self.board.apart_px(kept, view) < limit_px]
        if speed < _FASTEST and not alike:
            self._kept.append((speed, view))
        elif len(alike) == 1 and speed < self._kept[alike[0]][0]:
            self._kept[alike[0]] = speed, view

    def missing(self) -> list[str]:
        """Where and how the board has yet to be shown. Left and right are the pictures'."""
        shown = {word for view in self.views for word in self._shows(view)}
        return [word for word in (*_CORNERS, *_TILTS) if word not in shown]

    def progress(self) -> float:
        """From 0 to 1."""
        kinds = len(_CORNERS) + len(_TILTS)
        return (min(len(self._kept), WANTED_VIEWS) + kinds - len(self.missing())) / (WANTED_VIEWS + kinds)

    def _shows(self, view: View) -> set[str]:
        words = set()
        for x, y in np.vstack([view.left, view.right]) / self.size:
            if min(x, 1 - x) < _EDGE and min(y, 1 - y) < _EDGE:
                words.add(_CORNERS[2 * (y > 0.5) + (x > 0.5)])
        grid = view.left.reshape(*self.board.corners[::-1], 2)
        for one, other in (grid[0], grid[-1]), (grid[:, 0], grid[:, -1]):
            along, opposite = one[-1] - one[0], other[-1] - other[0]
            if abs(np.log(np.hypot(*along) / np.hypot(*opposite))) > _TILTED:
                words.add(_TILTS[int(abs(along[0]) > abs(along[1]))])
        return words


def _grey(image: Image) -> Grey:
    pixels = image.array()
    if image.format == "bgr":
        return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY), dtype=np.uint8)
    return np.ascontiguousarray(pixels[..., 0]) if image.format == "yuyv" else pixels
