"""The real firmware on an ATmega328P in simavr, behind a pty. Import the `chip` fixture to use it."""

import functools
import queue
import subprocess
import tempfile
import threading
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.support import ROOT

PAN, TILT = 0, 1


class Pulse(NamedTuple):
    t: float  # the chip's seconds
    width_us: float


@functools.cache
def _built():
    folder = tempfile.TemporaryDirectory(prefix="avr-")
    subprocess.run(["make", "-s", "-C", ROOT / "firmware", f"BUILD={folder.name}"], check=True)
    source = Path(__file__).with_name("avr_sim.c")
    compile_ = ["gcc", "-O2", "-I/usr/include/simavr", source, "-lsimavr", "-lelf", "-o", f"{folder.name}/avr_sim"]
    subprocess.run(compile_, check=True)
    return folder


class Chip:
    """`port` is its serial port, and `pulses[PAN]` and `pulses[TILT]` grow as it runs.

    With a `bootloader`, it is a new Arduino that has yet to be flashed."""

    def __init__(self, bootloader=None):
        folder = Path(_built().name)
        command = [folder / "avr_sim", bootloader or folder / "avhead.elf"]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.port = next(line.split()[1] for line in self._process.stdout if line.startswith("pty "))
        self.pulses = [], []
        self.seconds = 0.0  # on its own clock
        self._done = queue.Queue()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def width_us(self, axis=PAN):
        """Of the latest pulse, or None before the first."""
        return self.pulses[axis][-1].width_us if self.pulses[axis] else None

    def reset(self):
        """As opening an Arduino's port does."""
        self._tell("r")

    def cut_power(self):
        self._tell("p")

    def hang(self):
        self._tell("h")

    def close(self):
        self._process.kill()
        self._reader.join()
        self._process.wait()
        self._process.stdin.close()
        self._process.stdout.close()

    def _tell(self, letter):
        self._process.stdin.write(letter)
        self._process.stdin.flush()
        self._done.get(timeout=30)

    def _read(self):
        for line in self._process.stdout:
            match line.split():
                case ["pulse", axis, t, width_us]:
                    self.pulses[int(axis)].append(Pulse(float(t), float(width_us)))
                case ["time", t]:
                    self.seconds = float(t)
                case ["done"]:
                    self._done.put(None)


@pytest.fixture
def chip():
    running = Chip()
    yield running
    running.close()
