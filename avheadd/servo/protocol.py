"""The host's side of docs/serial-protocol.md. A test holds these numbers to firmware/protocol.h."""

from binascii import crc_hqx
from struct import Struct
from typing import NamedTuple

VERSION = 1
BAUD = 500_000

END, ESC, ESC_END, ESC_ESC = b"\xc0", b"\xdb", b"\xdc", b"\xdd"
CRC_START = 0xFFFF
CRC_SIZE = 2
LONGEST_FRAME = 128

TICKS_PER_US = 2
MIN_PULSE, MAX_PULSE = 800, 5200
MAX_ACCELERATION = 4_000_000

PERIOD_MS = 20
SILENT_PERIODS = 50
IDLE_REPORT_PERIODS = 5


class Kind(NamedTuple):
    code: bytes
    fields: Struct


HELLO = Kind(b"\x01", Struct("<B"))  # version
CONFIGURE = Kind(b"\x02", Struct("<6HI6HI?"))  # low, high, rest, start, speed, parking speed, acceleration; release
MOVE = Kind(b"\x03", Struct("<HH"))  # pan, tilt
PARK = Kind(b"\x04", Struct("<"))
IDENTITY = Kind(b"\x81", Struct("<B?"))  # version, configured since the last reset
REPORT = Kind(b"\x82", Struct("<BBHH"))  # period, frames rejected, pan, tilt

_BY_CODE = {kind.code: kind for kind in (HELLO, CONFIGURE, MOVE, PARK, IDENTITY, REPORT)}

Decoded = tuple[Kind, tuple[int, ...]]


def _crc(message: bytes) -> bytes:
    return crc_hqx(message, CRC_START).to_bytes(CRC_SIZE, "little")


def _escape(data: bytes) -> bytes:
    return data.replace(ESC, ESC + ESC_ESC).replace(END, ESC + ESC_END)


def encode(kind: Kind, *fields: int) -> bytes:
    message = kind.code + kind.fields.pack(*fields)
    return END + _escape(message + _crc(message)) + END


def _decode(frame: bytes) -> Decoded | None:
    data = frame.replace(ESC + ESC_END, END).replace(ESC + ESC_ESC, ESC)
    message, kind = data[:-CRC_SIZE], _BY_CODE.get(data[:1])
    if kind and len(message) == 1 + kind.fields.size and _escape(message + _crc(message)) == frame:
        return kind, kind.fields.unpack(message[1:])
    return None


class Decoder:
    """Finds the messages in a stream, however it is cut up and whatever lies between them."""

    def __init__(self) -> None:
        self._unfinished = b""
        self.rejected = 0

    def feed(self, data: bytes) -> list[Decoded]:
        *frames, unfinished = (self._unfinished + data).split(END)
        self._unfinished = unfinished[:LONGEST_FRAME]
        decoded = [_decode(frame) for frame in frames if frame]
        self.rejected += decoded.count(None)
        return [message for message in decoded if message]
