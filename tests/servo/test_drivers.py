"""The Dynamixel, Feetech and Maestro drivers, with the makers' SDKs, over a pty to an emulation."""

import itertools
import sys
from contextlib import ExitStack, closing

import pytest
from pytest import approx

from avheadd.config.reading import parse
from avheadd.config.servo import Axis, Servo
from avheadd.errors import ConfigError, DeviceError
from avheadd.messages.attention import Gaze
from avheadd.servo.drivers import load_driver
from avheadd.servo.port import SerialPort
from avheadd.servo.stage import ServoStage
from avheadd.units import SECOND
from tests.servo.emulators import EMULATORS, on_pty
from tests.servo.support import WIDE, config, differences, largest
from tests.support import wait_for

every_driver = pytest.mark.parametrize("driver", EMULATORS)
bus_drivers = pytest.mark.parametrize("driver", ["dynamixel", "feetech"])
STEP_S = 0.02


class Rig:
    """The servos and the stage share a clock of their own, so that only lost replies depend on the machine."""

    def __init__(self, emulator, line, stage):
        self.emulator, self.line, self.stage = emulator, line, stage
        self.now, self.gaze = 0, None
        self.path, self.poses = [emulator.angles[0]], []

    def step(self, seconds=STEP_S):
        self.now += round(seconds * SECOND)
        with self.line.lock:
            self.emulator.advance(seconds)
        self.path.append(self.emulator.angles[0])
        if self.gaze:
            self.stage.handle(Gaze(t=self.now, pan_deg=self.gaze[0], tilt_deg=self.gaze[1]), self.now)
        self.stage.due = 0
        self.poses += self.stage.tick(self.now)

    def until(self, condition, seconds=STEP_S):
        for _ in range(1000):
            self.step(seconds)
            if condition():
                return
        pytest.fail(f"never happened; the last pose was {self.stage.pose}")

    def turn(self, pan, tilt=0, reaching=None):
        self.gaze = pan, tilt
        self.until(lambda: self.is_at(reaching or self.gaze))

    def is_at(self, angles):
        pose = self.stage.pose
        return pose and not pose.moving and (pose.pan_deg, pose.tilt_deg) == approx(angles, abs=0.1)

    def top_speed(self, since=0):
        return largest(differences(self.path[since:])) / STEP_S


@pytest.fixture
def start():
    with ExitStack() as stack:

        def start(driver, angles=(0, 0), last_known=None, **settings):
            settings = config(driver=driver, **settings)
            emulator = EMULATORS[driver](angles, settings.servo.ids)
            line = stack.enter_context(on_pty(emulator))
            port = stack.enter_context(closing(SerialPort(line.path, settings.servo.line_baud)))
            return Rig(emulator, line, ServoStage(settings, port, last_known))

        yield start


@pytest.mark.parametrize(
    ("driver", "packets"),
    [
        (
            "feetech",
            ["FF FF 01 04 03 28 01 CE", "FF FF 01 0A 03 29 32 00 08 00 00 E8 03 A3", "FF FF 01 04 02 38 02 BE"],
        ),
        ("dynamixel", ["FF FF FD 00 01 06 00 03 40 00 01 DB 66", "FF FF FD 00 01 07 00 02 84 00 04 00 1D 15"]),
        ("maestro", ["84 00 70 2E", "90 00"]),
    ],
)
def test_the_packets_are_the_makers_own(start, driver, packets):
    rig = start(driver, pan=Axis(travel_deg=(-9, 9), speed_deg_s=43.95, acceleration_deg_s2=220, scale=2))
    rig.until(lambda: set(map(bytes.fromhex, packets)) <= set(rig.emulator.requests))


@pytest.mark.parametrize(
    ("driver", "goal"),
    [("feetech", "FF FF 01 05 03 2A 00 08 C4"), ("dynamixel", "FF FF FD 00 01 09 00 03 74 00 00 08 00 00 42 89")],
)
def test_the_emulation_obeys_the_makers_own_packets(driver, goal):
    bus = EMULATORS[driver]((50, 0))
    bus.feed(bytes.fromhex(goal))
    bus.servos[1].memory[bus.TORQUE] = 1
    bus.advance(1)
    assert bus.angles[0] == 0


