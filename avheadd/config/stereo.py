from typing import Annotated, Literal

from avheadd.config.section import Point, Section, about


class Lens(Section, frozen=True, kw_only=True):
    """One camera, in OpenCV's conventions."""

    focal: Annotated[tuple[float, float], about("fx and fy, in pixels.")]
    centre: Annotated[tuple[float, float], about("cx and cy, in pixels.")]
    distortion: Annotated[tuple[float, ...], about("OpenCV's coefficients for the model.", max_length=14)] = ()
    model: Annotated[Literal["pinhole", "fisheye"], about("The lens model.")] = "pinhole"


class Stereo(Section, frozen=True, kw_only=True):
    """The camera pair. Written by `avheadd-calibrate --chessboard` or `--import`."""

    size: Annotated[tuple[int, int], about("Width and height of the frames that were calibrated.")]
    rotation: Annotated[Point, about("OpenCV's R, from the left camera's frame to the right's, as a rotation vector.")]
    translation: Annotated[Point, about("OpenCV's T, in metres.")]
    left: Lens
    right: Lens
