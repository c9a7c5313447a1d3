"""Views of the board from a folder of pictures."""

import re
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np

from avheadd.calibration import CalibrationError
from avheadd.calibration.stereo.board import Board, Grey, View

MOST_PAIRS = 1000

_SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp", ".pgm", ".ppm", ".tif", ".tiff", ".webp"}
# Each way to mark the left picture, in its name or its folder's, and the right one's mark.
_MARKS = ("left", "right"), ("cam0", "cam1"), (r"(?<![a-z])l(?![a-z])", "r"), (r"l(?=[-_ ]?\d+$)", "r")
_SIDE_BY_SIDE = 2.2  # width over height; one camera's own picture is narrower

Shot = tuple[Path, ...]  # a left and a right picture, or one with both


def list_shots(folder: Path) -> tuple[list[Shot], list[str]]:
    """The shots, and notes on pictures that belong to none."""
    if not folder.is_dir():
        raise CalibrationError(f"{folder} is no folder. Give --images the folder that holds the pictures.")
    pictures = [
        path
        for path in sorted([*folder.glob("*"), *folder.glob("*/*")])
        if path.suffix.lower() in _SUFFIXES and not path.name.startswith(".")
    ]
    if not 0 < len(pictures) <= 2 * MOST_PAIRS:
        raise CalibrationError(
            f"{folder} has {len(pictures)} pictures. Give it 15 to {MOST_PAIRS} pairs, as PNG or JPEG."
        )
    named = {str(path.relative_to(folder).with_suffix("")).lower(): path for path in pictures}
    for left, right in _MARKS:
        partners = {name: re.sub(left, right, name) for name in named}
        if shots := [
            (named[name], named[other]) for name, other in partners.items() if other != name and other in named
        ]:
            lone = sorted(set(pictures).difference(*shots))
            return list(shots), [f"Left out {_listed(path.name for path in lone)}, with no partner."] if lone else []
    return [(path,) for path in pictures], []


def find_views(board: Board, shots: Iterable[Shot]) -> tuple[list[View], tuple[int, int], list[str]]:
    """The views, one eye's size, and notes on the shots that gave none."""
    views, size, sample = [], None, None
    skipped: dict[str, list[str]] = {"damaged": [], "without the whole board in both pictures": []}
    damaged, boardless = skipped.values()
    for shot in shots:
        if not (eyes := _eyes(shot)):
            damaged.append(shot[0].name)
            continue
        sample, size = eyes[0], size or eyes[0].shape[::-1]
        if any(eye.shape[::-1] != size for eye in eyes):
            names = " or ".join(path.name for path in shot)
            raise CalibrationError(
                f"{names} is not {size[0]}x{size[1]}, as the first is. Keep pictures of one resolution."
            )
        if view := board.view(eyes[0], eyes[1], shot[0].name):
            views.append(view)
        else:
            boardless.append(shot[0].name)
    if not size:
        raise CalibrationError(f"None of the pictures can be read: {_listed(damaged)}. Save them again as PNG or JPEG.")
    if not views:
        raise board.not_found("in any pair of pictures", sample)
    return (
        views,
        (size[0], size[1]),
        [f"Left out {_listed(names)}, as {why}." for why, names in skipped.items() if names],
    )


def _eyes(shot: Shot) -> list[Grey]:
    pictures = [_read(path) for path in shot]
    eyes = [picture for picture in pictures if picture is not None]
    if len(eyes) < len(shot):
        return []
    if len(eyes) == 2:
        return eyes
    height, width = eyes[0].shape
    if width < _SIDE_BY_SIDE * height:
        raise CalibrationError(
            f"{shot[0]} has no partner, and isn't side by side. Name each pair like left01.png and right01.png, or "
            "put like names in the folders left and right."
        )
    return [eyes[0][:, : width // 2], eyes[0][:, -(width // 2) :]]


def _read(path: Path) -> Grey | None:
    content = np.fromfile(path, np.uint8)
    picture = cv2.imdecode(content, cv2.IMREAD_GRAYSCALE | cv2.IMREAD_IGNORE_ORIENTATION) if content.size else None
    return None if picture is None else np.asarray(picture, dtype=np.uint8)


def _listed(names: Iterable[str], most: int = 4) -> str:
    every = list(names)
    return ", ".join(every[:most]) + (f" and {len(every) - most} more" if len(every) > most else "")
