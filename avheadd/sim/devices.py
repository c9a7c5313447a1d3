"""The workers' end of the simulated devices, and the places in the daemon's folder where the world meets them.

Samples come through a socket. Frames stay in a ring of shared memory, as V4L2's do, and a socket says which is new.
"""

import mmap
import time
from pathlib import Path
from typing import Generic, TypeVar

import msgspec
import zmq

from avheadd.bus.link import Link
from avheadd.bus.node import READABLE, readable
from avheadd.errors import DeviceError
from avheadd.messages.base import Message
from avheadd.messages.health import Mode
from avheadd.messages.hearing import Pcm
from avheadd.messages.seeing import Frames, Image
from avheadd.stage import Sensor

MICROPHONES, CAMERAS, RING, PORT = "sim.microphones", "sim.cameras", "sim.frames", "sim.port"
RING_HEADER = 64  # its first byte asks for a short exposure
START_S = 30.0
READ_S = 0.25
SILENT_READS = 4
STOPPED = "The simulator has stopped. `avheadd status` gives the reason, under sim."

M = TypeVar("M", bound=Message)


class Exposed(Message, kw_only=True):
    """A new pair of frames in the ring. `t` is the left one's."""

    right_t: int
    offset: int
    width: int
    height: int


def device_address(directory: Path, name: str) -> str:
    return f"ipc://{directory / name}"


def wait_for_world(link: Link, name: str) -> Path:
    """The world's file of that name, once it is there."""
    deadline = time.monotonic() + START_S
    while not (link.directory / name).exists() and not link.stopping:
        if time.monotonic() > deadline:
            raise DeviceError(STOPPED)
        time.sleep(0.01)
    return link.directory / name


class _Feed(Generic[M]):
    def __init__(self, link: Link, name: str, kind: type[M]) -> None:
        self.socket = link.context.socket(zmq.SUB)
        self.socket.subscribe(b"")
        self.socket.connect(device_address(link.directory, wait_for_world(link, name).name))
        self._decode = msgspec.msgpack.Decoder(kind).decode
        self._run = self._silences = 0
        wait_for_world(link, PORT)  # which appears as the scene starts

    def receive(self) -> M | None:
        if not zmq.zmq_poll([(self.socket, READABLE)], round(READ_S * 1000)):
            self._silences += 1
            if self._silences >= SILENT_READS:
                raise DeviceError(STOPPED)
            return None
        payload, arrived = self.socket.recv(), time.monotonic_ns()
        message = self._decode(payload)
        if self._run not in (0, message.run):
            raise DeviceError("The simulator has restarted. Its devices are being opened again.")
        self._run, self._silences, message.arrived = message.run, 0, arrived
        return message


class SimulatedMicrophones(Sensor):
    def __init__(self, link: Link) -> None:
        self._feed = _Feed(link, MICROPHONES, Pcm)

    def read(self, mode: Mode) -> Pcm | None:
        return self._feed.receive()

    def close(self) -> None:
        self._feed.socket.close()


class SimulatedCameras(Sensor):
    def __init__(self, link: Link) -> None:
        self._feed = _Feed(link, CAMERAS, Exposed)
        with (link.directory / RING).open("r+b") as file:
            self._ring = memoryview(mmap.mmap(file.fileno(), 0))

    def read(self, mode: Mode) -> Frames | None:
        self._ring[0] = mode.calibrating
        newest = self._feed.receive()
        while readable(self._feed.socket):
            newest = self._feed.receive()
        if not newest:
            return None
        size = 2 * newest.width * newest.height
        left, right = (
            Image(t, newest.width, newest.height, "yuyv", self._ring[offset : offset + size])
            for t, offset in ((newest.t, newest.offset), (newest.right_t, newest.offset + size))
        )
        return Frames(t=newest.t, arrived=newest.arrived, left=left, right=right)

    def close(self) -> None:
        self._feed.socket.close()
