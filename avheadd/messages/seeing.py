"""What the video worker publishes."""

from typing import TYPE_CHECKING, Literal, cast

from avheadd.messages.base import Message, Record, Vector

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Colour = Literal["red", "orange", "yellow", "green", "cyan", "blue", "magenta", "white"]

PixelFormat = Literal["grey", "yuyv", "bgr"]
_CHANNELS: dict[PixelFormat, tuple[int, ...]] = {"grey": (), "yuyv": (2,), "bgr": (3,)}


class Blob(Record):
    id: int  # stays with the light while it is in view
    uvd: Vector  # x/z, y/z and 1/z in optical axes
    position: Vector  # head frame
    colour: str  # red, orange, yellow, green, cyan, blue, magenta or white
    left_px: tuple[float, float]  # where it is in each picture
    right_px: tuple[float, float]


class Blobs(Message, kw_only=True):
    """The LEDs that both cameras see. Between the frames of a slow camera it repeats, with the same `t`."""

    blobs: list[Blob]  # the likeliest LED first


class Image(Record):
    t: int
    width: int
    height: int
    format: PixelFormat
    pixels: memoryview  # flat, row after row

    @classmethod
    def of(cls, t: int, array: "NDArray[np.uint8]") -> "Image":
        """From `(h, w)`, `(h, w, 2)` or `(h, w, 3)`. Shares a contiguous array's memory."""
        (format,) = (name for name, channels in _CHANNELS.items() if channels == array.shape[2:])
        return cls(t, array.shape[1], array.shape[0], format, array.ravel().data)

    def array(self) -> "NDArray[np.uint8]":
        """The pixels as `(h, w)`, `(h, w, 2)` or `(h, w, 3)`, without a copy."""
        import numpy as np  # not at the top: the supervisor passes images on without it

        return np.ndarray((self.height, self.width, *_CHANNELS[self.format]), np.uint8, self.pixels)

    def bgr(self) -> "NDArray[np.uint8]":
        """The pixels as `(h, w, 3)`."""
        import cv2

        if self.format == "bgr":
            return self.array()
        conversion = cv2.COLOR_GRAY2BGR if self.format == "grey" else cv2.COLOR_YUV2BGR_YUYV
        return cast("NDArray[np.uint8]", cv2.cvtColor(self.array(), conversion))


class Frames(Message, kw_only=True):
    """Raw pictures. `t` is the earlier of the two."""

    left: Image
    right: Image
