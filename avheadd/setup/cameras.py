"""The cameras and their frame sizes, by names that last."""

import fcntl
import math
import os
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from struct import Struct
from typing import NamedTuple

from avheadd.setup.ports import link_to
from avheadd.video.camera import FOURCC
from avheadd.video.devices import SYSFS, device_path

LINKS = Path("/dev/v4l/by-path")  # identical cameras share a by-id link
USUAL_SIZE = (640, 480)
SIDE_BY_SIDE_ASPECT = 2.4  # no single camera's frame is this wide

VIDIOC_ENUM_FRAMESIZES = 0xC02C564A
DISCRETE = 1
_FRAME_SIZE = Struct("I4sIII24x")  # index, format, type, width, height

Size = tuple[int, int]


class CameraDevice(NamedTuple):
    path: str
    name: str
    sizes: list[Size]  # empty if it can't be asked

    @property
    def eye_sizes(self) -> list[Size]:
        """Of its side-by-side frames."""
        return [(width // 2, height) for width, height in self.sizes if width >= SIDE_BY_SIDE_ASPECT * height]


def _sizes(descriptor: int, fourcc: str) -> Iterator[Size]:
    for index in count():
        try:
            answer = fcntl.ioctl(descriptor, VIDIOC_ENUM_FRAMESIZES, _FRAME_SIZE.pack(index, fourcc.encode(), 0, 0, 0))
        except OSError:
            return
        *_, kind, width, height = _FRAME_SIZE.unpack(answer)
        if kind == DISCRETE:
            yield width, height


def describe_camera(setting: str) -> CameraDevice:
    """By its number or any path to it."""
    node = device_path(setting)
    path = str(node) if node.is_symlink() else link_to(node, LINKS)
    try:
        name = (SYSFS / node.resolve().name / "name").read_text(errors="replace").strip()
        descriptor = os.open(node, os.O_RDWR | os.O_NONBLOCK)
    except OSError as error:
        return CameraDevice(path, f"can't be opened: {error.strerror}", [])
    try:
        return CameraDevice(path, name, sorted({size for code in FOURCC.values() for size in _sizes(descriptor, code)}))
    finally:
        os.close(descriptor)


def list_cameras() -> list[CameraDevice]:
    """Leaves out a camera's metadata node, and a Pi's codecs and ribbon-camera nodes: none has a list of sizes."""
    nodes = [Path("/dev", entry.name) for entry in sorted(SYSFS.glob("video*"))]
    cameras = [describe_camera(str(node)) for node in nodes]
    return [camera for camera in cameras if camera.sizes or not os.access(camera.path, os.R_OK | os.W_OK)]


def best_size(sizes: list[Size]) -> Size:
    return min(sizes, key=lambda size: math.dist(size, USUAL_SIZE), default=USUAL_SIZE)
