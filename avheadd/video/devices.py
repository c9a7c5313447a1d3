"""Which device nodes the config means, and what their USB buses can carry."""

import os
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from avheadd.config.video import Video
from avheadd.errors import DeviceError

SYSFS = Path("/sys/class/video4linux")

# Bytes a second of video for each Mbit/s of the bus. That is 24 MB/s on USB 2, far below its raw rate, because a
# camera reserves more than it sends.
_ROOM_PER_MBIT = 50_000
_RAW_BYTES_A_PIXEL = 2


class Device(NamedTuple):
    setting: str  # "left", "right" or "side_by_side"
    path: Path
    size: tuple[int, int]  # of its frames

    def __str__(self) -> str:
        return f"the {self.setting.replace('_', '-')} camera ({self.path})"


def configured_devices(video: Video) -> list[Device]:
    """Two, or one side by side. Each exists and may be opened."""
    if video.side_by_side is not None:
        devices = [Device("side_by_side", device_path(video.side_by_side), (2 * video.width, video.height))]
    elif video.left is not None and video.right is not None:
        size = video.width, video.height
        devices = [Device("left", device_path(video.left), size), Device("right", device_path(video.right), size)]
    else:
        raise DeviceError("[video] names no camera. Set left and right, or side_by_side; `avheadd init` finds them")
    for device in devices:
        _check_access(device)
    if len(devices) == 2 and devices[0].path.samefile(devices[1].path):
        raise DeviceError(
            f"video.left and video.right are the same device, {devices[0].path.resolve()}. Identical cameras can share "
            "a by-id link, so name each by its link in /dev/v4l/by-path that ends in index0"
        )
    return devices


def device_path(setting: str | int) -> Path:
    return Path(f"/dev/video{setting}" if str(setting).isdecimal() else str(setting))


def _check_access(device: Device) -> None:
    if not device.path.exists():
        raise DeviceError(
            f"{device} is missing. Plug it in, or correct video.{device.setting}; `avheadd init` lists them"
        )
    if not os.access(device.path, os.R_OK | os.W_OK):
        raise DeviceError(
            f"{device} may not be opened by this user. Add the user to the group `video`, and log in again"
        )


def room_for_raw(devices: list[Device], fps: float) -> bool:
    """Whether every USB bus can carry its cameras uncompressed."""
    loads: Counter[tuple[str, float]] = Counter()
    for device in devices:
        usb = (SYSFS / device.path.resolve().name / "device").resolve().parent
        if (usb / "busnum").exists():
            bus = (usb / "busnum").read_text(), float((usb / "speed").read_text())
            loads[bus] += round(device.size[0] * device.size[1] * _RAW_BYTES_A_PIXEL * fps)
    return all(load <= mbit * _ROOM_PER_MBIT for (_, mbit), load in loads.items())
