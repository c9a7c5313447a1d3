"""Runs the head until Ctrl-C or SIGTERM. SIGHUP reloads the config.

examples:
  avheadd run --sim
  avheadd run --config head.toml --endpoint tcp://127.0.0.1:7700"""

import argparse
import sys
from contextlib import ExitStack
from pathlib import Path

from avheadd.cli.common import add_config, duration


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config(parser)
    parser.add_argument("--sim", nargs="?", const="default", metavar="SCENE", help="simulate; a scene's name or file")
    parser.add_argument("--endpoint", metavar="URL", help="where to publish: ipc://PATH or tcp://127.0.0.1:PORT")
    parser.add_argument("--for", dest="seconds", type=duration, metavar="30s", help="stop after this long")
    parser.add_argument("--state-dir", type=Path, metavar="DIR", help="where to keep what is learnt")
    parser.add_argument("--quiet", action="store_true", help="don't show what the head hears, sees and decides")


def run(args: argparse.Namespace) -> int:
    from avheadd.cli.narration import narrating
    from avheadd.daemon.journal import start_logging
    from avheadd.daemon.options import Options
    from avheadd.daemon.supervisor import Supervisor

    start_logging()
    with ExitStack() as stack:
        supervisor = stack.enter_context(Supervisor(Options(args.config, args.sim, args.endpoint, args.state_dir)))
        if not args.quiet and (args.sim or sys.stdout.isatty()):
            stack.enter_context(narrating(supervisor.endpoint))
        supervisor.run(args.seconds)
    return 0
