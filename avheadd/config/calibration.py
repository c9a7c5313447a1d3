import math
from typing import Annotated

from avheadd.config.audio import HeadShape
from avheadd.config.section import Section, about
from avheadd.config.stereo import Stereo

Coordinate = Annotated[float, about("", ge=-2, le=2)]
Place = tuple[Coordinate, Coordinate, Coordinate]
Delay = Annotated[float, about("", ge=-5e-3, le=5e-3)]
LEAST_SPACING = 0.005


class Microphones(Section, frozen=True, kw_only=True):
    """The microphones in the cameras' frame. Written by `avheadd-calibrate --record`."""

    left: Annotated[Place, about("The left microphone, in the head frame, in metres.")]
    right: Annotated[Place, about("The right microphone.")]
    head: Annotated[HeadShape, about("The shape that the positions were fitted with.")] = "open"
    channel_delay_s: Annotated[float, about("What the sound card adds to every delay.", "s", ge=-2e-3, le=2e-3)] = 0.0
    clock_offset_s: Annotated[float, about("The audio's clock minus the video's.", "s", ge=-1, le=1)] = 0.0
    sound_speed: Annotated[float, about("In metres a second.", ge=300, le=380)] = 343.0

    def __post_init__(self) -> None:
        if math.dist(self.left, self.right) < LEAST_SPACING:
            raise ValueError("left and right are in one place; run avheadd-calibrate --record 60s again")


class DelayTable(Section, frozen=True, kw_only=True):
    """The delay of a solid head against angle. Written by `avheadd-calibrate --sweep`."""

    angle_deg: Annotated[tuple[float, ...], about("Angles off the microphones' broadside, rising.", min_length=2)]
    itd_s: Annotated[tuple[Delay, ...], about("The delay measured at each.", min_length=2)]

    def __post_init__(self) -> None:
        rising = all(
            list(column) == sorted(column) and column[0] < column[-1] for column in (self.angle_deg, self.itd_s)
        )
        if len(self.angle_deg) != len(self.itd_s) or not rising:
            raise ValueError(
                "angle_deg and itd_s must both rise, and be equally long; run avheadd-calibrate --sweep again"
            )


class Calibration(Section, frozen=True, kw_only=True):
    """What `avheadd-calibrate` measured."""

    microphones: Microphones | None = None
    delays: DelayTable | None = None
    stereo: Stereo | None = None
