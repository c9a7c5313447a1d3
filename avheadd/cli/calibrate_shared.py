"""What each action of `avheadd-calibrate` begins and ends with."""

import argparse
import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from avheadd.cli.common import print_json

if TYPE_CHECKING:
    from avheadd.calibration.target import Target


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
