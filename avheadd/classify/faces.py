"""Finds faces in the left picture with YuNet, matches each in the right one, and triangulates it."""

import math
from collections.abc import Callable
from itertools import count
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from avheadd.geometry.axes import from_uvd
from avheadd.geometry.cameras import StereoRig
from avheadd.messages.naming import Face, Faces
from avheadd.messages.seeing import Frames
from avheadd.units import MILLISECOND

Picture = NDArray[np.uint8]
Box = tuple[float, float, float, float]
Detector = Callable[[Picture], list[tuple[Box, float]]]  # from BGR to boxes and their scores

FIRST_ID = 1_000_000  # so that `Scores.source` can name a face or a blob
LEAST_SCORE = 0.75  # false hits reach 0.68
MOST_FACES = 8
NEAREST, FARTHEST = 0.25, 10.0  # metres
MARGIN = 0.25  # of a face's size, round where the right camera should see it
MATCH_SIZE = 48  # pixels; a larger face is matched at this size
LEAST_MATCH = 0.6
ID_LASTS = 500 * MILLISECOND


def yunet(path: Path) -> Detector:
    cv2.setNumThreads(1)
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)  # or it warns of options that we never set
    network = cv2.FaceDetectorYN.create(str(path), "", (320, 320), LEAST_SCORE)

    def detect(picture: Picture) -> list[tuple[Box, float]]:
        network.setInputSize((picture.shape[1], picture.shape[0]))
        rows = network.detect(picture)[1]
        return [] if rows is None else [((x, y, w, h), score) for x, y, w, h, *_, score in rows.tolist()]

    return detect


class FaceFinder:
    def __init__(self, rig: StereoRig, detect: Detector, width: int) -> None:
        """A picture is shrunk to `width` for the detector."""
        self._rig, self._detect, self._width = rig, detect, width
        self._ids = count(FIRST_ID)
        self._recent: dict[int, tuple[Face, int]] = {}

    def find(self, frames: Frames) -> Faces:
        left = frames.left.bgr()
        shrink = min(self._width / frames.left.width, 1.0)
        found = self._detect(_scaled(left, shrink))[:MOST_FACES]
        right, faces = frames.right.bgr() if found else left, []
        for (x, y, width, height), score in found:
            box = x / shrink, y / shrink, width / shrink, height / shrink
            if twin := self._match(left, right, box):
                faces.append(self._face(box, twin, score))
        self._number(faces, frames.left.t)
        return Faces(t=frames.left.t, faces=faces)

    def _match(self, left: Picture, right: Picture, box: Box) -> Box | None:
        """The same box in the right picture. Matching pixels gives a far steadier depth than a second detection."""
        x, y, width, height = box
        ray = self._rig.left.undistort(_centre(box))
        ends = from_uvd([(ray[0] - self._rig.baseline / 2 / z, ray[1], 1 / z) for z in (NEAREST, FARTHEST)])
        centres, reach = self._rig.right.project(ends), np.array([width, height]) * (0.5 + MARGIN)
        patch, patch_at = _cut(left, np.array([x, y]), np.array([x + width, y + height]))
        strip, strip_at = _cut(right, centres.min(0) - reach, centres.max(0) + reach)
        if min(patch.shape[:2]) < 4 or strip.shape[0] < patch.shape[0] or strip.shape[1] < patch.shape[1]:
            return None
        step = math.ceil(width / MATCH_SIZE)
        likeness = cv2.matchTemplate(_binned(strip, step), _binned(patch, step), cv2.TM_CCOEFF_NORMED)
        _, best, _, (col, row) = cv2.minMaxLoc(likeness)
        if best < LEAST_MATCH:
            return None
        dx, dy = (strip_at + step * np.array([_summit(likeness[row], col), row]) - patch_at).tolist()
        return x + dx, y + dy, width, height

    def _face(self, box: Box, twin: Box, score: float) -> Face:
        u, v, d = self._rig.triangulate(_centre(box), _centre(twin)).tolist()
        uvd = u, v, min(max(d, 1 / FARTHEST), 1 / NEAREST)
        x, y, z = from_uvd(uvd).tolist()
        return Face(0, uvd, (x, y, z), score, box, twin)

    def _number(self, faces: list[Face], t: int) -> None:
        """A face keeps the id of one that was within its own width. After a quick turn it gets a new id, and fusion,
        which knows how the head moved, recognises it."""
        free = {key: (face, seen) for key, (face, seen) in self._recent.items() if 0 <= t - seen < ID_LASTS}
        self._recent = dict(free)
        for face in faces:
            gaps = {key: math.dist(face.uvd[:2], old.uvd[:2]) for key, (old, _) in free.items()}
            nearest = min(gaps, key=gaps.__getitem__, default=None)
            if nearest is not None and gaps[nearest] < face.left_box[2] / self._rig.focal:
                face.id = nearest
                del free[nearest]
            else:
                face.id = next(self._ids)
            self._recent[face.id] = face, t


def _scaled(picture: Picture, factor: float) -> Picture:
    return np.asarray(cv2.resize(picture, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA), np.uint8)


def _binned(picture: Picture, step: int) -> Picture:
    return _scaled(np.asarray(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), np.uint8), 1 / step)


def _centre(box: Box) -> tuple[float, float]:
    return box[0] + (box[2] - 1) / 2, box[1] + (box[3] - 1) / 2


def _cut(picture: Picture, low: NDArray[np.float64], high: NDArray[np.float64]) -> tuple[Picture, NDArray[np.int64]]:
    """The part of a rectangle that is inside the picture, and its top left corner."""
    start, end = np.nan_to_num([low, high]).round().clip(0, picture.shape[1::-1]).astype(np.int64)
    return picture[start[1] : end[1], start[0] : end[0]], start


def _summit(values: NDArray[np.float32], peak: int) -> float:
    """The top of the parabola through a peak and its neighbours."""
    if not 0 < peak < len(values) - 1:
        return peak
    before, at, after = values[peak - 1 : peak + 2].tolist()
    return peak + float((before - after) / (2 * min(before - 2 * at + after, -1e-9)))
