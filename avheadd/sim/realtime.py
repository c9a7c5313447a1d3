"""The world against the wall clock, in a process of its own. `devices` has the other end of its devices."""

import contextlib
import math
import mmap
import os
import time
import tty
from itertools import count
from pathlib import Path

import numpy as np
import zmq

from avheadd.bus.link import Link
from avheadd.bus.node import Socket, wait_readable
from avheadd.config.video import Video
from avheadd.messages.hearing import Pcm
from avheadd.messages.seeing import Frames
from avheadd.messages.topics import encode
from avheadd.sim.devices import CAMERAS, MICROPHONES, PORT, RING, RING_HEADER, Exposed, device_address
from avheadd.sim.optics import Pixels
from avheadd.sim.scene import Scene
from avheadd.sim.servos import SimulatedNeck
from avheadd.sim.world import Delivery, World
from avheadd.units import MILLISECOND, SECOND

SPARE_S = 0.2  # a frame stays in the ring this long after its delivery
QUEUED_BLOCKS = 64
CURTAIN = 3 * SECOND  # the longest that the scene waits for the sensors' workers
LATE = SECOND // 10  # a world this far behind drops frames, to catch up


class FrameRing:
    """Frames are delivered in the order that they were drawn."""

    def __init__(self, path: Path, video: Video, delay_s: float) -> None:
        self._slots = math.ceil((delay_s + SPARE_S) * video.fps) + 2
        self._size = 4 * video.width * video.height
        with path.open("a+b") as file:  # a worker may still have an earlier world's mapped, so it is kept
            os.posix_fallocate(file.fileno(), 0, RING_HEADER + self._slots * self._size)
            self._memory = mmap.mmap(file.fileno(), 0)
        self._drawn, self._delivered = count(), count()

    @property
    def short_exposure(self) -> bool:
        return bool(self._memory[0])

    def canvases(self, shape: tuple[int, int, int, int]) -> Pixels:
        return np.frombuffer(self._memory, np.uint8, self._size, self._offset(next(self._drawn))).reshape(shape)

    def announce(self, frames: Frames) -> Exposed:
        left, offset = frames.left, self._offset(next(self._delivered))
        return Exposed(t=left.t, right_t=frames.right.t, offset=offset, width=left.width, height=left.height)

    def _offset(self, number: int) -> int:
        return RING_HEADER + number % self._slots * self._size


class SerialLine:
    """A pty with the neck on its far end. The near end is kept open too, so that a worker's death is no hang-up."""

    def __init__(self, path: Path) -> None:
        self.descriptor, self._near = os.openpty()
        self._path = path
        tty.setraw(self._near)
        os.set_blocking(self.descriptor, False)
        path.symlink_to(os.ttyname(self._near))

    def serve(self, neck: SimulatedNeck) -> None:
        with contextlib.suppress(BlockingIOError):
            neck.receive(os.read(self.descriptor, 4096))
        if output := neck.transmit():
            with contextlib.suppress(BlockingIOError):
                os.write(self.descriptor, output)

    def close(self) -> None:
        self._path.unlink(missing_ok=True)
        os.close(self.descriptor)
        os.close(self._near)


class RealTimeWorld:
    def __init__(self, link: Link, scene: Scene) -> None:
        self._link, self._head = link, scene.head
        (link.directory / PORT).unlink(missing_ok=True)
        self._ring = FrameRing(link.directory / RING, link.config.video or Video(), scene.head.sensor_delay)
        self._world = World(scene, link.config, self._ring.canvases)
        self._microphones, self._cameras = self._bind(MICROPHONES), self._bind(CAMERAS)

    def run(self) -> None:
        link, world = self._link, self._world
        self._wait_for_sensors()
        world.epoch = time.monotonic_ns()
        neck = SimulatedNeck(self._head.pan, self._head.tilt, world.epoch)
        with self._microphones, self._cameras, contextlib.closing(SerialLine(link.directory / PORT)) as line:
            while not link.stopping:
                wait_readable([line.descriptor], min(world.next_event, neck.next_frame))
                now = time.monotonic_ns()
                neck.advance(min(now, world.next_step))
                line.serve(neck)
                if now >= world.next_step:
                    world.short_exposure = self._ring.short_exposure
                    world.step(*neck.angles_deg, drop_frames=now > world.next_step + LATE)
                for delivery in world.due(now):
                    self._deliver(delivery)
                link.beat()

    def _bind(self, name: str) -> Socket:
        socket = self._link.context.socket(zmq.XPUB)
        socket.sndhwm = QUEUED_BLOCKS
        socket.bind(device_address(self._link.directory, name))
        return socket

    def _wait_for_sensors(self) -> None:
        """So that the head misses nothing of the scene, however long its workers take to load."""
        deadline, config = time.monotonic_ns() + CURTAIN, self._link.config
        for socket, wanted in ((self._microphones, config.audio), (self._cameras, config.video)):
            while wanted and not (self._link.stopping or time.monotonic_ns() > deadline):
                if socket.poll(LATE // MILLISECOND):
                    break

    def _deliver(self, delivery: Delivery) -> None:
        if isinstance(delivery, Pcm):
            delivery.run = os.getpid()
            self._microphones.send(encode(delivery))
        elif isinstance(delivery, Frames):
            exposed = self._ring.announce(delivery)
            exposed.run = os.getpid()
            self._cameras.send(encode(exposed))
        else:
            self._link.publish([delivery])
