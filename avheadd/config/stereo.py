from typing import Annotated, Literal

from avheadd.config.section import Point, Section, about

LensModel = Literal["pinhole", "fisheye"]
COEFFICIENTS = {"pinhole": (0, 4, 5, 8, 12, 14), "fisheye": (0, 4)}
_AGAIN = "run avheadd-calibrate --chessboard or --import again"


class Lens(Section, frozen=True, kw_only=True):
    """One camera, in OpenCV's conventions."""

    focal: Annotated[tuple[float, float], about("fx and fy, in pixels.")]
    centre: Annotated[tuple[float, float], about("cx and cy, in pixels.")]
    distortion: Annotated[tuple[float, ...], about("OpenCV's coefficients for the model.", max_length=14)] = ()
    model: Annotated[LensModel, about("The lens model.")] = "pinhole"

    def __post_init__(self) -> None:
        if min(self.focal) <= 0:
            raise ValueError(f"focal must be above zero; {_AGAIN}")
        if len(self.distortion) not in COEFFICIENTS[self.model]:
            raise ValueError(f"no {self.model} lens has {len(self.distortion)} distortion coefficients; {_AGAIN}")


class Stereo(Section, frozen=True, kw_only=True):
    """The camera pair. Written by `avheadd-calibrate --chessboard` or `--import`."""

    size: Annotated[tuple[int, int], about("Width and height of the frames that were calibrated.")]
    rotation: Annotated[Point, about("OpenCV's R, from the left camera's frame to the right's, as a rotation vector.")]
    translation: Annotated[Point, about("OpenCV's T, in metres.")]
    left: Lens
    right: Lens

    def __post_init__(self) -> None:
        x, y, z = self.translation
        if min(self.size) < 1:
            raise ValueError(f"size must be above zero; {_AGAIN}")
        if -x <= max(abs(y), abs(z)):
            raise ValueError(f"translation must put the right camera to the right, with a negative x; {_AGAIN}")
