from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple

from avheadd.config.section import Point, Section, about

UNKNOWN_TRAVEL_DEG = (-20.0, 20.0)
UNKNOWN_TRAVEL_SPEED_DEG_S = 30.0

PWM_REACH_DEG = 99.0  # 400 to 2600 microseconds
BUS_REACH_DEG = 179.9  # counts 1 to 4095


class Controller(NamedTuple):
    entry: str  # "module:class" of its driver, imported only when it is chosen
    description: str
    reach_deg: float  # how far from its middle it can send a servo
    baud: int
    ids: tuple[int, int] | None  # of pan and tilt, unless the config gives others; None if the wiring is fixed


CONTROLLERS = {
    "avhead": Controller(
        "avheadd.servo.drivers.avhead:Avhead", "our firmware on an Uno or Nano", PWM_REACH_DEG, 500_000, None
    ),
    "maestro": Controller("avheadd.servo.drivers.maestro:Maestro", "a Pololu Maestro", PWM_REACH_DEG, 115_200, (0, 1)),
    "dynamixel": Controller(
        "avheadd.servo.drivers.dynamixel:Dynamixel", "Dynamixel X servos", BUS_REACH_DEG, 57_600, (1, 2)
    ),
    "feetech": Controller(
        "avheadd.servo.drivers.feetech:Feetech", "Feetech STS servos", BUS_REACH_DEG, 1_000_000, (1, 2)
    ),
}

if TYPE_CHECKING:
    DriverName = str
else:
    DriverName = Literal[*CONTROLLERS]

Id = Annotated[int, about("", ge=0, le=252)]
Baud = Annotated[int, about("", ge=9600, le=4_500_000)]
Angle = Annotated[float, about("", "deg", ge=-180, le=180)]


class Axis(Section, frozen=True, kw_only=True):
    """One joint of the neck."""

    travel_deg: Annotated[
        tuple[Angle, Angle] | None, about("Lowest and highest safe angle. Without it: slowly, within 20 degrees.")
    ] = None
    speed_deg_s: Annotated[float, about("Top speed, in degrees a second.", ge=1, le=1000)] = 240.0
    acceleration_deg_s2: Annotated[float, about("Top acceleration, in degrees a second squared.", ge=10, le=2e4)] = (
        1500.0
    )
    rest_deg: Annotated[float, about("Where the head parks.", "deg", ge=-180, le=180)] = 0.0
    centre_deg: Annotated[
        float,
        about(
            "How far the servo is from its middle (1500 microseconds, or count 2048) when the head looks straight "
            "ahead, in the servo's degrees.",
            "deg",
            ge=-180,
            le=180,
        ),
    ] = 0.0
    scale: Annotated[
        float,
        about(
            "The servo's degrees to one of the head's. A PWM servo is taken to turn 180 degrees between 500 and 2500 "
            "microseconds, so one that turns 270 needs 0.667.",
            ge=0.2,
            le=5,
        ),
    ] = 1.0
    reversed: Annotated[bool, about("A longer pulse or a higher count turns right, or down.")] = False
    lag: Annotated[
        float, about("How long a PWM servo trails its pulses. Not used where position is measured.", "s", ge=0, le=0.5)
    ] = 0.04
    id: Annotated[
        Id | None,
        about("The servo's id on a bus, by default 1 for pan and 2 for tilt; or its Maestro channel, 0 and 1."),
    ] = None
    pivot: Annotated[Point, about("A point on the joint's axis, in the base frame, in metres.")] = (0.0, 0.0, 0.0)

    def __post_init__(self) -> None:
        low, high = self.limits_deg
        if low > high:
            raise ValueError(f"travel_deg has the lowest angle first. Write [{high:g}, {low:g}].")
        if not low <= self.rest_deg <= high:
            raise ValueError(
                f"rest_deg = {self.rest_deg:g} is outside the travel, {low:g} to {high:g}. "
                "Set rest_deg within it, or change travel_deg."
            )

    @property
    def limits_deg(self) -> tuple[float, float]:
        return self.travel_deg or UNKNOWN_TRAVEL_DEG

    @property
    def top_speed_deg_s(self) -> float:
        return self.speed_deg_s if self.travel_deg else min(self.speed_deg_s, UNKNOWN_TRAVEL_SPEED_DEG_S)

    def to_shaft(self, head_deg: float) -> float:
        """The servo's own angle, from its middle."""
        return self.centre_deg + head_deg * (-self.scale if self.reversed else self.scale)

    def to_head(self, shaft_deg: float) -> float:
        return (shaft_deg - self.centre_deg) / (-self.scale if self.reversed else self.scale)


class Servo(Section, frozen=True, kw_only=True):
    """The pan-tilt neck."""

    driver: Annotated[DriverName, about("The controller. `avhead` is our firmware.")] = "avhead"
    port: Annotated[str, about("The serial port, best by a path under /dev/serial/.", min_length=1)]
    baud: Annotated[Baud | None, about("A servo bus's rate; by default the one that its servos are sold with.")] = None
    release: Annotated[bool, about("Let the servos go limp once parked. An unbalanced head then drops.")] = False
    pan: Axis = Axis()
    tilt: Axis = Axis()

    def __post_init__(self) -> None:
        controller = CONTROLLERS[self.driver]
        for name, axis in self.axes.items():
            furthest = max(abs(axis.to_shaft(angle)) for angle in axis.limits_deg)
            if round(furthest, 1) > controller.reach_deg:
                raise ValueError(
                    f"{name} would take its servo {furthest:.1f} degrees from its middle, and the most is "
                    f"{controller.reach_deg:g}. Narrow {name}.travel_deg, or correct {name}.centre_deg or {name}.scale."
                )
        if not controller.ids and (self.pan.id, self.tilt.id, self.baud) != (None, None, None):
            raise ValueError(f'driver "{self.driver}" has fixed pins and a fixed rate. Remove id and baud.')
        if self.ids[0] == self.ids[1]:
            raise ValueError(f"pan and tilt both have id {self.ids[0]}. Set pan.id and tilt.id to different ones.")

    @property
    def axes(self) -> dict[str, Axis]:
        return {"pan": self.pan, "tilt": self.tilt}

    @property
    def ids(self) -> tuple[int, int]:
        pan, tilt = CONTROLLERS[self.driver].ids or (0, 1)
        return pan if self.pan.id is None else self.pan.id, tilt if self.tilt.id is None else self.tilt.id

    @property
    def line_baud(self) -> int:
        return self.baud or CONTROLLERS[self.driver].baud
