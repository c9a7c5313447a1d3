"""A first config: its sections from the user's choices, then its text."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomlkit

from avheadd.audio.devices import Input, find_input
from avheadd.config import FORMAT_VERSION, Config
from avheadd.config.reading import parse
from avheadd.config.servo import CONTROLLERS
from avheadd.config.validation import validate
from avheadd.errors import ConfigError, DeviceError
from avheadd.setup.cameras import CameraDevice, best_size
from avheadd.setup.microphones import check_raw_channels, lasting_name
from avheadd.setup.presets import Preset, preset_for

Table = dict[str, Any]

HEADING = "Written by `avheadd init`. `avheadd doctor` checks it; docs/config.md lists every setting."
COMMENTS = {
    "audio.device": "parts of the sound card's name",
    "audio.channels": "the head's own left and right, counted from 0",
    "audio.mic_spacing": "metres between the two microphones",
    "audio.rate": "samples a second",
    "video.left": "the head's own left",
    "video.side_by_side": "both eyes in one frame",
    "video.width": "of one eye, in pixels",
    "video.baseline": "metres between the lenses, until calibrated",
    "video.fov_deg": "across the picture, until calibrated",
    "servo.driver": ", ".join(CONTROLLERS),
    "servo.port": "`avheadd doctor` finds each axis's centre and travel",
}


def typed(text: str) -> Any:
    """As if it stood in the config, where `16` is a number, `16cm` is text, and `1,3` or `640x480` is a list."""
    if re.fullmatch(r"[\s\[]*\d+\s*[,x]\s*\d+[\s\]]*", text):
        return [int(number) for number in re.findall(r"\d+", text)]
    try:
        return float(text)
    except ValueError:
        return text


def checked(name: str, table: Table) -> Table:
    """The section with its units resolved. Raises ConfigError with the same advice as for a file."""
    section = getattr(validate({name: table}, Config), name)
    return {key: getattr(section, key) for key in table}


def audio_section(card: Input | str, preset: Preset | None, **given: Any) -> Table:
    """A name that matches no card now is written as it is."""
    if isinstance(card, str):
        with suppress(DeviceError):
            card = find_input(int(card) if card.isdecimal() else card)
    table: Table = {"device": card, "channels": (0, 1)}
    if isinstance(card, Input):
        check_raw_channels(card, preset)
        table["device"] = lasting_name(card)
        if (known := preset_for(card.name)) and not preset and known.processed and not given.get("channels"):
            raise ConfigError(
                f"That is a {known.product}, whose first channels hold no direction. Give its --preset, or --channels."
            )
    if preset:
        table |= {"channels": preset.channels, "mic_spacing": preset.mic_spacing, "rate": preset.rate}
    table |= {key: value for key, value in given.items() if value is not None}
    if "mic_spacing" not in table:
        raise ConfigError("Measure the distance between the microphones, and give it as in --mic-spacing 16cm.")
    return checked("audio", table)


def video_section(cameras: list[CameraDevice], size: Any = None, **given: Any) -> Table:
    """From one side-by-side camera, or the left and the right."""
    table: Table
    if len(cameras) == 1:
        table, sizes = {"side_by_side": cameras[0].path}, cameras[0].eye_sizes
        if cameras[0].sizes and not sizes and not size:
            raise ConfigError(f"{cameras[0].path} has no side-by-side frame. Name two cameras, or one eye's --size.")
    else:
        left, right = cameras
        table, sizes = {"left": left.path, "right": right.path}, [size for size in left.sizes if size in right.sizes]
        if Path(left.path).resolve() == Path(right.path).resolve():
            raise ConfigError("Left and right are the same camera. Name another, or use --side-by-side.")
    if size is not None and not isinstance(size, list):
        raise ConfigError("Give the size as in --size 640x480.")
    table["width"], table["height"] = size or best_size(sizes)
    return checked("video", table | {key: value for key, value in given.items() if value is not None})


def absent(sections: dict[str, Table]) -> Iterator[str]:
    """A config may be written before its devices are plugged in, but a slip of the keys shouldn't pass unnoticed."""
    if "audio" in sections:
        try:
            find_input(sections["audio"]["device"])
        except DeviceError as error:
            yield str(error)
    for table in sections.values():
        for key in ("left", "right", "side_by_side", "port"):
            if key in table and not Path(table[key]).exists():
                yield f"There is no {table[key]} now. Plug it in, or see `avheadd init --list`."


def render(sections: dict[str, Table]) -> str:
    document = tomlkit.document()
    document.add(tomlkit.comment(HEADING))
    document["version"] = FORMAT_VERSION
    for name, settings in sections.items():
        table = document[name] = tomlkit.table()
        for key, value in settings.items():
            item = tomlkit.item(round(value, 6) if isinstance(value, float) else value)
            table[key] = item.comment(comment) if (comment := COMMENTS.get(f"{name}.{key}")) else item
    text = document.as_string()
    parse(text, Config, "The new config")
    return text
