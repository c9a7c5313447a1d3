"""What serial bus servos share: a table of registers in each, and a measured position of 4096 counts a turn."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import ClassVar, NamedTuple

from avheadd.config.servo import Axis, Servo
from avheadd.errors import DeviceError
from avheadd.servo.drivers.base import Angles, Limits
from avheadd.servo.drivers.polled import NoReply, PolledDriver
from avheadd.servo.port import Port
from avheadd.units import SECOND

COUNTS = 4096
MIDDLE = COUNTS // 2
COUNTS_PER_DEG = COUNTS / 360

TORQUE_CHECK_EVERY = SECOND // 4
STRAY_DEG = 10.0  # how far outside an unknown travel a servo may start
JITTER_DEG = 3.0
FASTEST_DEG_S = 1000.0


class Register(NamedTuple):
    address: int
    size: int


class Status(NamedTuple):
    """A reply with a sound checksum."""

    id: int
    alarms: list[str]
    data: bytes | None  # None if the request was refused


class Joint(NamedTuple):
    name: str
    id: int
    axis: Axis
    limits: Limits

    def __str__(self) -> str:
        return f"The {self.name} servo (id {self.id})"


class BusServos(PolledDriver):
    measures = True
    stuck_advice = "Free whatever blocks it, and check its power and the position limits stored in it."

    torque: ClassVar[Register]
    position: ClassVar[Register]
    goal_address: ClassVar[int]  # of what `goal` returns

    def __init__(self, settings: Servo, port: Port, last_known: Angles | None) -> None:
        super().__init__(settings, port, last_known)
        self._joints = list(map(Joint, settings.axes, settings.ids, settings.axes.values(), self.limits))
        self._alarms: dict[Joint, list[str]] = {}
        self._read_at = self._next_torque_check = 0

    @abstractmethod
    def prepare(self, joint: Joint) -> None:
        """Raises DeviceError unless the servo is in plain position mode."""

    @abstractmethod
    def goal(self, count: int, speed: float, acceleration: float) -> bytes:
        """Adjacent registers that start a limited move."""

    @abstractmethod
    def request_read(self, id: int, register: Register) -> None: ...

    @abstractmethod
    def request_write(self, id: int, address: int, data: bytes) -> None: ...

    @abstractmethod
    def write_all(self, address: int, size: int, entries: bytes) -> None:
        """One packet, with no reply. Each entry is an id and its `size` bytes."""

    @abstractmethod
    def replies(self) -> Iterator[Status]:
        """Those that have come since the request, until one is corrupt or the time is up."""

    def get(self, joint: Joint, register: Register) -> int:
        self.request_read(joint.id, register)
        return int.from_bytes(self._reply(joint, register.size), "little")

    def put(self, joint: Joint, address: int, data: bytes) -> None:
        self.request_write(joint.id, address, data)
        self._reply(joint, 0)

    def connect(self) -> Angles:
        for joint in self._joints:
            self.prepare(joint)
        pan, tilt = angles = [self._start(joint) for joint in self._joints]
        for joint, angle in zip(self._joints, angles, strict=True):
            # The goal comes first, or the torque would pull the shaft to an old one.
            self.put(joint, self.goal_address, self._goal(joint, angle, joint.limits.parking_speed))
            self.put(joint, self.torque.address, b"\x01")
        self._check_torque()
        return pan, tilt

    def read(self, now: int) -> Angles:
        pan, tilt = angles = [self._angle(joint) for joint in self._joints]
        possible = JITTER_DEG + FASTEST_DEG_S * (now - self._read_at) / SECOND
        if any(abs(angle - before) > possible for angle, before in zip(angles, self.last_known, strict=True)):
            raise NoReply(f"The positions read on {self.port.name} jump about. Check the servos' cables.")
        self._read_at = now
        if now >= self._next_torque_check:
            self._next_torque_check = now + TORQUE_CHECK_EVERY
            self._check_torque()
        return pan, tilt

    def send(self, target: Angles, speeds: Angles) -> None:
        pan, tilt = map(self._goal, self._joints, target, speeds)
        self.write_all(self.goal_address, len(pan), bytes((self._joints[0].id, *pan, self._joints[1].id, *tilt)))

    def release(self) -> None:
        self.write_all(self.torque.address, 1, bytes((self._joints[0].id, 0, self._joints[1].id, 0)))

    def faults(self) -> list[str]:
        return [
            f"{joint} reports {' and '.join(alarms)}. Check its supply and its load, let it cool, and power it again."
            for joint, alarms in self._alarms.items()
            if alarms
        ]

    def _goal(self, joint: Joint, angle: float, speed: float) -> bytes:
        return self.goal(round(MIDDLE + angle * COUNTS_PER_DEG), speed, joint.limits.acceleration)

    def _reply(self, joint: Joint, size: int) -> bytes:
        for status in self.replies():
            if status.id == joint.id and status.data is None:
                raise NoReply(f"{joint} refuses its commands. Check its model, and the position limits stored in it.")
            if status.id == joint.id and status.data is not None and len(status.data) == size:
                self._alarms[joint] = status.alarms
                return status.data
        raise NoReply(
            f"{joint} doesn't answer on {self.port.name} at {self.settings.line_baud} baud. "
            f"Check its power and its cable, servo.{joint.name}.id and servo.baud."
        )

    def _angle(self, joint: Joint) -> float:
        count = self.get(joint, self.position)
        if count >= COUNTS:  # any goal would then be up to a whole turn away. A negative count is a large one here
            self.ready = False
            raise NoReply(
                f"{joint} reports a position beyond one turn. Switch off its multi-turn mode with its maker's tool, "
                "turn the head straight by hand, and power it again."
            )
        return (count - MIDDLE) / COUNTS_PER_DEG

    def _start(self, joint: Joint) -> float:
        """This becomes a goal, so one checksum isn't proof enough."""
        first, angle = self._angle(joint), self._angle(joint)
        if abs(angle - first) > JITTER_DEG:
            raise NoReply(f"{joint} doesn't keep still, or its replies are garbled. Check its cable.")
        if not joint.axis.travel_deg and not joint.limits.low - STRAY_DEG <= angle <= joint.limits.high + STRAY_DEG:
            raise DeviceError(
                f"{joint} stands {abs(joint.axis.to_head(angle)):.0f} degrees from its centre, and its travel is "
                "unknown, so it isn't moved. Run `avheadd doctor` to find both."
            )
        return angle

    def _check_torque(self) -> None:
        for joint in self._joints:
            if not self.get(joint, self.torque):
                self.ready = False
                raise NoReply(" ".join(self.faults()) or f"{joint} keeps losing its torque. Check its power.")
