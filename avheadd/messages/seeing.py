"""What the video worker publishes."""

from typing import Literal

from avheadd.messages.base import Message, Record, Vector


class Blob(Record):
    id: int
    uvd: Vector  # x/z, y/z and 1/z in optical axes
    position: Vector  # head frame
    colour: str  # "red", "green", ...
    left_px: tuple[float, float]  # where it is in each picture
    right_px: tuple[float, float]


class Blobs(Message, kw_only=True):
    blobs: list[Blob]  # strongest first


class Image(Record):
    t: int
    width: int
    height: int
    format: Literal["grey", "yuyv", "bgr"]
    pixels: memoryview  # flat, row after row


class Frames(Message, kw_only=True):
    """Raw pictures."""

    left: Image
    right: Image
