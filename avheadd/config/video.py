from typing import Annotated

from avheadd.config.section import Section, about


class Video(Section, frozen=True, kw_only=True):
    """The two cameras: `left` and `right`, or one `side_by_side` device."""

    left: Annotated[str | int | None, about("The left camera, by path or number.")] = None
    right: Annotated[str | int | None, about("The right camera, by path or number.")] = None
    side_by_side: Annotated[str | int | None, about("One device whose frame holds both eyes.")] = None
    width: Annotated[int, about("Pixels across one eye.", ge=64, le=4096)] = 640
    height: Annotated[int, about("Pixels down.", ge=48, le=4096)] = 480
    fps: Annotated[float, about("Frames a second.", ge=1, le=240)] = 30.0
    fov_deg: Annotated[float, about("Horizontal field of view, until calibrated.", "deg", ge=10, le=170)] = 70.0
    baseline: Annotated[float, about("Distance between the cameras, until calibrated.", "m", ge=0.01, le=1)] = 0.06
