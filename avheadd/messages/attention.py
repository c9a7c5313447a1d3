"""What the fusion worker publishes."""

from typing import Literal

from avheadd.messages.base import Message, Record


class Object(Record, kw_only=True):
    id: int
    azimuth_deg: float  # base frame
    elevation_deg: float | None  # None until it has been seen
    distance: float | None
    sounding: bool
    visible: bool
    reachable: bool = True  # False beyond the pan limit
    age_s: float = 0.0  # since it was last heard or seen
    audio: str | None  # its sound's label
    visual: str | None  # its look's label
    inferred: Literal["audio", "visual"] | None  # the label that comes from the map and not from a sensor
    confidence: float
    turn: bool
    reason: str  # why the head does or doesn't turn, in words


class Objects(Message, kw_only=True):
    objects: list[Object]  # the one that the head attends to first, then the sounds, then the rest of the map


class Belief(Message, kw_only=True):
    """Where the current sound is, over the full circle."""

    probability: list[float]  # equal steps of base-frame azimuth, from -180 degrees; flat in silence
    object: int | None = None  # the id in `objects` of what is heard


class Gaze(Message, kw_only=True):
    """Where the head is told to point."""

    pan_deg: float
    tilt_deg: float
    object: int | None = None  # the id in `objects` of what it looks at
    reason: str = ""  # in words


class Trace(Message, kw_only=True):
    """One input of the fusion stage, in the order that it saw them, for replay. `t` is when."""

    topic: str  # of the message, or "tick", or "start" for the state that a trace begins with
    payload: bytes = b""  # the message as it was sent, or that state
