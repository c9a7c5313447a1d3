"""Dynamixel X-series servos, in protocol 2.0, through ROBOTIS's SDK."""

from collections.abc import Iterator
from struct import Struct

from dynamixel_sdk import COMM_SUCCESS, PacketHandler
from dynamixel_sdk.protocol2_packet_handler import ERRBIT_ALERT, PKT_ERROR, PKT_ID, PKT_LENGTH_L

from avheadd.errors import DeviceError
from avheadd.servo.drivers.bus import BusServos, Joint, Register, Status
from avheadd.servo.drivers.polled import rate_setting

DRIVE_MODE, OPERATING_MODE, BUS_WATCHDOG = Register(10, 1), Register(11, 1), Register(98, 1)
TIME_BASED_PROFILE = 0x04  # a bit of the drive mode, under which the limits would be read as milliseconds
POSITION_CONTROL = 3

SPEED_UNIT_DEG_S = 0.229 * 360 / 60
ACCELERATION_UNIT_DEG_S2 = 214.577 * 360 / 60**2
MAX_RATE = 32767
REPLY_OVERHEAD = 4  # of a reply's stated length: instruction, error and CRC

_GOAL = Struct("<III")  # profile acceleration, profile velocity, goal position
_sdk = PacketHandler(2.0)


class Dynamixel(BusServos):
    torque = Register(64, 1)
    position = Register(132, 4)
    goal_address = 108

    def prepare(self, joint: Joint) -> None:
        if self.get(joint, OPERATING_MODE) != POSITION_CONTROL or self.get(joint, DRIVE_MODE) & TIME_BASED_PROFILE:
            raise DeviceError(
                f"{joint} is in the wrong mode. In Dynamixel Wizard, set its Operating Mode to Position Control, and "
                "its Drive Mode to a velocity-based profile."
            )
        self.put(joint, BUS_WATCHDOG.address, b"\x00")  # one that another program let trip refuses every goal

    def goal(self, count: int, speed: float, acceleration: float) -> bytes:
        return _GOAL.pack(
            rate_setting(acceleration, ACCELERATION_UNIT_DEG_S2, MAX_RATE),
            rate_setting(speed, SPEED_UNIT_DEG_S, MAX_RATE),
            count,
        )

    def request_read(self, id: int, register: Register) -> None:
        _sdk.readTx(self.wire, id, *register)

    def request_write(self, id: int, address: int, data: bytes) -> None:
        _sdk.writeTxOnly(self.wire, id, address, len(data), data)

    def write_all(self, address: int, size: int, entries: bytes) -> None:
        _sdk.syncWriteTxOnly(self.wire, address, size, entries, len(entries))

    def replies(self) -> Iterator[Status]:
        while True:
            packet, result = _sdk.rxPacket(self.wire, False)
            if result != COMM_SUCCESS:
                return
            error, start = packet[PKT_ERROR], PKT_ERROR + 1
            data = bytes(packet[start : start + packet[PKT_LENGTH_L] - REPLY_OVERHEAD])
            alarms = ["a hardware error"] if error & ERRBIT_ALERT else []
            yield Status(packet[PKT_ID], alarms, None if error & ~ERRBIT_ALERT else data)
