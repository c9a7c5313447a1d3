"""What the servo worker publishes."""

from avheadd.messages.base import Message


class Pose(Message, kw_only=True):
    """Where the head points at `t`: measured, or else best known."""

    pan_deg: float
    tilt_deg: float
    moving: bool = False  # the motors are running
    measured: bool = False
