"""What the simulator publishes. No stage may read it."""

from avheadd.messages.base import Message, Record


class TrueSource(Record):
    id: int
    azimuth_deg: float  # base frame
    elevation_deg: float
    sounding: bool


class Truth(Message, kw_only=True):
    pan_deg: float
    tilt_deg: float
    sources: list[TrueSource]
