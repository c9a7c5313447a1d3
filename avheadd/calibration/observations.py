"""From the daemon's messages to the solver's arrays."""

from avheadd.messages.base import Message, Vector
from avheadd.messages.hearing import Sound, Source
from avheadd.messages.seeing import Blob, Blobs
from avheadd.units import SECOND

FRESH_S = 0.06  # an older delay is the locator's memory of a sound that has stopped


def torch_in(message: Message) -> Blob | None:
    return message.blobs[0] if isinstance(message, Blobs) and message.blobs else None


def noise_in(message: Message) -> Source | None:
    sources = message.sources if isinstance(message, Sound) else ()
    return next((source for source in sources if source.age_s < FRESH_S), None)


class Observations:
    """Times are in seconds."""

    def __init__(self) -> None:
        self.video_t: list[float] = []
        self.uvd: list[Vector] = []
        self.audio_t: list[float] = []
        self.itd_s: list[float] = []

    def add(self, message: Message) -> None:
        t = message.t / SECOND
        if (torch := torch_in(message)) and self.video_t[-1:] != [t]:
            self.video_t.append(t)
            self.uvd.append(torch.uvd)
        elif noise := noise_in(message):
            self.audio_t.append(t - noise.age_s)
            self.itd_s.append(noise.itd_s)
