"""Builds the servo controller's firmware, or flashes it to an Arduino Uno or Nano.

It needs these Debian packages: make gcc-avr avr-libc avrdude

examples:
  avheadd firmware flash --port /dev/ttyUSB0
  avheadd firmware build --output build"""

import argparse
from pathlib import Path

from avheadd.cli.common import add_config
from avheadd.errors import AvheaddError
from avheadd.paths import default_config
from avheadd.setup import firmware


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", choices=("build", "flash"))
    parser.add_argument("--output", type=Path, default=Path(), metavar="DIR", help="where `build` puts its files")
    parser.add_argument("--port", type=Path, help="the board's serial port; default: the config's")
    parser.add_argument("--board", choices=firmware.BOARDS, help="default: try each bootloader")
    add_config(parser)


def run(args: argparse.Namespace) -> int:
    if args.action == "build":
        print(*firmware.build(args.output), sep="\n")
    else:
        firmware.flash(args.port or _configured_port(args.config), args.board)
        print("Flashed. Next: avheadd doctor")
    return 0


def _configured_port(path: Path | None) -> Path:
    """Never a guess: the only board plugged in may be someone's 3-D printer."""
    from avheadd.config.reading import load_config
    from avheadd.setup.ports import list_ports

    if path or default_config().exists():
        servo = load_config(path or default_config()).servo
        if servo and servo.driver == "avhead":
            return Path(servo.port)
    found = ", ".join(port.path for port in list_ports()) or "none, so plug it in"
    raise AvheaddError(f"Name the board's port with --port. USB serial ports: {found}.")
