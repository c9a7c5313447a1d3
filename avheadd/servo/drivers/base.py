"""What a servo driver is. Its angles are the servos' own: degrees of the shaft, from the middle of its range."""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

from avheadd.config.servo import Axis, Servo
from avheadd.servo.port import Port
from avheadd.stage import Reporting
from avheadd.units import SECOND

PARKING_SPEED_DEG_S = 60.0
OVERDUE = SECOND * 4 // 10  # without a reading for this long, a driver connects again
GIVE_UP = 4 * SECOND  # opening the port resets an Arduino, whose bootloader is then deaf for up to two seconds

PWM_MIDDLE_US = 1500.0
PWM_US_PER_DEG = 2000 / 180

Angles = tuple[float, float]  # pan, tilt


class Limits(NamedTuple):
    """One axis's settings, at the shaft."""

    low: float
    high: float
    rest: float
    speed: float
    parking_speed: float
    acceleration: float

    @classmethod
    def of(cls, axis: Axis) -> "Limits":
        low, high = sorted(map(axis.to_shaft, axis.limits_deg))
        rates = axis.top_speed_deg_s, min(axis.top_speed_deg_s, PARKING_SPEED_DEG_S), axis.acceleration_deg_s2
        return cls(low, high, axis.to_shaft(axis.rest_deg), *(rate * axis.scale for rate in rates))


class Reading(NamedTuple):
    t: int
    angles: Angles


class Driver(Reporting, ABC):
    """Has the controller keep to `limits`. Any method raises DeviceError once the controller is lost."""

    measures: ClassVar[bool]  # whether a reading is of the shafts, or only of the pulses that they follow
    streams: ClassVar[bool]  # whether readings come unasked
    stuck_advice: ClassVar[str] = "Check its power."  # for an axis whose readings don't follow its commands

    def __init__(self, settings: Servo, port: Port, last_known: Angles | None) -> None:
        self.settings, self.port = settings, port
        self.limits = Limits.of(settings.pan), Limits.of(settings.tilt)
        self.rest = self.limits[0].rest, self.limits[1].rest
        self.last_known = last_known or self.rest
        self.ready = False  # set by `poll`; `move` and `park` are called only while it holds

    @abstractmethod
    def poll(self, now: int) -> list[Reading]:
        """Connects, keeps the link alive and returns any new readings. On becoming ready the head stays where it is."""

    @abstractmethod
    def move(self, target: Angles, now: int) -> None:
        """Sends a target, which is within the limits, at once."""

    @abstractmethod
    def park(self, now: int) -> None:
        """Starts a slow move to rest, which the controller finishes alone."""

    def release(self) -> None:
        """Lets the parked servos go limp, unless the controller does that by itself."""
