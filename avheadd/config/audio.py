from typing import Annotated, Literal

from avheadd.config.section import Section, about

Channel = Annotated[int, about("", ge=0, le=63)]
HeadShape = Literal["open", "solid"]


class Audio(Section, frozen=True, kw_only=True):
    """The two microphones."""

    device: Annotated[str | int, about("Part of the sound card's name, or its PortAudio number.")] = "default"
    channels: Annotated[tuple[Channel, Channel], about("The left and right microphone, counted from 0.")] = (0, 1)
    mic_spacing: Annotated[float, about("Distance between the two microphones.", "m", ge=0.02, le=1.0)]
    head: Annotated[HeadShape, about("`solid` if sound must bend round a head to reach the far microphone.")] = "open"
    rate: Annotated[int, about("Preferred sample rate.", "Hz", ge=8000, le=192_000)] = 48_000

    def __post_init__(self) -> None:
        if self.channels[0] == self.channels[1]:
            raise ValueError("channels must name two different microphones, such as [0, 1]")
