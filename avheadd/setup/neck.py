"""Doctor's checks of the servos: that they answer, which way they turn, their centres and their travel."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Literal

from msgspec.structs import replace

from avheadd.config import Config
from avheadd.config.servo import CONTROLLERS, Axis, Servo
from avheadd.errors import DeviceError
from avheadd.geometry.axes import clamp
from avheadd.setup.checkup import DIRECTIONS, Checkup, Direction, User
from avheadd.setup.jog import Jog

NECK = "servos"

TEST_TURN_DEG = 12.0
CENTRE_STEP_DEG, TRAVEL_STEP_DEG = 1.0, 2.0
MARGIN_DEG = 3.0  # kept from the furthest that the user went
HALF_TURN_DEG = 180.0


@contextmanager
def _jogging(checkup: Checkup, servo: Servo) -> Iterator[Jog]:
    with checkup.parts.port(servo) as port:
        jog = Jog(servo, port, checkup.parts)
        try:
            yield jog
        finally:
            with suppress(DeviceError):
                jog.finish()


def check_servos(checkup: Checkup, config: Config, user: User | None) -> None:
    servo = config.servo
    assert servo
    with _jogging(checkup, servo) as jog:
        for fault in jog.stage.faults():
            checkup.found(NECK, "failed", fault)
        version = jog.stage.details().get("firmware")
        current = f", in version {version} as it should be" if version else ""
        checkup.found(NECK, "ok", f"Found {CONTROLLERS[servo.driver].description} at {servo.port}{current}")
        if user and not checkup.failed(NECK):
            user.idle = jog.step
            try:
                _check_motion(checkup, servo, user, jog)
            finally:
                user.idle = None
    for name, axis in servo.axes.items():
        if not axis.travel_deg and f"servo.{name}.travel_deg" not in checkup.changes:
            advice = "so it moves slowly, within 20 degrees. Find it with `avheadd doctor` at a terminal"
            checkup.found(NECK, "note", f"The {name} travel is unknown, {advice}")


def _check_motion(checkup: Checkup, servo: Servo, user: User, jog: Jog) -> None:
    if not user.ready("turn", "Stand BEHIND the head, so that its left is yours, and watch it turn a little."):
        checkup.found(NECK, "note", "The directions were not checked")
        return
    joints = [_Joint(checkup, user, jog, index, name, axis) for index, (name, axis) in enumerate(servo.axes.items())]
    if all(joint.find_direction() for joint in joints) and user.ready(
        "travel", "Next, steer it to its centre and to the ends of its travel. Watch the cables."
    ):
        for joint in joints:
            joint.find_centre()
        for joint in joints:
            joint.find_travel()


def _with_travel(axis: Axis, low: float, high: float) -> Axis:
    return replace(axis, travel_deg=(low, high), rest_deg=clamp(axis.rest_deg, low, high))


class _Joint:
    """`_axis` becomes what the user's answers show it to be."""

    def __init__(self, checkup: Checkup, user: User, jog: Jog, index: int, name: str, axis: Axis) -> None:
        self._checkup, self._user, self._jog, self._index = checkup, user, jog, index
        self._name, self._axis, self._configured = name, axis, axis
        self._positive, self._negative = DIRECTIONS[name]

    @property
    def _head_deg(self) -> float:
        return self._axis.to_head(self._jog.angles[self._index])

    @property
    def _centre(self) -> float:
        return round(self._jog.home[self._index], 1)

    def find_direction(self) -> bool:
        low, high = self._axis.limits_deg
        room_above, room_below = high - self._head_deg, self._head_deg - low
        upward = room_above >= min(TEST_TURN_DEG, room_below)
        turn = min(TEST_TURN_DEG, room_above) if upward else -min(TEST_TURN_DEG, room_below)
        if abs(turn) < MARGIN_DEG:
            self._checkup.found(NECK, "note", f"The {self._name} travel is too short to check. Widen it, or remove it")
            return False
        meant, opposite = (self._positive, self._negative) if upward else (self._negative, self._positive)
        seen = self._show_turn(turn)
        if seen == meant:
            self._checkup.found(NECK, "ok", f"The head turns {meant} when told to")
        elif seen == opposite:
            self._reverse()
        elif seen == "still":
            advice = "Check its plug, its own power supply, and that this shares its ground with the controller"
            self._checkup.found(NECK, "failed", f"The {self._name} servo doesn't move. {advice}")
        else:
            advice = "Exchange the two plugs (pan is D9 with our firmware), or servo.pan.id and servo.tilt.id"
            self._checkup.found(NECK, "failed", f"Pan and tilt are mixed up. {advice}")
        return seen in (meant, opposite)

    def find_centre(self) -> None:
        self._user.say(f"Steer the head {self._positive} or {self._negative} until it looks straight ahead.")
        self._steer("centre", CENTRE_STEP_DEG)
        home = list(self._jog.home)
        home[self._index] = self._jog.target[self._index]
        self._jog.set_home(home)

    def find_travel(self) -> None:
        axis, ends = replace(self._axis, centre_deg=self._centre), []
        for direction, sign in ((self._positive, 1), (self._negative, -1)):
            self._user.say(f"Steer it as far {direction} as is safe. Go back if it touches anything, or hums.")
            self._steer(direction, TRAVEL_STEP_DEG, axis)
            furthest = sign * axis.to_head(self._jog.angles[self._index]) - MARGIN_DEG
            ends.append(sign * round(clamp(furthest, 0, HALF_TURN_DEG)))
            self._jog.go(self._index, self._centre)
        high, low = ends
        self._axis = _with_travel(axis, low, high)
        self._mended(f"The {self._name} travel is {low} to {high} degrees, and centre_deg is {self._centre:g}")

    def _show_turn(self, turn_deg: float) -> Direction | Literal["still"]:
        start = self._jog.target[self._index]
        while True:
            self._jog.go(self._index, self._axis.to_shaft(self._axis.to_head(start) + turn_deg))
            self._jog.settle()
            seen = self._user.which_way("Which way did it turn?")
            self._jog.go(self._index, start)
            self._jog.settle()
            if seen != "again":
                return seen

    def _reverse(self) -> None:
        self._axis = replace(self._axis, reversed=not self._axis.reversed)
        if self._axis.travel_deg:  # it may have been meant either way round, so only what both allow is safe
            low, high = self._axis.travel_deg
            either_way = max(min(-low, high), 0)
            self._axis = _with_travel(self._axis, -either_way, either_way)
        self._mended(f"The {self._name} servo turned the wrong way, so `reversed` is changed")

    def _mended(self, text: str) -> None:
        for key in ("reversed", "centre_deg", "travel_deg", "rest_deg"):
            name, value = f"servo.{self._name}.{key}", getattr(self._axis, key)
            if value != getattr(self._configured, key) or name in self._checkup.changes:
                self._checkup.changes[name] = value
        self._checkup.found(NECK, "mended", text)

    def _steer(self, toward: Direction | Literal["centre"], step_deg: float, axis: Axis | None = None) -> None:
        axis = axis or self._axis
        while sign := self._user.nudge(self._name, toward, axis.to_head(self._jog.target[self._index])):
            self._jog.nudge(self._index, axis.to_shaft(sign * step_deg) - axis.centre_deg)
        self._jog.settle()
