"""Calibrates the head, and writes the result into its config. The daemon may be running or not.

Do the cameras first (--chessboard or --import), then the microphones (--record), then the neck (--sweep).

examples:
  avheadd-calibrate --chessboard 9x6 --square 25mm
  avheadd-calibrate --noise noise.wav
  avheadd-calibrate --record 60s --speaker-offset 14cm
  avheadd-calibrate --sim --record 60s"""

import argparse
import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from avheadd import __version__
from avheadd.cli.common import add_config, add_json, new_parser, print_json, run_guarded

if TYPE_CHECKING:
    from avheadd.calibration.target import Target

PROGRAM = "avheadd-calibrate"


def main(argv: list[str] | None = None) -> int:
    from avheadd.cli import calibrate_microphones, calibrate_stereo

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


def target_of(args: argparse.Namespace, usual_scene: str) -> "Target":
    """The head that the flags name, whose config we may write. A bare --sim means `usual_scene`."""
    from avheadd.calibration.target import find_target

    target = find_target(
        args.config, None if args.sim is None else args.sim or usual_scene, args.endpoint, args.dry_run
    )
    target.check_writable()
    if target.scene and args.sim is None:
        say(f"The daemon at {target.endpoint} is a simulation, so this calibrates the simulated head.")
    return target


def say(text: str) -> None:
    """Instructions go to standard error, so that standard output holds only the result."""
    print(text, file=sys.stderr, flush=True)


def conclude(
    args: argparse.Namespace,
    target: "Target",
    changes: Mapping[str, Any],
    figures: Mapping[str, Any],
    words: Sequence[str],
) -> int:
    """Saves `changes`, and prints the result: `figures` with --json, otherwise `words`."""
    saved = target.save(changes)
    if args.json:
        outcome = {"written": saved.written, "backup": saved.backup and str(saved.backup), "reloaded": saved.reloaded}
        print_json({**figures, "config": str(target.path), **outcome})
        say("\n".join(saved.notes))
    else:
        print("\n".join([*words, *saved.notes]))
    return 0
