"""The simulated head as it really is, and the config that its owner would write for it."""

import math
from typing import Annotated, Any

import msgspec

from avheadd.config.audio import HeadShape
from avheadd.config.section import Section, about
from avheadd.config.stereo import Lens, Stereo
from avheadd.sim.servos import Mechanics

Decibels = Annotated[float, about("", ge=-100, le=130)]
Nearby = Annotated[float, about("", "m", ge=-0.5, le=0.5)]
Offset = tuple[Nearby, Nearby, Nearby]

DEVICE = "simulator"
FRAME_SIZE = (640, 480)
BASELINE = 0.06
TWIST = (0.003, -0.005, 0.002)  # from the left camera to the right, in radians; each is half of it off true
PAN_TRAVEL_DEG = (-90.0, 90.0)
TILT_TRAVEL_DEG = (-40.0, 50.0)


class Joint(Mechanics, frozen=True, kw_only=True):
    """How a joint really responds, and where it is."""

    pivot: Annotated[Offset, about("A point on its axis, in the base frame.")] = (0.0, 0.0, 0.0)


class Head(Section, frozen=True, kw_only=True):
    """The head's true build. By default its microphones are a little askew and its audio is stamped a little late."""

    left: Annotated[Offset, about("The left microphone, in the head frame.")] = (-0.017, 0.083, 0.014)
    right: Annotated[Offset, about("The right microphone.")] = (-0.023, -0.077, 0.009)
    shape: Annotated[HeadShape, about("`solid` is a ball with a microphone at each pole.")] = "open"
    channel_delay: Annotated[float, about("How late the right channel is.", "s", ge=-1e-3, le=1e-3)] = 0.0
    clock_offset: Annotated[float, about("The error in the audio's capture times.", "s", ge=-0.5, le=0.5)] = 0.012
    sensor_delay: Annotated[float, about("How late samples and frames are delivered.", "s", ge=0, le=0.5)] = 0.0
    camera_skew: Annotated[float, about("How much later the right camera exposes.", "s", ge=-0.05, le=0.05)] = 0.004
    hiss_db: Annotated[Decibels, about("Each microphone's own noise, in dB SPL.")] = 28.0
    fan_db: Annotated[Decibels, about("The head's fan, at the microphones.")] = 33.0
    motor_db: Annotated[Decibels, about("The servos at speed, at the microphones.")] = 50.0
    grain: Annotated[float, about("The cameras' noise, in grey levels rms. At 0 they seem frozen.", ge=0, le=20)] = 1.5
    pan: Joint = Joint()
    tilt: Joint = Joint()

    def __post_init__(self) -> None:
        if not 0.02 <= math.dist(self.left, self.right) <= 1:
            raise ValueError("left and right must be from 0.02 to 1 m apart; move one of them")


def true_stereo(size: tuple[int, int] = FRAME_SIZE) -> Stereo:
    """Two pinhole cameras about 70 degrees wide, as unlike and as badly aligned as a real pair."""
    width, height = size

    def lens(focal: float, right: float, down: float) -> Lens:
        centre = ((width - 1) / 2 + right * width, (height - 1) / 2 + down * width)
        return Lens(focal=(focal * width, focal * width), centre=centre)

    return Stereo(
        size=size,
        rotation=TWIST,
        translation=(-BASELINE, -BASELINE * TWIST[2] / 2, BASELINE * TWIST[1] / 2),
        left=lens(0.7125, 0.005, -0.003125),
        right=lens(0.71875, -0.00625, 0.0025),
    )


def config_defaults(head: Head) -> dict[str, Any]:
    """The sections that `--sim` lays under the user's config. The microphones are uncalibrated, the cameras are not."""
    sections = {
        "audio": {"device": DEVICE, "mic_spacing": round(math.dist(head.left, head.right), 2), "head": head.shape},
        "video": {"width": FRAME_SIZE[0], "height": FRAME_SIZE[1], "baseline": BASELINE},
        "servo": {
            "port": DEVICE,
            "pan": {"travel_deg": PAN_TRAVEL_DEG, "pivot": head.pan.pivot},
            "tilt": {"travel_deg": TILT_TRAVEL_DEG, "pivot": head.tilt.pivot},
        },
        "calibration": {"stereo": true_stereo()},
    }
    return msgspec.json.decode(msgspec.json.encode(sections), type=dict[str, Any])  # lists and tables, as from TOML
