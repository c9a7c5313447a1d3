"""What the audio worker publishes."""

from avheadd.messages.base import Message, Record


class Source(Record):
    id: int
    itd_s: float  # positive when the left microphone hears first
    azimuth_deg: float  # head frame, supposing that the source is in front and level
    confidence: float  # 0 to 1


class Sound(Message, kw_only=True):
    sources: list[Source]  # the current talker first


class Pcm(Message, kw_only=True):
    """Raw sound. `t` is the time of the last sample."""

    rate: int
    first: int  # the first sample's number since capture began; a jump means that samples were lost
    samples: bytes  # float32, left and right interleaved
