from typing import Annotated

from avheadd.config.audio import HeadShape
from avheadd.config.section import Point, Section, about
from avheadd.config.stereo import Stereo


class Microphones(Section, frozen=True, kw_only=True):
    """The microphones in the cameras' frame. Written by `avheadd-calibrate --record`."""

    left: Annotated[Point, about("The left microphone, in the head frame, in metres.")]
    right: Annotated[Point, about("The right microphone.")]
    head: Annotated[HeadShape, about("The shape that the positions were fitted with.")] = "open"
    channel_delay_s: Annotated[float, about("What the sound card adds to every delay.", "s", ge=-2e-3, le=2e-3)] = 0.0
    clock_offset_s: Annotated[float, about("The audio's clock minus the video's.", "s", ge=-1, le=1)] = 0.0
    sound_speed: Annotated[float, about("In metres a second.", ge=300, le=380)] = 343.0


class DelayTable(Section, frozen=True, kw_only=True):
    """The delay of a solid head against angle. Written by `avheadd-calibrate --sweep`."""

    angle_deg: Annotated[tuple[float, ...], about("Angles off the microphones' broadside, rising.", min_length=2)]
    itd_s: Annotated[tuple[float, ...], about("The delay measured at each.", min_length=2)]

    def __post_init__(self) -> None:
        if len(self.angle_deg) != len(self.itd_s) or sorted(self.angle_deg) != list(self.angle_deg):
            raise ValueError("angle_deg must rise, with one itd_s for each; run avheadd-calibrate --sweep again")


class Calibration(Section, frozen=True, kw_only=True):
    """What `avheadd-calibrate` measured."""

    microphones: Microphones | None = None
    delays: DelayTable | None = None
    stereo: Stereo | None = None
