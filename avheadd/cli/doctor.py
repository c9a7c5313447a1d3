"""Checks the head one part at a time, and says how to mend what fails. Exits 0 if nothing does, and otherwise 1.

At a terminal it also checks left and right with you, finds each servo's centre and safe travel, and writes those to
the config. Stop the daemon first, since it holds the devices. Ctrl-C leaves the config as it was.

examples:
  avheadd doctor
  avheadd doctor --only servo
  avheadd doctor --sim --dry-run"""

import argparse
import os
import sys
from contextlib import ExitStack
from typing import TYPE_CHECKING, NoReturn

from avheadd.cli.common import add_config, add_json, print_json
from avheadd.cli.terminal import show, single_keys
from avheadd.errors import AvheaddError

if TYPE_CHECKING:
    from avheadd.calibration.target import Target
    from avheadd.setup.checkup import Finding, Parts, User

SECTIONS = ("audio", "video", "servo")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config(parser)
    parser.add_argument("--only", choices=SECTIONS, help="check just this part")
    parser.add_argument("--no-questions", action="store_true", help="only the checks that need nobody")
    parser.add_argument("--dry-run", action="store_true", help="leave the config as it is")
    parser.add_argument("--sim", nargs="?", const="default", metavar="SCENE", help="simulate the head, and you")
    add_json(parser)


def _show_finding(finding: "Finding") -> None:
    show(finding.text, f"{finding.level.upper() if finding.level == 'failed' else finding.level:8}{finding.part:13}")


def _head_and_user(args: argparse.Namespace, target: "Target", stack: ExitStack) -> tuple["Parts", "User | None"]:
    if args.sim:
        from avheadd.setup.simulated import SimulatedParts, SimulatedUser
        from avheadd.sim.scene import load_scene

        parts = SimulatedParts(load_scene(args.sim))
        return parts, None if args.no_questions else SimulatedUser(parts, (lambda _: None) if args.json else show)

    from avheadd.cli.keyboard import Keyboard
    from avheadd.daemon.options import Options
    from avheadd.setup.hardware import Hardware

    if target.endpoint:
        raise AvheaddError(
            f"A daemon is running at {target.endpoint}. Stop it first (`sudo systemctl stop avheadd` for the service), "
            "or see what it finds itself with `avheadd status`."
        )
    state_dir = Options(target.path).state_dir_for(target.config)
    assert state_dir
    errors = os.dup(sys.stderr.fileno())  # PortAudio may hang while the real one is muted

    def abandon(why: str) -> NoReturn:
        stack.close()
        os.write(errors, f"avheadd doctor: {why}\n".encode())
        os._exit(1)

    hardware = Hardware(target.config, state_dir, abandon)
    if args.no_questions or args.json or not sys.stdin.isatty():
        return hardware, None
    stack.enter_context(single_keys())
    return hardware, Keyboard()


def run(args: argparse.Namespace) -> int:
    from avheadd.calibration.target import find_target
    from avheadd.setup.checkup import Checkup
    from avheadd.setup.doctor import examine

    target = find_target(args.config, args.sim, None, args.dry_run)
    with ExitStack() as stack:
        parts, user = _head_and_user(args, target, stack)
        if user:
            target.check_writable()
        checkup = Checkup(parts, (lambda _: None) if args.json else _show_finding)
        examine(checkup, target.config, user, [args.only] if args.only else SECTIONS)
    notes = target.save(checkup.changes).notes if checkup.changes else []
    if args.json:
        findings = [finding._asdict() for finding in checkup.findings]
        print_json({"ok": not checkup.failed(), "findings": findings, "changes": checkup.changes})
    else:
        verdict = "Mend what failed, then run this again." if checkup.failed() else "Nothing failed."
        show("\n".join(["", *notes, verdict]))
    return int(checkup.failed())