def test_the_emulation_replies_as_a_real_feetech_did():
    reply = EMULATORS["feetech"]((-90, 0)).feed(bytes.fromhex("FF FF 01 04 02 38 02 BE"))
    assert reply == bytes.fromhex("FF FF 01 04 00 00 04 F6")


@every_driver
def test_it_starts_where_the_head_is_keeps_the_limits_and_parks_gently(start, driver):
    wrong = (-60, 0) if driver != "maestro" else (35, -10)  # a measured position overrules the last known one
    rig = start(driver, (35, -10), last_known=wrong, tilt=Axis(travel_deg=(-30, 30), id=7))
    rig.until(lambda: len(rig.poses) > 10)
    assert rig.path == approx([35] * len(rig.path), abs=0.1)
    rig.turn(-170, 170, reaching=(-80, 30))
    assert rig.emulator.angles == approx((-80, 30), abs=0.1)
    assert 0.98 * WIDE.speed_deg_s < rig.top_speed() <= WIDE.speed_deg_s
    assert any(pose.measured for pose in rig.poses) == (driver != "maestro")
    rig.gaze, parking = None, len(rig.path)
    rig.stage.park(rig.now)
    rig.until(lambda: rig.stage.parked)
    assert rig.top_speed(parking) <= 60
    assert rig.emulator.holding
    rig.stage.driver.release()
    wait_for(lambda: not rig.emulator.holding)


@every_driver
def test_the_lowest_speed_is_not_rounded_to_no_limit(start, driver):
    rig = start(driver, pan=Axis(travel_deg=(-80, 80), speed_deg_s=1, scale=0.2))
    rig.gaze = 80, 0
    rig.until(lambda: rig.path[-1] > 0.05)
    assert rig.top_speed() < 2.3


def foreign(rig, request, reply):
    other = rig.emulator.status(9, 0, bytes(4)) if hasattr(rig.emulator, "status") else b"\x00\x10"
    return [other + reply]


SPOILERS = {
    "stray byte": lambda rig, request, reply: [b"\x17" + reply],
    "stray header": lambda rig, request, reply: [b"\xff" + reply],
    "split": lambda rig, request, reply: [reply[:3], reply[3:-1], reply[-1:]],
    "corrupt": lambda rig, request, reply: [reply[:-3] + bytes([reply[-3] ^ 0x04]) + reply[-2:]],
    "cut short": lambda rig, request, reply: [reply[:-1]],
    "echo": lambda rig, request, reply: [request + reply],
    "another servo's": foreign,
}


@every_driver
@pytest.mark.parametrize("spoiler", SPOILERS)
def test_a_spoilt_reply_gives_the_right_position_or_none(start, driver, spoiler):
    rig = start(driver, (-70, 20), last_known=(-70, 20))
    rig.until(lambda: rig.poses)
    spoilt = itertools.cycle([True, False, False, False, False])
    rig.line.spoil = lambda *exchange: SPOILERS[spoiler](rig, *exchange) if next(spoilt) else [exchange[1]]
    for _ in range(12):
        rig.step(0.3)  # so long apart that any position would be plausible
    assert [(pose.pan_deg, pose.tilt_deg) for pose in rig.poses] == [approx((-70, 20), abs=0.1)] * len(rig.poses)
    assert rig.emulator.angles == approx((-70, 20), abs=0.1)


@bus_drivers
@pytest.mark.parametrize("spoiler", ["stray byte", "stray header", "split", "echo", "another servo's"])
def test_a_bus_works_through_harmless_additions_to_every_reply(start, driver, spoiler):
    rig = start(driver, (-20, 0))
    rig.line.spoil = lambda *exchange: SPOILERS[spoiler](rig, *exchange)
    rig.turn(10, 5)


@bus_drivers
@pytest.mark.parametrize("running", [False, True])
@pytest.mark.parametrize("count", [4100, "negative"])
def test_a_position_beyond_one_turn_moves_nothing_and_is_named(start, driver, running, count):
    rig = start(driver, (60, 0))
    if running:
        rig.turn(60)
    rig.emulator.servos[1].reported = {"feetech": 0x8005, "dynamixel": 2**32 - 5}[driver] if count != 4100 else count
    rig.step()
    with pytest.raises(DeviceError, match=r"pan servo .* multi-turn"):
        rig.until(lambda: False, seconds=0.5)
    assert rig.path == approx([60] * len(rig.path), abs=0.1)
    assert all(pose.pan_deg == approx(60, abs=0.1) for pose in rig.poses)


