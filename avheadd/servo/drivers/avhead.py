"""Our own firmware."""

import math
from typing import Any

from avheadd.config.servo import Servo
from avheadd.errors import DeviceError
from avheadd.servo import protocol
from avheadd.servo.drivers.base import GIVE_UP, OVERDUE, PWM_MIDDLE_US, PWM_US_PER_DEG, Angles, Driver, Limits, Reading
from avheadd.servo.port import Port
from avheadd.servo.protocol import CONFIGURE, HELLO, IDENTITY, MOVE, PARK, REPORT, encode
from avheadd.units import MILLISECOND, SECOND

PERIOD = protocol.PERIOD_MS * MILLISECOND
HELLO_EVERY = SECOND // 10
KEEPALIVE = protocol.SILENT_PERIODS * PERIOD // 5
RESET_SHOWN_FOR = 60 * SECOND
SLOWEST_CLOCK = 1.005  # an Uno runs on a ceramic resonator
PULSE_END = 3 * MILLISECOND  # from a report to the end of the pulse that it announces

MIDDLE = PWM_MIDDLE_US * protocol.TICKS_PER_US
TICKS_PER_DEG = PWM_US_PER_DEG * protocol.TICKS_PER_US
MAX_SPEED = 0xFFFF


def to_ticks(angle: float) -> int:
    return round(MIDDLE + angle * TICKS_PER_DEG)


def to_angle(ticks: int) -> float:
    return (ticks - MIDDLE) / TICKS_PER_DEG


def _axis_fields(limits: Limits, start: float) -> list[int]:
    pulses = [to_ticks(angle) for angle in (limits.low, limits.high, limits.rest, start)]
    speeds = [min(math.floor(speed * TICKS_PER_DEG), MAX_SPEED) for speed in (limits.speed, limits.parking_speed)]
    return [
        *(min(max(pulse, protocol.MIN_PULSE), protocol.MAX_PULSE) for pulse in pulses),
        *speeds,
        min(math.floor(limits.acceleration * TICKS_PER_DEG), protocol.MAX_ACCELERATION),
    ]


class Avhead(Driver):
    measures = False
    streams = True

    def __init__(self, settings: Servo, port: Port, last_known: Angles | None) -> None:
        super().__init__(settings, port, last_known)
        self._decoder = protocol.Decoder()
        self._configured = False  # reports from before that belong to an earlier host
        self._command = b""  # repeated to keep the link alive
        self._next_send = 0
        self._heard_at: int | None = None
        self._last_report: tuple[int, int] | None = None  # its period, and its time
        self._rejected_by_chip = self._resets = 0
        self._reset_at: int | None = None

    def poll(self, now: int) -> list[Reading]:
        if self._heard_at is None:
            self._heard_at = now
        readings = self._receive(now)
        if readings:
            self._heard_at, self.last_known = now, readings[-1].angles
            if not self.ready:
                self.ready = True
                self.move(self.last_known, now)
        elif now - self._heard_at > GIVE_UP:
            raise DeviceError(
                f"No avhead firmware answers on {self.port.name}. Check servo.port and servo.driver, "
                "or flash the board with `avheadd firmware flash`."
            )
        elif self.ready and now - self._heard_at > OVERDUE:
            self.ready = self._configured = False
            self._next_send = now
        if now >= self._next_send:
            self._send(self._command if self.ready else encode(HELLO, protocol.VERSION), now)
        if self._reset_at is not None and now - self._reset_at > RESET_SHOWN_FOR:
            self._reset_at = None
        return readings

    def move(self, target: Angles, now: int) -> None:
        self._command = encode(MOVE, to_ticks(target[0]), to_ticks(target[1]))
        self._send(self._command, now)

    def park(self, now: int) -> None:
        self._command = encode(PARK)
        self._send(self._command, now)

    def faults(self) -> list[str]:
        if self._reset_at is None:
            return []
        return ["The servo controller reset itself. Give the servos a power supply of their own, with a common ground."]

    def details(self) -> dict[str, Any]:
        return {
            "firmware": protocol.VERSION if self.ready else None,
            "resets": self._resets,
            "bad_frames": self._decoder.rejected + self._rejected_by_chip,
        }

    def _send(self, frame: bytes, now: int) -> None:
        self.port.write(frame)
        self._next_send = now + (KEEPALIVE if self.ready else HELLO_EVERY)

    def _receive(self, now: int) -> list[Reading]:
        reports = []
        for kind, fields in self._decoder.feed(self.port.read()):
            if kind is IDENTITY:
                self._configure(fields[0], bool(fields[1]), now)
            elif kind is REPORT and self._configured:
                reports.append(fields)
        readings = []
        for period, self._rejected_by_chip, pan, tilt in reports:
            sent_by = now - (reports[-1][0] - period) % 256 * PERIOD
            readings.append(Reading(self._date(period, sent_by) + PULSE_END, (to_angle(pan), to_angle(tilt))))
        return readings

    def _configure(self, version: int, was_configured: bool, now: int) -> None:
        if version != protocol.VERSION:
            raise DeviceError(
                f"The firmware on {self.port.name} speaks version {version} of the protocol, and this avheadd speaks "
                f"{protocol.VERSION}. Flash it again with `avheadd firmware flash`."
            )
        if self._last_report and not was_configured:
            self._resets += 1
            self._reset_at = now
        self._configured, self._last_report = True, None
        pan, tilt = map(_axis_fields, self.limits, self.last_known)
        self._send(encode(CONFIGURE, *pan, *tilt, self.settings.release), now)

    def _date(self, period: int, sent_by: int) -> int:
        """USB and the scheduler only ever delay a report, so the chip's own count dates it better than its arrival."""
        t = sent_by
        if self._last_report:
            last_period, last_t = self._last_report
            t = min(t, last_t + round((period - last_period) % 256 * PERIOD * SLOWEST_CLOCK))
        self._last_report = period, t
        return t
