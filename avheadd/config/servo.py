from typing import Annotated, Literal

from avheadd.config.section import Point, Section, about

UNKNOWN_TRAVEL_DEG = (-20.0, 20.0)
UNKNOWN_TRAVEL_SPEED_DEG_S = 30.0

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
    pivot: Annotated[Point, about("A point on the joint's axis, in the base frame, in metres.")] = (0.0, 0.0, 0.0)

    @property
    def limits_deg(self) -> tuple[float, float]:
        return self.travel_deg or UNKNOWN_TRAVEL_DEG

    @property
    def top_speed_deg_s(self) -> float:
        return self.speed_deg_s if self.travel_deg else min(self.speed_deg_s, UNKNOWN_TRAVEL_SPEED_DEG_S)


class Servo(Section, frozen=True, kw_only=True):
    """The pan-tilt neck."""

    driver: Annotated[Literal["avhead"], about("The controller. `avhead` is our firmware.")] = "avhead"
    port: Annotated[str, about("The serial port, best by a path under /dev/serial/.", min_length=1)]
    pan: Axis = Axis()
    tilt: Axis = Axis()
