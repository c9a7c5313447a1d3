"""Finds a head's state folder for commands that work without its daemon."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from avheadd import paths
from avheadd.cli.common import add_config

if TYPE_CHECKING:
    from avheadd.config import Config


def add_state(parser: argparse.ArgumentParser) -> None:
    add_config(parser)
    parser.add_argument("--state-dir", type=Path, metavar="DIR", help="the head's state folder; default: the config's")


def state_folder(args: argparse.Namespace) -> tuple["Config", Path]:
    """Works before there is a config, too."""
    from avheadd.config import Config
    from avheadd.daemon.options import Options

    options = Options(args.config, state_dir=args.state_dir)
    config = options.load() if args.config or paths.default_config().exists() else Config()
    folder = options.state_dir_for(config)
    assert folder, "only a simulation has none"
    return config, folder
