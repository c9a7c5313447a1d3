"""What the controllers share that speak only when asked, and that limit speed and acceleration by themselves."""

import math
from abc import abstractmethod
from typing import Any

from avheadd.config.servo import Servo
from avheadd.errors import DeviceError
from avheadd.servo.drivers.base import GIVE_UP, OVERDUE, Angles, Driver, Reading
from avheadd.servo.drivers.wire import Wire
from avheadd.servo.port import Port


class NoReply(Exception):
    """A reply was missing or can't be believed. The text is for the user, in case that goes on."""


def rate_setting(rate: float, unit: float, most: int) -> int:
    """A speed or an acceleration in a controller's units. All of them take 0 for no limit, so it is never that."""
    return min(max(math.floor(rate / unit), 1), most)


class PolledDriver(Driver):
    streams = False

    def __init__(self, settings: Servo, port: Port, last_known: Angles | None) -> None:
        super().__init__(settings, port, last_known)
        self.wire = Wire(port)
        self._heard_at: int | None = None
        self._bad_replies = 0

    @abstractmethod
    def connect(self) -> Angles:
        """Has the servos hold still where they are, and returns where that is."""

    @abstractmethod
    def read(self, now: int) -> Angles:
        """Clears `ready` if the controller turns out to have been reset."""

    @abstractmethod
    def send(self, target: Angles, speeds: Angles) -> None:
        """Sends the limits too, every time: a controller that has just lost power has forgotten them."""

    def poll(self, now: int) -> list[Reading]:
        if self._heard_at is None:
            self._heard_at = now
        try:
            if self.ready:
                self.last_known = self.read(now)
            else:
                self.last_known, self.ready = self.connect(), True
        except NoReply as error:
            self._bad_replies += 1
            if now - self._heard_at > GIVE_UP and not self.ready:
                raise DeviceError(str(error)) from None
            if now - self._heard_at > OVERDUE:
                self.ready = False
            return []
        self._heard_at = now
        return [Reading(now, self.last_known)]

    def move(self, target: Angles, now: int) -> None:
        self.send(target, (self.limits[0].speed, self.limits[1].speed))

    def park(self, now: int) -> None:
        self.send(self.rest, self.parking_speeds)

    @property
    def parking_speeds(self) -> Angles:
        return self.limits[0].parking_speed, self.limits[1].parking_speed

    def details(self) -> dict[str, Any]:
        return {"bad_replies": self._bad_replies}
