"""The real cameras: two devices, or one with both eyes side by side."""

import threading
import time
from typing import Any

from avheadd.config.video import Video
from avheadd.errors import DeviceError
from avheadd.messages.health import Mode
from avheadd.messages.seeing import Frames, Image
from avheadd.stage import TICK, Sensor
from avheadd.units import SECOND
from avheadd.video.camera import Camera, Capture
from avheadd.video.devices import Device, configured_devices, room_for_raw
from avheadd.video.stream import Stream

FIRST_FRAME_S = 5.0
STALL = SECOND
_STALL_PERIODS = 5
_NEARER_PAIR = 0.6  # of a period; a little over half, so that cameras half a period apart don't dither
_RAW_FIRST, _MJPEG_FIRST = ("yuyv", "mjpeg", "grey"), ("mjpeg", "yuyv", "grey")


class Cameras(Sensor):
    def __init__(self, video: Video) -> None:
        self._video = video
        self._changed = threading.Condition()
        self._streams: list[Stream] = []
        devices = configured_devices(video)
        try:
            self._open(devices)
        except DeviceError:
            self.close()
            raise

    def _open(self, devices: list[Device]) -> None:
        video = self._video
        if video.format != "auto":
            silent = self._start(devices, (video.format,))
        else:
            silent = self._start(devices, _RAW_FIRST if room_for_raw(devices, video.fps) else _MJPEG_FIRST)
            if silent and any(stream.camera.format != "mjpeg" for stream in self._streams):
                self.close()  # something else may be using the bus
                silent = self._start(devices, _MJPEG_FIRST)
        if silent:
            raise DeviceError(
                f"{silent} opens but sends no frames. Most likely its USB bus lacks the bandwidth: move it to a port "
                "on another USB controller, or lower video.width, video.height or video.fps. If it fails alone too, "
                "another program is using it, or it isn't a USB camera"
            )

    def _start(self, devices: list[Device], formats: tuple[str, ...]) -> Device | None:
        """Starts one after the other, and returns the first that stays silent."""
        for device in devices:
            self._streams.append(Stream(Camera(device, formats, self._video.fps), self._video.exposure, self._changed))
            with self._changed:
                if not self._changed.wait_for(lambda: self._streams[-1].count, FIRST_FRAME_S):
                    return device
        return None

    def read(self, mode: Mode) -> Frames | None:
        for stream in self._streams:
            stream.exposure_s = self._video.calibration_exposure if mode.calibrating else self._video.exposure
        with self._changed:
            if not self._changed.wait_for(self._paired, TICK / SECOND):
                self._check_alive()
                return None
            captures = [stream.newest for stream in self._streams if stream.newest]
            for stream in self._streams:
                stream.newest = None
        left, right = _eyes(captures)[:: -1 if self._video.swap else 1]
        return Frames(t=min(left.t, right.t), arrived=max(each.arrived for each in captures), left=left, right=right)

    def _paired(self) -> bool:
        """Whether each camera has a new frame, and waiting for the earlier one's next would be no better."""
        times = [stream.newest.arrived for stream in self._streams if stream.newest]
        if len(times) < len(self._streams):
            return False
        return max(times) - min(times) <= _NEARER_PAIR * max(stream.period for stream in self._streams)

    def _check_alive(self) -> None:
        for stream in self._streams:
            if time.monotonic_ns() - stream.heard > max(STALL, _STALL_PERIODS * stream.period):
                device = stream.camera.device
                state = "has stalled" if device.path.exists() else "was unplugged"
                raise DeviceError(f"{device} {state}, and sends no new frames. Check its cable and its power")

    def faults(self) -> list[str]:
        return [
            f"{stream.camera.device} doesn't take the exposure that was asked for. Leave video.exposure out, and "
            "dim the room to calibrate"
            for stream in self._streams
            if not stream.obeys
        ]

    def details(self) -> dict[str, Any]:
        return {
            stream.camera.device.setting: {
                "device": str(stream.camera.device.path),
                "format": stream.camera.format,
                "fps": round(SECOND / stream.period, 1),
                "exposure_s": stream.camera.exposure_s,
            }
            for stream in self._streams
        }

    def close(self) -> None:
        for stream in self._streams:
            stream.stop()
        while self._streams:
            self._streams.pop().join()


def _eyes(captures: list[Capture]) -> list[Image]:
    if len(captures) == 2:
        return [Image.of(capture.t, capture.pixels) for capture in captures]
    t, _, pixels = captures[0]
    middle = pixels.shape[1] // 2
    return [Image.of(t, pixels[:, :middle]), Image.of(t, pixels[:, middle:])]
