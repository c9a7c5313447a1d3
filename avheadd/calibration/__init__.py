"""Finds the microphones from the cameras, and measures the servos, the head's shape and the stereo pair."""

from typing import TYPE_CHECKING

from avheadd.calibration.errors import CalibrationError

if TYPE_CHECKING:
    from avheadd.calibration.alignment import align

__all__ = ["CalibrationError", "align"]


def __getattr__(name: str) -> object:
    """Imports the solver, and so scipy, on first use."""
    if name != "align":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from avheadd.calibration.alignment import align

    return align
