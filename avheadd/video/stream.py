"""A thread that drains one camera, so that the frame on offer is always the newest."""

import threading
import time

from avheadd.units import SECOND
from avheadd.video.camera import GRAB_TIMEOUT_S, Camera, Capture

_RETRY_S = 0.01  # an unplugged camera fails at once, and mustn't spin
_SMOOTHING = 0.1


class Stream:
    """Owns the camera from now on, since OpenCV's capture serves one thread. Notifies `changed` of each frame."""

    def __init__(self, camera: Camera, exposure_s: float | None, changed: threading.Condition) -> None:
        self.camera = camera
        self.exposure_s = exposure_s  # wanted; may be changed at any time
        self.obeys = True  # whether the camera took it
        self.newest: Capture | None = None  # until it is taken
        self.count = 0
        self.heard = time.monotonic_ns()
        self.period = SECOND / camera.fps  # as measured
        self._changed = changed
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name=camera.device.setting, daemon=True)
        self._thread.start()

    def _run(self) -> None:
        try:
            while not self._stopping.is_set():
                self._drain(self.exposure_s)
        finally:
            self.camera.expose(None)  # a camera keeps its exposure, and would be dark in the next program
            self.camera.close()

    def _drain(self, exposure_s: float | None) -> None:
        self.obeys = self.camera.expose(exposure_s)
        while self.exposure_s == exposure_s and not self._stopping.is_set():
            if capture := self.camera.grab():
                self._offer(capture)
            else:
                self._stopping.wait(_RETRY_S)

    def _offer(self, capture: Capture) -> None:
        with self._changed:
            if self.count:
                self.period += _SMOOTHING * (capture.arrived - self.heard - self.period)
            self.newest, self.heard = capture, capture.arrived
            self.count += 1
            self._changed.notify()

    def stop(self) -> None:
        self._stopping.set()

    def join(self) -> None:
        """Gives up on a driver that hangs."""
        self._thread.join(GRAB_TIMEOUT_S + 0.1)
