from typing import Annotated, Literal

from avheadd.config.section import Section, about

Device = str | int | None
Exposure = Annotated[float, about("", "s", ge=1e-4, le=0.5)]


class Video(Section, frozen=True, kw_only=True):
    """The two cameras: `left` and `right`, or one `side_by_side` device. Left is the head's own left."""

    left: Annotated[Device, about("The left camera, by number or, better, by its link in /dev/v4l/by-path.")] = None
    right: Annotated[Device, about("The right camera.")] = None
    side_by_side: Annotated[Device, about("One device whose frame holds both eyes.")] = None
    swap: Annotated[bool, about("Exchanges the eyes, as when a side-by-side frame begins with the right one.")] = False
    width: Annotated[int, about("Pixels across one eye.", ge=64, le=4096)] = 640
    height: Annotated[int, about("Pixels down.", ge=48, le=4096)] = 480
    fps: Annotated[float, about("Frames a second.", ge=1, le=240)] = 30.0
    format: Annotated[
        Literal["auto", "yuyv", "mjpeg", "grey"], about("`auto` is raw where the USB bus has room, else MJPEG.")
    ] = "auto"
    exposure: Annotated[Exposure | None, about("A fixed exposure; automatic by default.")] = None
    calibration_exposure: Annotated[
        Exposure, about("The exposure while calibrating: short, so that only the light shows.")
    ] = 0.002
    fov_deg: Annotated[float, about("Horizontal field of view, until calibrated.", "deg", ge=10, le=170)] = 70.0
    baseline: Annotated[float, about("Distance between the cameras, until calibrated.", "m", ge=0.01, le=1)] = 0.06

    def __post_init__(self) -> None:
        if self.side_by_side is not None and (self.left, self.right) != (None, None):
            raise ValueError("give either left and right, or side_by_side, not both")
        if (self.left is None) != (self.right is None):
            raise ValueError("give both left and right or, if one device holds both eyes, side_by_side")
        if self.width % 2:
            raise ValueError(f"width must be even, as every camera's is, not {self.width}")
