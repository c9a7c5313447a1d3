"""One request and its reply on a serial port. The names are those that the makers' SDKs expect of a port: their own
classes spin while they wait, time out by the wall clock, and don't lock the port."""

import time
from collections.abc import Iterable

from avheadd.servo.port import Port

REPLY_WITHIN_S = 0.05  # an FTDI adapter may hold a reply for 16 ms


class Wire:
    is_using = False

    def __init__(self, port: Port) -> None:
        self._port = port
        self._unread = b""
        self._deadline = 0.0
        self._expired = False
        self.request = b""

    def clearPort(self) -> bytes:
        """Returns what was left over."""
        left_over, self._unread = self._unread + self._port.read(), b""
        return left_over

    def writePort(self, packet: Iterable[int]) -> int:
        self.request = bytes(packet)
        self._port.write(self.request)
        self._deadline, self._expired = time.monotonic() + REPLY_WITHIN_S, False
        return len(self.request)

    def readPort(self, count: int) -> bytes:
        """`count` bytes, or fewer once the reply is overdue."""
        while len(self._unread) < count and not self._expired:
            wait_s = self._deadline - time.monotonic()
            self._unread += self._port.read(wait_s)
            self._expired = wait_s <= 0
        data = self._unread[: max(count, 0)]
        self._unread = self._unread[len(data) :]
        return data

    def setPacketTimeout(self, length: int) -> None:
        """Writing has already set it."""

    def isPacketTimeout(self) -> bool:
        return self._expired and not self._unread
