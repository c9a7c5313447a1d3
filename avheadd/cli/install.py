"""Sets up the systemd service: its unit, user, group, folders and udev rules. An existing config is kept.
An installation that the service can't reach, as in a home folder, is copied to /usr/local/lib/avheadd.

examples:
  sudo avheadd install
  sudo avheadd install --undo"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from avheadd.cli.common import printable, progress_bar

T = TypeVar("T")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--undo", action="store_true", help="remove the service; keep the config and what was learnt")
    parser.add_argument("--purge", action="store_true", help="remove the service, and delete those too")
    parser.add_argument("--root", type=Path, default=Path("/"), metavar="DIR", help="only place the files, under DIR")


def _track(files: Sequence[T]) -> Iterator[T]:
    with progress_bar() as progress:
        yield from progress.track(files, description="Copying")


def run(args: argparse.Namespace) -> int:
    from avheadd.service.install import install, uninstall

    root = args.root.resolve()
    for line in uninstall(root, args.purge) if args.undo or args.purge else install(root, _track):
        print(printable(line), flush=True)
    return 0
