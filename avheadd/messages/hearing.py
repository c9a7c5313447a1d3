"""What the audio worker publishes."""

from avheadd.messages.base import Message, Record


class Source(Record):
    id: int
    itd_s: float  # positive when the left microphone hears first
    azimuth_deg: float  # head frame, supposing that the source is in front and level
    confidence: float  # 0 to 1: the chance that the bearing is within 10 degrees
    age_s: float = 0.0  # the bearing is where the source was this long before `t`; it grows while the source pauses


class Sound(Message, kw_only=True):
    """What is heard. `t` is the time of the last sample analysed."""

    sources: list[Source]  # the current talker first


class Pcm(Message, kw_only=True):
    """Raw sound. `t` is the time of the last sample."""

    rate: int
    first: int  # the first sample's number since capture began; a jump means that samples were lost
    samples: bytes  # float32, left and right interleaved
