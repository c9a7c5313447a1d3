"""Other makers' controllers, from their protocols' descriptions and without their SDKs. Each takes the host's bytes
in `feed`, returns its replies, and moves in `advance`. Angles are the shafts', from their middle."""

import os
import select
import threading
import time
import tty
from contextlib import contextmanager


def _towards(position, goal, step):
    """A step of 0 is no limit."""
    return goal if not step else position + max(-step, min(step, goal - position))


class BusServo:
    def __init__(self, angle):
        self.count = 2048 + angle * 4096 / 360
        self.memory = bytearray(256)
        self.blocked = False
        self.error = 0
        self.reported = None  # in place of its position

    def get(self, address, size):
        return int.from_bytes(self.memory[address : address + size], "little")


class Bus:
    def __init__(self, angles=(0, 0), ids=(1, 2)):
        self.servos = dict(zip(ids, map(BusServo, angles), strict=True))
        self.requests = []
        self._pending = b""
        self.lose_power()

    @property
    def angles(self):
        return tuple((servo.count - 2048) * 360 / 4096 for servo in self.servos.values())

    @property
    def holding(self):
        return any(servo.memory[self.TORQUE] for servo in self.servos.values())

    def lose_power(self):
        for servo in self.servos.values():
            servo.memory[:] = bytes(256)  # the goal is now half a turn away, with no limit on speed
            servo.memory[self.MODE] = self.POSITION_MODE

    def advance(self, seconds):
        for servo in self.servos.values():
            if servo.memory[self.TORQUE] and not servo.blocked:
                step = servo.get(*self.SPEED) * self.COUNTS_PER_S * seconds
                servo.count = _towards(servo.count, servo.get(*self.GOAL), step)

    def feed(self, data):
        self._pending += data
        replies = []
        while packet := self._take():
            self.requests.append(packet)
            replies.append(self._obey(*self._parse(packet)))
        return b"".join(replies)

    def _obey(self, id, instruction, parameters):
        address, rest = int.from_bytes(parameters[: self.WORD], "little"), parameters[self.WORD :]
        size = int.from_bytes(rest[: self.WORD], "little")
        if instruction == 0x83:
            for at in range(self.WORD, len(rest), size + 1):
                if rest[at] in self.servos:
                    self._write(self.servos[rest[at]], address, rest[at + 1 : at + 1 + size])
        if not (servo := self.servos.get(id)):
            return b""
        if instruction == 0x03:
            self._write(servo, address, rest)
            return self.status(id, servo.error, b"")
        assert instruction == 0x02
        if address == self.POSITION:
            count = round(servo.count) if servo.reported is None else servo.reported
            return self.status(id, servo.error, count.to_bytes(size, "little"))
        return self.status(id, servo.error, servo.memory[address : address + size])

    def _write(self, servo, address, data):
        servo.memory[address : address + len(data)] = data

    def _take(self):
        if len(self._pending) < self.HEADER:
            return None
        length = self.HEADER + int.from_bytes(self._pending[self.HEADER - self.WORD : self.HEADER], "little")
        if len(self._pending) < length:
            return None
        packet, self._pending = self._pending[:length], self._pending[length:]
        return packet


class Feetech(Bus):
    HEADER, WORD, MODE, POSITION_MODE, TORQUE, POSITION = 4, 1, 33, 0, 40, 56
    GOAL, SPEED, COUNTS_PER_S = (42, 2), (46, 2), 1

    @staticmethod
    def _packet(id, body):
        content = bytes([id, len(body) + 1, *body])
        return b"\xff\xff" + content + bytes([~sum(content) & 0xFF])

    def status(self, id, error, data):
        return self._packet(id, [error, *data])

    def _parse(self, packet):
        assert packet == self._packet(packet[2], packet[4:-1])
        return packet[2], packet[4], packet[5:-1]

    def _write(self, servo, address, data):
        super()._write(servo, address, data)
        if address <= self.GOAL[0] < address + len(data):
            servo.memory[self.TORQUE] = 1  # a goal switches the torque on


