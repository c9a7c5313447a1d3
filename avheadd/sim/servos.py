"""A simulated neck: the real firmware's core, and two hobby servos that follow its pulses."""

from typing import Annotated

from avheadd.config.section import Section, about
from avheadd.kernels.firmware import Firmware
from avheadd.servo.drivers.avhead import PERIOD, PULSE_END, to_angle
from avheadd.units import MILLISECOND, SECOND

STEP = MILLISECOND // 2
DAMPING = 0.85  # not the model that the daemon assumes, as a real servo isn't
TOP_SPEED_DEG_S = 450.0
SETTLED = 1e-4


class Mechanics(Section, frozen=True, kw_only=True):
    """How one joint really responds, whatever the config believes."""

    gain: Annotated[float, about("Degrees turned for each nominal degree of pulse.", ge=0.2, le=5)] = 1.0
    reversed: Annotated[bool, about("A longer pulse turns right, or down.")] = False
    offset_deg: Annotated[float, about("Where the head points at 1500 microseconds.", "deg", ge=-90, le=90)] = 0.0
    lag: Annotated[float, about("How long the servo trails its pulses.", "s", ge=0.005, le=0.5)] = 0.04


NOMINAL = Mechanics()


class _Joint:
    def __init__(self, mechanics: Mechanics) -> None:
        self._mechanics = mechanics
        self.angle = self._goal = mechanics.offset_deg
        self.speed = 0.0

    def pulse(self, ticks: int) -> None:
        if ticks:
            gain = -self._mechanics.gain if self._mechanics.reversed else self._mechanics.gain
            self._goal = self._mechanics.offset_deg + gain * to_angle(ticks)

    def advance(self, duration: int) -> None:
        if abs(self._goal - self.angle) + abs(self.speed) < SETTLED:
            self.angle, self.speed = self._goal, 0.0
            return
        rate = 2 * DAMPING / self._mechanics.lag
        for start in range(0, duration, STEP):
            seconds = min(STEP, duration - start) / SECOND
            self.speed += rate * (rate * (self._goal - self.angle) - 2 * DAMPING * self.speed) * seconds
            self.speed = min(max(self.speed, -TOP_SPEED_DEG_S), TOP_SPEED_DEG_S)
            self.angle += self.speed * seconds


class SimulatedNeck:
    def __init__(self, pan: Mechanics = NOMINAL, tilt: Mechanics = NOMINAL, now: int = 0) -> None:
        self._firmware = Firmware()
        self._joints = _Joint(pan), _Joint(tilt)
        self._now = now
        self._output = b""
        self._pulse_ends: int | None = None
        self.next_frame = now + PERIOD  # when the firmware next computes its pulses, and may report

    @property
    def angles_deg(self) -> tuple[float, float]:
        return self._joints[0].angle, self._joints[1].angle

    @property
    def speeds_deg_s(self) -> tuple[float, float]:
        return self._joints[0].speed, self._joints[1].speed

    def receive(self, data: bytes) -> None:
        self._output += self._firmware.receive(data)

    def transmit(self) -> bytes:
        """What the firmware has sent since the last call."""
        output, self._output = self._output, b""
        return output

    def reset(self, power_cut: bool = False) -> None:
        self._firmware.reset(power_cut)

    def advance(self, now: int) -> None:
        while (event := self._pulse_ends or self.next_frame) <= now:
            self._turn_until(event)
            if self._pulse_ends:
                self._pulse_ends = None
                for joint, ticks in zip(self._joints, self._firmware.pulses, strict=True):
                    joint.pulse(ticks)
            else:
                self._output += self._firmware.period()
                self._pulse_ends, self.next_frame = event + PULSE_END, event + PERIOD
        self._turn_until(now)

    def _turn_until(self, t: int) -> None:
        if t > self._now:
            for joint in self._joints:
                joint.advance(t - self._now)
            self._now = t


class MemoryPort:
    """Joins a driver to the neck with no delay, for a simulation in lockstep."""

    name = "the simulated port"

    def __init__(self, neck: SimulatedNeck) -> None:
        self._neck = neck

    def read(self, wait_s: float = 0) -> bytes:
        return self._neck.transmit()

    def write(self, data: bytes) -> None:
        self._neck.receive(data)
