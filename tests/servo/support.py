"""Settings and measures that the servo tests share."""

import time
from contextlib import closing, contextmanager
from itertools import pairwise

from pytest import approx

from avheadd.config import Config
from avheadd.config.servo import Axis, Servo
from avheadd.messages.attention import Gaze
from avheadd.servo import protocol
from avheadd.servo.drivers.base import PWM_US_PER_DEG
from avheadd.servo.port import SerialPort
from avheadd.servo.stage import ServoStage
from avheadd.sim.servos import MemoryPort, SimulatedNeck
from avheadd.units import MILLISECOND
from tests.servo.chip import PAN, TILT
from tests.support import wait_for

WIDE = Axis(travel_deg=(-80, 80))


def config(pan=WIDE, tilt=WIDE, port="unused", **settings):
    return Config(servo=Servo(port=port, pan=pan, tilt=tilt, **settings))


def degrees(chip, axis=PAN):
    return [(pulse.width_us - 1500) / PWM_US_PER_DEG for pulse in list(chip.pulses[axis])]


def differences(values):
    return [after - before for before, after in pairwise(values)]


def largest(values):
    return max(map(abs, values))


class Lockstep:
    """The stage, the real driver and the firmware's core, on a clock of their own."""

    def __init__(self, settings=None, neck=None, last_known=None, port=MemoryPort):
        self.neck = neck or SimulatedNeck()
        self.port = port(self.neck)
        self.stage = ServoStage(settings or config(), self.port, last_known)
        self.now = 0
        self.poses, self.truth, self.errors = [], [], []

    def look(self, pan_deg, tilt_deg=0.0, age=0):
        self.stage.handle(Gaze(t=self.now - age, pan_deg=pan_deg, tilt_deg=tilt_deg), self.now)

    def run(self, seconds, step_ms=5, host=True):
        for _ in range(round(seconds * 1000 / step_ms)):
            self.now += step_ms * MILLISECOND
            self.neck.advance(self.now)
            self.truth.append((self.neck.angles_deg[0], self.neck.speeds_deg_s[0]))
            for pose in self.stage.tick(self.now) if host else ():
                self.poses.append(pose)
                self.errors.append(pose.pan_deg - self.neck.angles_deg[0])
        return self.neck.angles_deg


def drive(stage, until, gaze=None):
    """Runs a stage on the real clock, repeating `gaze` as fusion does."""

    def step():
        now = time.monotonic_ns()
        if gaze:
            stage.handle(Gaze(t=now, pan_deg=gaze[0], tilt_deg=gaze[1]), now)
        stage.tick(now)
        return until()

    return wait_for(step)


@contextmanager
def host(chip, last_known=None, **settings):
    with closing(SerialPort(chip.port, protocol.BAUD)) as port:
        yield ServoStage(config(**settings), port, last_known)


def turn(stage, chip, pan, tilt=0):
    def arrived():
        return [degrees(chip, axis)[-3:] for axis in (PAN, TILT)] == [approx([at] * 3, abs=0.05) for at in (pan, tilt)]

    drive(stage, arrived, (pan, tilt))
