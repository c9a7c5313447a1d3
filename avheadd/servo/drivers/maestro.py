"""A Pololu Maestro, in its compact protocol. It reports the pulse that it is sending, not the shaft."""

from struct import Struct

from avheadd.config.servo import Servo
from avheadd.errors import DeviceError
from avheadd.servo.drivers.base import PWM_MIDDLE_US, PWM_US_PER_DEG, Angles
from avheadd.servo.drivers.polled import NoReply, PolledDriver, rate_setting
from avheadd.servo.port import Port

SET_TARGET, SET_SPEED, SET_ACCELERATION, GET_POSITION = 0x84, 0x87, 0x89, 0x90
CHANNELS = 24
OFF = 0

# Pulses are in quarters of a microsecond.
MIDDLE = 4 * PWM_MIDDLE_US
QUARTERS_PER_DEG = 4 * PWM_US_PER_DEG
POSSIBLE = range(4 * 400, 4 * 2600 + 1)
SPEED_UNIT_DEG_S = 1 / 0.010 / QUARTERS_PER_DEG
ACCELERATION_UNIT_DEG_S2 = SPEED_UNIT_DEG_S / 0.080
MAX_SPEED, MAX_ACCELERATION = 0x3FFF, 255

_POSITIONS = Struct("<HH")


def _command(code: int, channel: int, value: int) -> bytes:
    return bytes((code, channel, value & 0x7F, value >> 7))


def _to_angle(pulse: int) -> float:
    return (pulse - MIDDLE) / QUARTERS_PER_DEG


class Maestro(PolledDriver):
    measures = False
    stuck_advice = "Widen that channel's Min and Max in the Maestro Control Center, or narrow its travel_deg."

    def __init__(self, settings: Servo, port: Port, last_known: Angles | None) -> None:
        super().__init__(settings, port, last_known)
        if max(settings.ids) >= CHANNELS:
            raise DeviceError(f"No Maestro has a channel {max(settings.ids)}. Correct servo.pan.id and servo.tilt.id.")

    def connect(self) -> Angles:
        """A channel that is off jumps to its first target, so that is where its servo was left."""
        pan, tilt = (
            known if pulse == OFF else _to_angle(pulse)
            for pulse, known in zip(self._pulses(), self.last_known, strict=True)
        )
        self.send((pan, tilt), self.parking_speeds)
        return pan, tilt

    def read(self, now: int) -> Angles:
        pan, tilt = self._pulses()
        if OFF in (pan, tilt):
            self.ready = False
            raise NoReply("The Maestro sends no pulses. In its Control Center, set both channels' mode to Servo.")
        return _to_angle(pan), _to_angle(tilt)

    def send(self, target: Angles, speeds: Angles) -> None:
        commands = []
        for channel, limits, angle, speed in zip(self.settings.ids, self.limits, target, speeds, strict=True):
            acceleration = rate_setting(limits.acceleration, ACCELERATION_UNIT_DEG_S2, MAX_ACCELERATION)
            pulse = min(max(round(MIDDLE + angle * QUARTERS_PER_DEG), POSSIBLE[0]), POSSIBLE[-1])
            commands += [
                _command(SET_SPEED, channel, rate_setting(speed, SPEED_UNIT_DEG_S, MAX_SPEED)),
                _command(SET_ACCELERATION, channel, acceleration),
                _command(SET_TARGET, channel, pulse),
            ]
        self.port.write(b"".join(commands))

    def release(self) -> None:
        self.port.write(b"".join(_command(SET_TARGET, channel, OFF) for channel in self.settings.ids))

    def _pulses(self) -> tuple[int, ...]:
        """Replies have no frame and no checksum, so this asks twice, and believes only two equal answers."""
        pan, tilt = self.settings.ids
        self.wire.clearPort()
        self.wire.writePort((GET_POSITION, pan, GET_POSITION, tilt) * 2)
        first, second = self.wire.readPort(_POSITIONS.size), self.wire.readPort(_POSITIONS.size)
        if first == second and len(first) == _POSITIONS.size and not self.wire.clearPort():
            pulses: tuple[int, ...] = _POSITIONS.unpack(first)
            if all(pulse == OFF or pulse in POSSIBLE for pulse in pulses):
                return pulses
        raise NoReply(
            f"No Maestro answers on {self.port.name}. Use the first of its two ports and, in its Control Center, set "
            f"the serial mode to USB Dual Port, with CRC off and channels {pan} and {tilt} as servos."
        )
