"""Prints a topic's messages as they come, one a line, until Ctrl-C.

examples:
  avheadd echo sound
  avheadd echo objects pose --json --count 10"""

import argparse
from itertools import islice

from avheadd.cli.common import add_endpoint, add_json, connect, print_message_json
from avheadd.messages.topics import PUBLIC_NAMES
from avheadd.units import SECOND

BOOKKEEPING = ("t", "seq", "run", "arrived")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("topics", nargs="+", choices=PUBLIC_NAMES, metavar="TOPIC", help=", ".join(PUBLIC_NAMES))
    parser.add_argument("--count", "-n", type=_count, metavar="N", help="stop after this many")
    add_endpoint(parser)
    add_json(parser)


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} should be a whole number")
    return int(text)


def _brief(value: object) -> str:
    if isinstance(value, dict):
        return (
            "{" + " ".join(f"{key if key.isidentifier() else repr(key)}={_brief(v)}" for key, v in value.items()) + "}"
        )
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_brief, value))}]"
    return f"{value:.4g}" if isinstance(value, float) else repr(value)


def run(args: argparse.Namespace) -> int:
    import msgspec

    with connect(args) as client:
        messages = client.messages(*args.topics)
        client.timeout = None  # the daemon was there, so wait through its restarts
        for message in islice(messages, args.count):
            if args.json:
                print_message_json(message)
            else:
                fields = msgspec.to_builtins(message)
                body = _brief({key: value for key, value in fields.items() if key not in BOOKKEEPING})
                print(f"{message.t / SECOND:.3f} {message.topic_name} {body[1:-1]}", flush=True)
    return 0
