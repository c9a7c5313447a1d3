"""The microphone arrays that we know. Which of a pair is on the left depends on the mounting; `doctor` finds out."""

from typing import NamedTuple


class Preset(NamedTuple):
    product: str
    name_part: str  # of the card's name
    channels: tuple[int, int]
    mic_spacing: float
    rate: int
    processed: int = 0  # how many of its first channels are beamformed, and so hold no direction


PRESETS = {
    "respeaker-usb": Preset("ReSpeaker USB 4-Mic Array", "ReSpeaker 4 Mic Array", (1, 3), 0.064, 16_000, processed=1),
    "respeaker-xvf3800": Preset("ReSpeaker XVF3800", "XVF3800", (3, 2), 0.066, 16_000, processed=2),
    "respeaker-2mic-hat": Preset("ReSpeaker 2-Mics Pi HAT", "2mic", (0, 1), 0.058, 48_000),
    "respeaker-4mic-hat": Preset("ReSpeaker 4-Mic Array for Raspberry Pi", "4mic", (0, 2), 0.081, 48_000),
}


def preset_for(card_name: str) -> Preset | None:
    return next((preset for preset in PRESETS.values() if preset.name_part.lower() in card_name.lower()), None)
