"""The sound cards, by names that last, and why a card can't be opened."""

import os
import re
from contextlib import suppress
from pathlib import Path

from avheadd.audio.devices import Input, find_input
from avheadd.errors import DeviceError
from avheadd.setup.presets import Preset

NODES, CARDS = Path("/dev/snd"), Path("/proc/asound")
SOUND_SERVERS = ("pulseaudio", "pipewire", "alsa-source")  # the last is the start of PulseAudio's threads' names

_HARDWARE = re.compile(r"(.*) \(hw:\d+(,\d+\))")


def check_raw_channels(card: Input, preset: Preset | None) -> None:
    if preset and card.channels <= preset.processed:
        raise DeviceError(
            f'"{card.name}" has {card.channels} channel(s), so it sends processed sound, which holds no direction. '
            f"Flash Seeed's six-channel firmware to the {preset.product}, then run `avheadd init` again."
        )


def is_hardware(card: Input) -> bool:
    return bool(_HARDWARE.fullmatch(card.name))


def lasting_name(card: Input) -> str:
    """Without the card's number, which changes from one boot to the next, unless only that tells it from another."""
    if parts := _HARDWARE.fullmatch(card.name):
        for name in (parts[1], f"{parts[1]} {parts[2]}"):
            with suppress(DeviceError):
                if find_input(name) == card:
                    return name
    return card.name


def card_troubles() -> list[str]:
    """PortAudio just leaves out a card that is forbidden or busy. The kernel tells which, and who has it."""
    troubles = []
    if any(not os.access(node, os.R_OK | os.W_OK) for node in NODES.glob("pcm*c")):
        troubles.append("You may not use the sound cards. Run `sudo usermod -aG audio $USER`, then log in again.")
    for status in sorted(CARDS.glob("card[0-9]*/pcm*c/sub0/status")):
        with suppress(OSError):
            if owner := re.search(r"owner_pid\s*: (\d+)", status.read_text()):
                card = (status.parents[2] / "id").read_text().strip()
                program = Path("/proc", owner[1], "comm").read_text(errors="replace").strip()
                served = program.startswith(SOUND_SERVERS)
                advice = (
                    "Close what records from it, or set its profile to Off in pavucontrol." if served else "Stop it."
                )
                troubles.append(f"The sound card {card} is busy: {program} (process {owner[1]}) has it. {advice}")
    return troubles
