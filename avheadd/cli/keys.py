"""Makes a key for a program on another computer, and the daemon's own the first time. With no NAME, lists the keys.

permissions:
  read     subscribe to the public topics
  score    send a classifier's scores
  media    ask for raw sound and pictures
  control  move the head, and change what it has learnt

examples:
  avheadd keys laptop
  avheadd keys gpu --allow read,media,score"""

import argparse
from pathlib import Path
from typing import cast, get_args

from avheadd import paths
from avheadd.cli.common import add_config, add_json, print_json, printable
from avheadd.errors import AvheaddError
from avheadd.messages.requests import Permission


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="whom the key is for")
    parser.add_argument("--allow", type=_permissions, default=("read",), metavar="LIST", help="default: read")
    parser.add_argument("--output", type=Path, metavar="FILE", help="default: NAME.key")
    parser.add_argument("--revoke", action="store_true", help="withdraw NAME's key")
    add_config(parser)
    add_json(parser)


def _permissions(text: str) -> tuple[Permission, ...]:
    words = tuple(dict.fromkeys(["read", *text.replace(",", " ").split()]))
    for word in words:
        if word not in get_args(Permission):
            raise argparse.ArgumentTypeError(f"{word!r} is not one of {', '.join(get_args(Permission))}")
    return cast(tuple[Permission, ...], words)


def run(args: argparse.Namespace) -> int:
    from avheadd.bus.keys import KeyStore

    config = args.config or paths.default_config()
    store, advice = KeyStore(config), ""
    if args.revoke:
        if not args.name:
            raise AvheaddError("Say whose key to withdraw, as in `avheadd keys laptop --revoke`.")
        store.revoke(args.name)
        advice = "Its requests are refused from now on. To end a subscription that is open, restart the daemon."
    elif args.name:
        output = args.output or Path(f"{args.name}.key")
        store.issue(args.name, args.allow, output)
        advice = (
            f"Move {output} to that computer, and keep it secret. There, run for example:\n"
            f"  avheadd status --endpoint tcp://THIS-COMPUTER:7700 --key {output.name}\n"
            f"The daemon listens to other computers when it starts with a [remote] section in {config}."
        )
    grants = {name: grant.allow for name, grant in store.grants().items()}
    if args.json:
        print_json(grants)
    else:
        lines = [f"{printable(name):20}{', '.join(allow)}" for name, allow in grants.items()]
        print("\n".join([*(lines or ["No keys."]), advice]).rstrip())
    return 0
