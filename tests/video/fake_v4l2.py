"""Stands in for cv2.VideoCapture, with the habits of USB cameras that the VM's virtual ones lack."""

import queue
import threading
import time
from dataclasses import dataclass, field

import cv2
import numpy as np

MANUAL, AUTOMATIC = 1, 3


@dataclass
class FakeCamera:
    """With `free_running` off, it delivers one frame on starting, and then only what is put in `frames`."""

    shade: int
    modes: dict = field(default_factory=lambda: {"YUYV": (640, 480, 30), "MJPG": (640, 480, 30)})
    silent_in: tuple = ()  # formats that the bus has no room for
    free_running: bool = True
    has_exposure: bool = True
    repeating: bool = False  # reports success after a timeout
    stamp_offset_ms: float = -5
    frames: queue.Queue = field(default_factory=queue.Queue)
    controls: dict = field(default_factory=lambda: {cv2.CAP_PROP_AUTO_EXPOSURE: MANUAL, cv2.CAP_PROP_EXPOSURE: 5})
    closed: threading.Event = field(default_factory=threading.Event)

    def open(self):
        self.format, self._stamp_ms = next(iter(self.modes)), 0
        self.closed.clear()
        self.frames.put(self.shade)
        return self

    def isOpened(self):
        return True

    def release(self):
        self.closed.set()

    def set(self, setting, value):
        if isinstance(value, bool):
            raise TypeError("Argument 'value' must be double, not bool")
        if setting == cv2.CAP_PROP_FOURCC:
            name = value.to_bytes(4, "little").decode()
            self.format = name if name in self.modes else self.format
        elif self._takes(setting, value):
            self.controls[setting] = value
        return True

    def _takes(self, setting, value):
        if setting == cv2.CAP_PROP_AUTO_EXPOSURE:
            return value in (MANUAL, AUTOMATIC)
        return setting == cv2.CAP_PROP_EXPOSURE and self.controls[cv2.CAP_PROP_AUTO_EXPOSURE] == MANUAL

    def get(self, setting):
        mode = cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT, cv2.CAP_PROP_FPS
        values = dict(zip(mode, self.modes[self.format], strict=True)) | (self.controls if self.has_exposure else {})
        values |= {cv2.CAP_PROP_FOURCC: cv2.VideoWriter.fourcc(*self.format), cv2.CAP_PROP_POS_MSEC: self._stamp_ms}
        return float(values.get(setting, -1))

    def grab(self):
        try:
            self.shade = self.frames.get(timeout=0.01)
        except queue.Empty:
            if not self.free_running:
                return self.repeating
        self._stamp_ms = time.monotonic() * 1000 + self.stamp_offset_ms
        return self.format not in self.silent_in

    def retrieve(self):
        width, height, _ = self.modes[self.format]
        picture = np.full((height, width, {"YUYV": 2, "MJPG": 3, "GREY": 1}[self.format]), self.shade, np.uint8)
        picture[:, width // 2 :] += 1
        return True, picture
