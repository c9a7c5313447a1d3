"""Runs the head until Ctrl-C or SIGTERM. SIGHUP reloads the config.

examples:
  avheadd run --sim
  avheadd run --config head.toml --endpoint tcp://127.0.0.1:7700"""

import argparse
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from avheadd.cli.common import add_config, duration


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config(parser)
    parser.add_argument("--sim", nargs="?", const="default", metavar="SCENE", help="simulate; a scene's name or file")
    parser.add_argument("--endpoint", metavar="URL", help="where to publish: ipc://PATH or tcp://127.0.0.1:PORT")
    parser.add_argument("--for", dest="seconds", type=duration, metavar="30s", help="stop after this long")
    parser.add_argument("--state-dir", type=Path, metavar="DIR", help="where to keep what is learnt")
    parser.add_argument("--view", action="store_true", help="also serve the live page, and print its address")
    parser.add_argument("--quiet", action="store_true", help="don't show what the head hears, sees and decides")


@contextmanager
def _viewing(endpoint: str) -> Iterator[None]:
    """In a process of its own, so that a page never delays the supervisor."""
    from avheadd.daemon.scheduling import die_with

    command = [sys.executable, "-P", "-m", "avheadd", "view", "--endpoint", endpoint]
    with subprocess.Popen(command, preexec_fn=partial(die_with, os.getpid())) as view:
        try:
            yield
        finally:
            view.terminate()


def run(args: argparse.Namespace) -> int:
    from avheadd.cli.narration import narrating
    from avheadd.daemon.journal import start_logging
    from avheadd.daemon.options import Options
    from avheadd.daemon.supervisor import Supervisor

    start_logging()
    with ExitStack() as stack:
        supervisor = stack.enter_context(Supervisor(Options(args.config, args.sim, args.endpoint, args.state_dir)))
        if args.view:
            stack.enter_context(_viewing(supervisor.endpoint))
        if not args.quiet and (args.sim or sys.stdout.isatty()):
            stack.enter_context(narrating(supervisor.endpoint))
        supervisor.run(args.seconds)
    return 0