class Dynamixel(Bus):
    HEADER, WORD, MODE, POSITION_MODE, TORQUE, POSITION = 7, 2, 11, 3, 64, 132
    GOAL, SPEED, COUNTS_PER_S = (116, 4), (112, 4), 0.229 * 4096 / 60

    @staticmethod
    def _packet(id, body):
        body = bytes(body).replace(b"\xff\xff\xfd", b"\xff\xff\xfd\xfd")
        content, crc = bytes([0xFF, 0xFF, 0xFD, 0, id, len(body) + 2, 0]) + body, 0
        for byte in content:
            crc ^= byte << 8
            for _ in range(8):
                crc = (crc << 1 ^ (0x8005 if crc & 0x8000 else 0)) & 0xFFFF
        return content + crc.to_bytes(2, "little")

    def status(self, id, error, data):
        return self._packet(id, [0x55, error, *data])

    def _parse(self, packet):
        assert packet == self._packet(packet[4], packet[7:-2])
        return packet[4], packet[7], packet[8:-2]


class Maestro:
    def __init__(self, angles=(0, 0), ids=(0, 1)):
        self._shafts = {id: 6000 + angle * 8000 / 180 for id, angle in zip(ids, angles, strict=True)}
        self.range = (4 * 400, 4 * 2600)
        self.requests = []
        self._pending = b""
        self.lose_power()

    @property
    def angles(self):
        return tuple((pulse - 6000) * 180 / 8000 for pulse in self._shafts.values())

    @property
    def holding(self):
        return any(self._set[0x84].values())

    def lose_power(self):
        self._set = {code: dict.fromkeys(self._shafts, 0) for code in (0x84, 0x87, 0x89)}

    def advance(self, seconds):
        for channel, target in self._set[0x84].items():
            if target:
                self._shafts[channel] = _towards(
                    self._shafts[channel], target, self._set[0x87][channel] * seconds * 100
                )

    def feed(self, data):
        self._pending += data
        replies = b""
        while self._pending and len(self._pending) >= (length := 2 if self._pending[0] == 0x90 else 4):
            command, self._pending = self._pending[:length], self._pending[length:]
            self.requests.append(command)
            replies += self._obey(*command)
        return replies

    def _obey(self, code, channel, low=0, high=0):
        assert max(channel, low, high) < 0x80
        on, value = self._set[0x84][channel], low | high << 7
        if code == 0x90:
            return round(self._shafts[channel] if on else 0).to_bytes(2, "little")
        if code == 0x84 and value:
            value = max(self.range[0], min(self.range[1], value))
            if not on:  # it can't know where the servo is, so it ignores its limits
                self._shafts[channel] = value
        self._set[code][channel] = value
        return b""


EMULATORS = {"dynamixel": Dynamixel, "feetech": Feetech, "maestro": Maestro}


class Line:
    """`spoil(request, reply)` gives the pieces to send, a moment apart."""

    def __init__(self, path):
        self.path = path
        self.spoil = lambda request, reply: [reply]
        self.lock = threading.Lock()


@contextmanager
def on_pty(emulator, real_time=False):
    master, slave = os.openpty()
    tty.setraw(slave)
    line, stop = Line(os.ttyname(slave)), threading.Event()

    def serve():
        before = time.monotonic()
        while not stop.is_set():
            request = os.read(master, 4096) if select.select([master], [], [], 0.01)[0] else b""
            with line.lock:
                if real_time:
                    emulator.advance(-before + (before := time.monotonic()))
                reply = emulator.feed(request)
            for number, piece in enumerate(line.spoil(request, reply) if reply else ()):
                time.sleep(0.001 * bool(number))
                os.write(master, piece)

    thread = threading.Thread(target=serve)
    thread.start()
    try:
        yield line
    finally:
        stop.set()
        thread.join()
        os.close(master)
        os.close(slave)
