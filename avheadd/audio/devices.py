"""Finds and opens a sound card through PortAudio."""

import ctypes
from contextlib import suppress
from types import ModuleType
from typing import Any, NamedTuple

from avheadd.audio.tuning import hop_samples
from avheadd.config.audio import Audio
from avheadd.errors import DeviceError

USUAL_RATES = (48_000, 44_100, 32_000, 16_000, 96_000, 88_200, 24_000, 22_050, 192_000, 8000)
BUFFER_S = 0.2  # how long the worker may be held up without losing sound
BUFFER_PERIODS = 32
IN_USE = "It may be unplugged or in use by another program, or this user may not be in the `audio` group."


class Input(NamedTuple):
    number: int
    name: str
    channels: int
    rate: int  # the one that it prefers


def portaudio() -> ModuleType:
    """Importing sounddevice scans the cards, once and for all, so only the process that captures may do it."""
    try:
        import sounddevice
    except Exception as error:  # OSError without the library, or the module's own error if PortAudio can't start
        raise DeviceError(
            f"Can't load PortAudio: {error}. Install it (`sudo apt install libportaudio2`), and check that the sound "
            "server is running if there is one."
        ) from None
    module: ModuleType = sounddevice
    return module


def _input(info: dict[str, Any]) -> Input:
    return Input(info["index"], info["name"], info["max_input_channels"], round(info["default_samplerate"]))


def list_inputs() -> list[Input]:
    return [_input(info) for info in portaudio().query_devices() if info["max_input_channels"]]


def find_input(device: str | int) -> Input:
    sounddevice = portaudio()
    try:
        return _input(sounddevice.query_devices(device, "input"))
    except (ValueError, OverflowError, sounddevice.PortAudioError) as error:
        names = ", ".join(f'"{found.name}"' for found in list_inputs()) or "none"
        if str(error).startswith("Multiple"):
            problem = f"Several sound inputs match {device!r}. Put more of the name in audio.device."
        else:
            problem = f"No sound input matches {device!r}. {IN_USE} Otherwise, correct audio.device."
        raise DeviceError(f"{problem} Inputs found: {names}.") from None


def _wake_every_hop() -> None:
    """ALSA hands over sound a period at a time, and PortAudio would split the buffer into only four. sounddevice
    doesn't wrap the call that changes this, and a PortAudio built without ALSA lacks it."""
    with suppress(OSError, AttributeError):
        ctypes.CDLL("libportaudio.so.2").PaAlsa_SetNumPeriods(BUFFER_PERIODS)


def open_stream(card: Input, settings: Audio) -> Any:
    """A running sounddevice.RawInputStream, at the preferred rate or else at one that the card offers. PortAudio
    converts from the card's widest sample format."""
    sounddevice, needed = portaudio(), max(settings.channels) + 1
    if card.channels < needed:
        raise DeviceError(
            f'"{card.name}" has {card.channels} input channel(s), too few for audio.channels = '
            f"{list(settings.channels)}, which counts from 0. Correct that, or use a card with two microphones."
        )
    _wake_every_hop()
    refusal = None
    for rate in dict.fromkeys((settings.rate, card.rate, *USUAL_RATES)):
        for channels in dict.fromkeys((needed, card.channels)):
            form = {"device": card.number, "samplerate": rate, "channels": channels, "dtype": "float32"}
            try:
                sounddevice.check_input_settings(**form)
                stream = sounddevice.RawInputStream(**form, blocksize=hop_samples(rate), latency=BUFFER_S)
                stream.start()
            except sounddevice.PortAudioError as error:
                refusal = refusal or error
            else:
                return stream
    raise DeviceError(f'Can\'t record from "{card.name}": {refusal}. {IN_USE}')
