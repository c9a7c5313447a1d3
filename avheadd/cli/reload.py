"""Makes the running daemon read its config again, and restart the workers whose settings changed.
A bad config is refused, and the old one keeps running.

example:
  avheadd reload"""

import argparse

from avheadd.cli.common import add_endpoint, add_json, connect, print_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_endpoint(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    from avheadd.messages.requests import Reload

    with connect(args) as client:
        answer = client.request(Reload())
    if args.json:
        print_json(answer)
    else:
        print(f"Reloaded. Restarting: {', '.join(answer['restarted']) or 'nothing'}.")
    return 0
