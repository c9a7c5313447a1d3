"""Finds the microphones, cameras and serial ports, asks which are the head's, and writes a config.

With any device named by a flag, it asks nothing, and the parts that aren't named are off.

examples:
  avheadd init
  avheadd init --list
  avheadd init --mic USB --mic-spacing 16cm --left 0 --right 2 --port /dev/ttyUSB0
  avheadd init --preset respeaker-usb --side-by-side 0 --baseline 60mm"""

import argparse
import shlex
import sys
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from avheadd.cli.common import add_config, add_json, print_json
from avheadd.cli.terminal import read_line, show
from avheadd.config.servo import CONTROLLERS
from avheadd.errors import AvheaddError
from avheadd.paths import default_config
from avheadd.setup.presets import PRESETS

# Each flag, and the ones of which it needs one beside it.
NEEDS = {
    "mic_spacing": ("mic", "preset"),
    "channels": ("mic", "preset"),
    "left": ("right",),
    "right": ("left",),
    "size": ("left", "side_by_side"),
    "baseline": ("left", "side_by_side"),
    "fov": ("left", "side_by_side"),
    "driver": ("port",),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config(parser)
    parser.add_argument("--list", action="store_true", help="only list the devices")
    parser.add_argument("--force", action="store_true", help="replace a config that exists, keeping a backup")
    add_json(parser)
    audio = parser.add_argument_group("microphones")
    audio.add_argument("--mic", metavar="NAME", help="part of the sound card's name")
    audio.add_argument("--preset", choices=PRESETS, metavar="NAME", help="one of\n" + "\n".join(PRESETS))
    audio.add_argument("--mic-spacing", metavar="16cm", help="the distance between them")
    audio.add_argument("--channels", metavar="0,1", help="left and right, counted from 0")
    video = parser.add_argument_group("cameras, each by number or path")
    first = video.add_mutually_exclusive_group()
    first.add_argument("--side-by-side", metavar="CAMERA", help="a stereo camera with both eyes in one frame")
    first.add_argument("--left", metavar="CAMERA", help="the head's own left")
    video.add_argument("--right", metavar="CAMERA")
    video.add_argument("--size", metavar="640x480", help="of one eye; default: the camera's nearest to that")
    video.add_argument("--baseline", metavar="6cm", help="the distance between the lenses")
    video.add_argument("--fov", metavar="70", help="degrees across the picture")
    servos = parser.add_argument_group("servos")
    servos.add_argument("--port", help="the controller's serial port")
    servos.add_argument("--driver", choices=CONTROLLERS, help="default: avhead, our firmware")


def run(args: argparse.Namespace) -> int:
    from avheadd.config.writing import check_writable, replace_config
    from avheadd.setup.draft import render
    from avheadd.setup.interview import interview

    if args.list:
        return _list(args.json)
    path = args.config or default_config()
    check_writable(path)
    sections = _from_flags(args)
    if not sections and args.json:
        raise AvheaddError("With --json nothing is asked, so name the devices with flags, or add --list.")
    if path.exists() and not args.force:
        question = f"{path} exists, with any calibration. Replace it, keeping a backup? [y/N] "
        if sections or read_line(question).strip().lower() not in ("y", "yes"):
            raise AvheaddError(f"{path} exists, and is unchanged. To replace it, keeping a backup, add --force.")
    sections = sections or interview(SimpleNamespace(say=show, line=read_line))
    text = render(sections)
    backup = replace_config(path, text.encode())
    if args.json:
        print_json({"path": str(path), "backup": backup and str(backup), "config": sections})
    else:
        show(f"\nWrote {path}." + (f" The old one is {backup}." if backup else ""))
        _show_next_steps(args.config, sections.get("servo", {}).get("driver"))
    return 0


def _from_flags(args: argparse.Namespace) -> dict[str, dict[str, Any]]:
    from avheadd.setup.cameras import describe_camera
    from avheadd.setup.draft import absent, audio_section, typed, video_section
    from avheadd.setup.ports import lasting_port

    given = {name for name, value in vars(args).items() if value is not None}
    for flag in given & set(NEEDS):
        if not given & set(NEEDS[flag]):
            raise AvheaddError(f"--{flag} needs --{' or --'.join(NEEDS[flag])} too.".replace("_", "-"))

    def value(flag: str) -> Any:
        return typed(getattr(args, flag)) if flag in given else None

    sections = {}
    if given & {"mic", "preset"}:
        preset = PRESETS.get(args.preset)
        name = args.mic or (preset.name_part if preset else "")
        sections["audio"] = audio_section(name, preset, mic_spacing=value("mic_spacing"), channels=value("channels"))
    if given & {"left", "side_by_side"}:
        cameras = map(describe_camera, [args.left, args.right] if "left" in given else [args.side_by_side])
        sections["video"] = video_section([*cameras], value("size"), baseline=value("baseline"), fov_deg=value("fov"))
    if "port" in given:
        sections["servo"] = {"driver": args.driver or "avhead", "port": lasting_port(args.port)}
    for warning in absent(sections):
        print(f"avheadd init: {warning}", file=sys.stderr)
    return sections


def _list(as_json: bool) -> int:
    from avheadd.setup.cameras import list_cameras
    from avheadd.setup.interview import camera_label, card_label, stereo_inputs
    from avheadd.setup.ports import list_ports

    notes: list[str] = []
    cards, cameras, ports = stereo_inputs(notes.append), list_cameras(), list_ports()
    if as_json:
        found: dict[str, list[Any]] = {"microphones": cards, "cameras": cameras, "ports": ports}
        print_json({kind: [each._asdict() for each in devices] for kind, devices in found.items()} | {"notes": notes})
        return 0
    listing = {
        "Microphones": [*map(card_label, cards), *notes],
        "Cameras": [*map(camera_label, cameras)],
        "Serial ports": [f"{port.path}  {port.description}" for port in ports],
    }
    for kind, labels in listing.items():
        show(kind)
        show("\n".join(labels) or "none", "  ")
    return 0


def _show_next_steps(config: Path | None, driver: str | None) -> None:
    flag = f" --config {shlex.quote(str(config))}" if config else ""
    show("Next:")
    if driver == "avhead":
        show(f"avheadd firmware flash{flag}   (once, for a new board)", "  ")
    show(f"avheadd doctor{flag}", "  ")
