"""One V4L2 device through OpenCV. Drivers change what they are asked for without a word, so all is read back."""

import math
import os
import time
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from avheadd.errors import DeviceError
from avheadd.units import MILLISECOND, SECOND
from avheadd.video.devices import Device

FOURCC = {"yuyv": "YUYV", "mjpeg": "MJPG", "grey": "GREY"}
GRAB_TIMEOUT_S = 1

_MANUAL = 1
_AUTOMATIC = (3, 0)  # "aperture priority" is what nearly every webcam calls it
_EXPOSURE_UNIT_S = 1e-4
_EXPOSURE_TOLERANCE = 2  # cameras round to steps of their own, often powers of two
_RATE_TOLERANCE = 0.9
_OLDEST_STAMP = SECOND  # an older one is from some other clock


class Capture(NamedTuple):
    t: int
    arrived: int
    pixels: NDArray[np.uint8]


class Camera:
    """Takes the first of `formats` that gives the device's size at `fps`, or failing that the fastest."""

    def __init__(self, device: Device, formats: Sequence[str], fps: float) -> None:
        os.environ["OPENCV_VIDEOIO_V4L_SELECT_TIMEOUT"] = str(GRAB_TIMEOUT_S)  # read once, at the first grab
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)  # our errors say it better, and once
        self.device = device
        self.exposure_s: float | None = None  # as read back; None is automatic
        self._stamp_ms = 0.0
        self._capture = cv2.VideoCapture(str(device.path), cv2.CAP_V4L2)
        if not self._capture.isOpened():
            raise DeviceError(
                f"{device} can't be opened for video. Close any other program that uses it, and check that it is the "
                "camera's first node, whose link in /dev/v4l/by-path ends in index0"
            )
        try:
            self.format, self.fps = self._negotiate(formats, fps)
        except DeviceError:
            self.close()
            raise
        self._capture.set(cv2.CAP_PROP_CONVERT_RGB, float(self.format == "mjpeg"))

    def _negotiate(self, formats: Sequence[str], fps: float) -> tuple[str, float]:
        rates, other_size = {}, None
        for format in formats:
            if not (offer := self._ask(format, fps)):
                continue
            size, rate = offer
            if size != self.device.size:
                other_size = other_size or size
            elif rate >= _RATE_TOLERANCE * fps:
                return format, rate
            else:
                rates[format] = rate
        if rates:
            fastest = max(rates, key=rates.__getitem__)
            self._ask(fastest, fps)
            return fastest, rates[fastest]
        raise DeviceError(self._refusal(formats, other_size))

    def _ask(self, format: str, fps: float) -> tuple[tuple[int, int], float] | None:
        """The size and rate that the device gives in this format. The order of the settings matters to some."""
        capture, fourcc = self._capture, cv2.VideoWriter.fourcc(*FOURCC[format])
        capture.set(cv2.CAP_PROP_FOURCC, fourcc)
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, self.device.size[0])
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, self.device.size[1])
        capture.set(cv2.CAP_PROP_FPS, round(fps))
        if capture.get(cv2.CAP_PROP_FOURCC) != fourcc:
            return None
        size = int(capture.get(cv2.CAP_PROP_FRAME_WIDTH)), int(capture.get(cv2.CAP_PROP_FRAME_HEIGHT))
        rate = capture.get(cv2.CAP_PROP_FPS)
        return size, rate if rate > 0 else fps

    def _refusal(self, formats: Sequence[str], other_size: tuple[int, int] | None) -> str:
        listing = f"`v4l2-ctl -d {self.device.path} --list-formats-ext` lists what it offers"
        if not other_size:
            names = " or ".join(FOURCC[format] for format in formats)
            return f"{self.device} gives no {names} pictures. Only USB cameras work, not ribbon cameras; {listing}"
        width = other_size[0] // 2 if self.device.setting == "side_by_side" else other_size[0]
        return (
            f"{self.device} has no {self.device.size[0]}x{self.device.size[1]} mode. For its nearest, set "
            f"video.width = {width} and video.height = {other_size[1]}; {listing}"
        )

    def expose(self, seconds: float | None) -> bool:
        """None is automatic. Returns whether the camera obeyed; one without the control counts as automatic."""
        capture = self._capture
        if seconds is None:
            any(capture.set(cv2.CAP_PROP_AUTO_EXPOSURE, mode) for mode in _AUTOMATIC)
        else:
            capture.set(cv2.CAP_PROP_AUTO_EXPOSURE, _MANUAL)  # first, or the exposure is ignored
            capture.set(cv2.CAP_PROP_EXPOSURE, round(seconds / _EXPOSURE_UNIT_S))
        manual = capture.get(cv2.CAP_PROP_AUTO_EXPOSURE) == _MANUAL
        self.exposure_s = capture.get(cv2.CAP_PROP_EXPOSURE) * _EXPOSURE_UNIT_S if manual else None
        if seconds is None or self.exposure_s is None:
            return seconds == self.exposure_s
        return 1 / _EXPOSURE_TOLERANCE <= self.exposure_s / seconds <= _EXPOSURE_TOLERANCE

    def grab(self) -> Capture | None:
        """The next frame, or None after a timeout, an unplugging or a damaged frame."""
        if not self._capture.grab():
            return None
        arrived, stamp_ms = time.monotonic_ns(), self._capture.get(cv2.CAP_PROP_POS_MSEC)
        if stamp_ms == self._stamp_ms and stamp_ms > 0:  # some versions report success, with the last frame again
            return None
        self._stamp_ms = stamp_ms
        stamp = round(stamp_ms * MILLISECOND)
        pixels = self._retrieve()
        if pixels is None:
            return None
        return Capture(stamp if 0 <= arrived - stamp < _OLDEST_STAMP else arrived, arrived, pixels)

    def _retrieve(self) -> NDArray[np.uint8] | None:
        try:
            whole, pixels = self._capture.retrieve()
        except cv2.error:  # a JPEG cut short on the bus
            return None
        width, height = self.device.size
        shape = {"yuyv": (height, width, 2), "mjpeg": (height, width, 3), "grey": (height, width)}[self.format]
        if not whole or pixels.size != math.prod(shape):
            return None
        return np.asarray(pixels, dtype=np.uint8).reshape(shape)

    def close(self) -> None:
        self._capture.release()