@bus_drivers
def test_a_servo_in_another_mode_is_left_alone(start, driver):
    rig = start(driver)
    rig.emulator.servos[2].memory[rig.emulator.MODE] = 1
    with pytest.raises(DeviceError, match=r"tilt servo .* wrong mode"):
        rig.turn(10)
    assert not rig.emulator.holding


@bus_drivers
def test_a_servo_far_from_an_unknown_travel_is_left_alone(start, driver):
    rig = start(driver, (150, 0), pan=Axis())
    with pytest.raises(DeviceError, match=r"150 degrees from its centre.*doctor"):
        rig.turn(0)
    assert not rig.emulator.holding


@bus_drivers
def test_a_servo_that_answers_but_stays_still_is_reported_until_it_moves(start, driver):
    rig = start(driver)
    rig.turn(70)
    rig.until(lambda: rig.stage.faults() == [])
    rig.emulator.servos[2].blocked, rig.gaze = True, (70, 30)
    rig.until(lambda: rig.stage.driver.ready and rig.stage.faults())
    assert "not following its commands: the tilt servo" in rig.stage.faults()[0]
    assert rig.stage.pose.tilt_deg == 0
    rig.emulator.servos[2].blocked = False
    rig.turn(70, 30)
    rig.until(lambda: rig.stage.faults() == [])


def test_a_maestro_that_clamps_to_its_factory_range_is_reported(start):
    rig = start("maestro")
    rig.emulator.range, rig.gaze = (4 * 992, 4 * 2000), (70, 0)
    rig.until(lambda: rig.stage.driver.ready and rig.stage.faults())
    assert "Min and Max" in rig.stage.faults()[0]
    assert rig.stage.pose.pan_deg == approx(45, abs=0.1)


@pytest.mark.parametrize(
    ("driver", "bits", "name"), [("feetech", 0x24, "overheating and overload"), ("dynamixel", 0x80, "hardware")]
)
def test_a_servos_own_alarm_is_passed_on(start, driver, bits, name):
    rig = start(driver)
    rig.emulator.servos[1].error = bits
    rig.until(lambda: rig.stage.driver.ready and rig.stage.faults())
    assert name in rig.stage.faults()[0]


@every_driver
def test_after_a_brown_out_in_mid_move_it_goes_on_at_limited_speed(start, driver):
    rig = start(driver)
    rig.gaze = 70, 0
    rig.until(lambda: rig.path[-1] > 20 and rig.stage.driver.last_known[0] == approx(rig.path[-1], abs=0.1))
    rig.gaze = None
    with rig.line.lock:
        rig.emulator.lose_power()
    rig.until(lambda: rig.emulator.holding)
    rig.turn(-40)
    assert rig.top_speed() <= WIDE.speed_deg_s + 5


@pytest.mark.parametrize(
    ("driver", "advice"), [("feetech", "1000000 baud.*servo.pan.id"), ("dynamixel", "57600"), ("maestro", "Dual Port")]
)
def test_silence_is_explained(start, driver, advice):
    rig = start(driver)
    rig.line.spoil = lambda request, reply: []
    with pytest.raises(DeviceError, match=advice):
        rig.until(lambda: False, seconds=2)


def test_a_missing_sdk_is_explained(monkeypatch):
    monkeypatch.delitem(sys.modules, "avheadd.servo.drivers.feetech", raising=False)
    monkeypatch.setitem(sys.modules, "scservo_sdk", None)
    with pytest.raises(DeviceError, match=r"pip install 'avheadd\[feetech\]'"):
        load_driver("feetech")


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ('driver = "feetech"\npan.id = 2', "both have id 2"),
        ("baud = 9600", "Remove"),
        ('driver = "dinamixel"', "Did you mean"),
    ],
)
def test_impossible_addresses_are_refused(text, advice):
    with pytest.raises(ConfigError, match=advice):
        parse(f'port = "x"\n{text}', Servo, "test")
