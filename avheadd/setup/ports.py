"""The USB serial ports, by names that last."""

import os
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from serial.tools.list_ports import comports

LINKS = Path("/dev/serial")
POLOLU = 0x1FFB


class SerialDevice(NamedTuple):
    path: str
    description: str
    likely_driver: str


def link_to(device: str, folder: Path) -> str | None:
    """udev's name for the device in that folder."""
    return next((str(link) for link in sorted(folder.glob("*")) if os.path.realpath(link) == device), None)


def list_ports() -> list[SerialDevice]:
    """A board with a serial number of its own is named by that. Any other is named by the socket that it is in."""
    ports = sorted(port for port in comports() if port.vid is not None)
    sockets = {
        (port.serial_number, (port.location or "").partition(":")[0]) for port in ports
    }  # one board may have several ports
    boards = Counter(serial_number for serial_number, _ in sockets)
    devices = []
    for port in ports:
        unique = port.serial_number and boards[port.serial_number] == 1
        path = link_to(port.device, LINKS / ("by-id" if unique else "by-path")) or port.device
        devices.append(SerialDevice(path, port.description, "maestro" if port.vid == POLOLU else "avhead"))
    return devices
