"""The USB serial ports, by names that last."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

from serial.tools.list_ports import comports

LINKS = Path("/dev/serial")


class SerialDevice(NamedTuple):
    path: str
    description: str


def link_to(device: Path, folder: Path) -> str:
    """udev's name for the device in that folder, if it has one."""
    return str(next((link for link in sorted(folder.glob("*")) if link.resolve() == device.resolve()), device))


def list_ports() -> list[SerialDevice]:
    """A board with a serial number of its own is named by that. Any other is named by the socket that it is in."""
    ports = sorted(port for port in comports() if port.vid is not None)
    sockets = {(port.serial_number, (port.location or "").partition(":")[0]) for port in ports}
    boards = Counter(serial_number for serial_number, _ in sockets)  # one board may have several ports
    devices = []
    for port in ports:
        folder = "by-id" if port.serial_number and boards[port.serial_number] == 1 else "by-path"
        devices.append(SerialDevice(link_to(Path(port.device), LINKS / folder), port.description))
    return devices


def lasting_port(path: str) -> str:
    """A link that the user chose is kept."""
    if Path(path).is_symlink():
        return path
    return next((port.path for port in list_ports() if Path(port.path).resolve() == Path(path).resolve()), path)
