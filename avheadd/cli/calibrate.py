"""Calibrates the head, and writes the result into its config. The daemon may be running or not.

Do the cameras first (--chessboard or --import), then the microphones (--record), then the neck (--sweep).

examples:
  avheadd-calibrate --chessboard 9x6 --square 25mm
  avheadd-calibrate --noise noise.wav
  avheadd-calibrate --record 60s --speaker-offset 14cm
  avheadd-calibrate --sim --record 60s"""

import argparse

from avheadd import __version__
from avheadd.cli import calibrate_microphones, calibrate_stereo
from avheadd.cli.common import add_config, add_json, new_parser, run_guarded

PROGRAM = "avheadd-calibrate"


def main(argv: list[str] | None = None) -> int:
    parser = new_parser(PROGRAM, __doc__)
    actions = parser.add_argument_group("what to do").add_mutually_exclusive_group(required=True)
    calibrate_microphones.add_arguments(parser, actions)
    calibrate_stereo.add_arguments(parser, actions)
    _add_shared_arguments(parser)
    args = parser.parse_args(argv)
    part = calibrate_microphones if calibrate_microphones.chosen(args) else calibrate_stereo
    return run_guarded(PROGRAM, lambda: part.run(args))


def _add_shared_arguments(parser: argparse.ArgumentParser) -> None:
    add_config(parser)
    parser.add_argument("--sim", nargs="?", const="", metavar="SCENE", help="simulate; writes ./avheadd-sim.toml")
    parser.add_argument("--endpoint", metavar="URL", help="the daemon's; default: yours, else the service's")
    parser.add_argument("--dry-run", action="store_true", help="show the result, and leave the config as it is")
    parser.add_argument("--force", action="store_true", help="overwrite an output file that exists")
    add_json(parser)
    parser.add_argument("--version", action="version", version=f"{PROGRAM} {__version__}")
