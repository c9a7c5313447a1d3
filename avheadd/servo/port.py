"""The serial port. Nothing here blocks for long, and every failure is a DeviceError."""

import errno
import os
import select
import termios
import time
from contextlib import suppress
from typing import Protocol

import serial

from avheadd.errors import DeviceError

READ_SIZE = 4096
DRAIN_S = 0.1
CONTROL_FLAGS = 2  # their place in the list that termios gives


class Port(Protocol):
    name: str

    def read(self, wait_s: float = 0) -> bytes:
        """What has arrived, waiting up to that long if nothing has."""

    def write(self, data: bytes) -> None:
        """What the port has no room for is lost: an old command is worse than none."""


def _why_closed(path: str, code: int | None) -> str:
    if code in (errno.ENOENT, errno.ENODEV, errno.ENXIO):
        return f"There is no serial port {path}. Plug the servo controller in, or correct servo.port (`avheadd init`)."
    if code in (errno.EACCES, errno.EPERM):
        return f"No permission to open {path}. Run `sudo usermod -aG dialout $USER`, then log in again."
    if code in (errno.EAGAIN, errno.EBUSY):
        return f"{path} is in use. Stop the other avheadd, or the serial monitor, that has it open."
    return f"{path} doesn't work as a serial port. Check servo.port, and plug the controller in again."


class SerialPort:
    def __init__(self, path: str, baud: int) -> None:
        self.name = path
        try:
            self._serial = serial.Serial(path, baud, timeout=0, exclusive=True)
            self.descriptor = self._serial.fileno()
            # DTR then stays up after closing, so the next opening doesn't reset an Arduino.
            settings = termios.tcgetattr(self.descriptor)
            settings[CONTROL_FLAGS] &= ~termios.HUPCL
            termios.tcsetattr(self.descriptor, termios.TCSANOW, settings)
        except (OSError, ValueError, termios.error) as error:
            raise DeviceError(_why_closed(path, getattr(error, "errno", None))) from None
        with suppress(ValueError):  # FTDI adapters otherwise hold replies for 16 ms; other ports have no such mode
            self._serial.set_low_latency_mode(True)

    def read(self, wait_s: float = 0) -> bytes:
        try:
            if wait_s > 0:
                select.select([self.descriptor], [], [], wait_s)
            return self._serial.read(READ_SIZE)
        except OSError:
            raise self._lost() from None

    def write(self, data: bytes) -> None:
        try:
            os.write(self.descriptor, data)  # pyserial's own write spins on a full port
        except BlockingIOError:
            pass
        except OSError:
            raise self._lost() from None

    def close(self) -> None:
        with suppress(OSError, termios.error):
            if self._serial.out_waiting:
                time.sleep(DRAIN_S)
                self._serial.reset_output_buffer()  # or closing would wait half a minute for a stuck port
        self._serial.close()

    def _lost(self) -> DeviceError:
        return DeviceError(
            f"Lost {self.name}: it was unplugged, lost power, or another program is reading it. "
            "If this happens when the head moves, give the servos a power supply of their own."
        )
