"""The `avheadd` command. Each subcommand's module has `add_arguments(parser)` and `run(args) -> int`, and its
docstring is its help. Only the chosen one is imported, so that `--help` is quick."""

import argparse
import sys
from importlib import import_module

from avheadd import __version__
from avheadd.cli.common import new_parser, run_guarded

COMMANDS = {
    "run": "run the head, real or simulated",
    "init": "find the devices and write a config",
    "doctor": "check each part, and find the servos' travel",
    "install": "set up the systemd service",
    "firmware": "build or flash the servo controller's firmware",
    "keys": "make keys for programs on other computers",
    "status": "show how the daemon and its workers are doing",
    "reload": "make the daemon read its config again",
    "echo": "print a topic's messages",
    "look": "point the head",
    "view": "serve a live page",
    "teach": "teach the head a sound",
    "models": "fetch the neural models for sounds and faces",
    "memory": "inspect, freeze, save, restore or reset what the head has learnt",
    "locate": "find the bearings of sounds in files",
    "record": "record the daemon to an MCAP file",
    "replay": "run a recording through the stages again",
    "export": "convert a recording to JSON MCAP or CSV",
}


def main(argv: list[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    listing = "\n".join(f"  {name:10}{summary}" for name, summary in COMMANDS.items())
    parser = new_parser(
        "avheadd",
        f"Audio-visual attention for a robot head.\n\ncommands:\n{listing}\n\n"
        "`avheadd COMMAND --help` says more. Calibration is `avheadd-calibrate`.\n\nexample:\n  avheadd run --sim",
    )
    parser.usage = "avheadd COMMAND [ARGUMENTS]"
    parser.add_argument("--version", action="version", version=f"avheadd {__version__}")
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND", help=argparse.SUPPRESS)
    if not argv:
        parser.print_help(sys.stderr)
        return 2
    name = parser.parse_args(argv[:1]).command

    def run() -> int:
        command = import_module(f"avheadd.cli.{name}")
        arguments = new_parser(f"avheadd {name}", command.__doc__)
        command.add_arguments(arguments)
        return int(command.run(arguments.parse_intermixed_args(argv[1:])))

    return run_guarded(f"avheadd {name}", run)
