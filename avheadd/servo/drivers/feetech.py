"""Feetech STS servos, through Feetech's SDK."""

from collections.abc import Iterator
from struct import Struct

from scservo_sdk import COMM_SUCCESS, PKT_ERROR, PKT_ID, PKT_PARAMETER0, sms_sts

from avheadd.config.servo import Servo
from avheadd.errors import DeviceError
from avheadd.servo.drivers.base import Angles
from avheadd.servo.drivers.bus import COUNTS_PER_DEG, BusServos, Joint, Register, Status
from avheadd.servo.drivers.polled import rate_setting
from avheadd.servo.port import Port

MODE = Register(33, 1)
POSITION_CONTROL = 0
ALARMS = {0x01: "a wrong voltage", 0x02: "a failed sensor", 0x04: "overheating", 0x08: "overcurrent", 0x20: "overload"}

SPEED_UNIT_DEG_S = 1 / COUNTS_PER_DEG
ACCELERATION_UNIT_DEG_S2 = 100 / COUNTS_PER_DEG
MAX_SPEED, MAX_ACCELERATION = 32767, 254

_GOAL = Struct("<BH2xH")  # acceleration, goal position, a time that isn't used, speed


class Feetech(BusServos):
    torque = Register(40, 1)
    position = Register(56, 2)
    goal_address = 41

    def __init__(self, settings: Servo, port: Port, last_known: Angles | None) -> None:
        super().__init__(settings, port, last_known)
        self._sdk = sms_sts(self.wire)

    def prepare(self, joint: Joint) -> None:
        if self.get(joint, MODE) != POSITION_CONTROL:
            raise DeviceError(f"{joint} is in the wrong mode. With Feetech's tool, set its work mode to 0, position.")

    def goal(self, count: int, speed: float, acceleration: float) -> bytes:
        return _GOAL.pack(
            rate_setting(acceleration, ACCELERATION_UNIT_DEG_S2, MAX_ACCELERATION),
            count,
            rate_setting(speed, SPEED_UNIT_DEG_S, MAX_SPEED),
        )

    def request_read(self, id: int, register: Register) -> None:
        self._sdk.readTx(id, *register)

    def request_write(self, id: int, address: int, data: bytes) -> None:
        self._sdk.writeTxOnly(id, address, len(data), data)

    def write_all(self, address: int, size: int, entries: bytes) -> None:
        self._sdk.syncWriteTxOnly(address, size, entries, len(entries))

    def replies(self) -> Iterator[Status]:
        while True:
            packet, result = self._sdk.rxPacket()
            if result != COMM_SUCCESS:
                return
            if bytes(packet) != self.wire.request:  # some adapters echo a request, and it would pass for a reply
                alarms = [alarm for bit, alarm in ALARMS.items() if packet[PKT_ERROR] & bit]
                yield Status(packet[PKT_ID], alarms, bytes(packet[PKT_PARAMETER0:-1]))
