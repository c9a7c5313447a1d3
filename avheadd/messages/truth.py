"""What the simulator publishes. No stage may read it."""

from avheadd.messages.base import Message, Record, Vector


class TrueSource(Record, kw_only=True):
    id: int
    azimuth_deg: float  # base frame
    elevation_deg: float
    sounding: bool  # the pauses between its syllables or barks included
    lit: bool
    position: Vector  # of its light, in the base frame
    sound: str | None  # what it sounds like, by the scene's name
    colour: str | None


class Truth(Message, kw_only=True):
    """Where the head really points, and what is really there."""

    pan_deg: float
    tilt_deg: float
    sources: list[TrueSource]
