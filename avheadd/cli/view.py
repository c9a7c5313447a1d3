"""Serves a live page of what the head hears, sees and decides. Whoever has the printed address can watch the
cameras and point the head.

examples:
  avheadd view
  ssh -L 8700:127.0.0.1:8700 robot avheadd view    # for a browser on another computer"""

import argparse
import sys
from functools import partial

from avheadd.cli.common import add_endpoint, add_json, print_json
from avheadd.errors import AvheaddError

USUAL_PORT = 8700
PATIENCE_S = 2.0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--listen", default="127.0.0.1", metavar="ADDRESS", help="default: this computer only")
    parser.add_argument("--port", type=int, metavar="N", help=f"default: {USUAL_PORT}, or if that is taken any")
    add_endpoint(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    from avheadd.bus.endpoints import is_loopback
    from avheadd.client import Client
    from avheadd.view.server import ViewServer, lasting_token

    new_client = partial(Client, args.endpoint, key=args.key, timeout=PATIENCE_S)
    new_client().close()  # a bad endpoint or key is refused here, and not in the page
    token = lasting_token()
    for port in (USUAL_PORT, 0) if args.port is None else (args.port,):
        try:
            server = ViewServer(args.listen, port, token, new_client)
            break
        except (OSError, OverflowError) as error:
            failure = f"Can't listen on {args.listen} port {port}: {error}. Choose another with --listen or --port."
    else:
        raise AvheaddError(failure)
    with server:
        if not is_loopback(args.listen):
            print("The page is not encrypted. On a network that you don't trust, use ssh -L.", file=sys.stderr)
        if args.json:
            print_json({"url": server.url})
        else:
            print(f"Live view: {server.url}", flush=True)
        server.serve_forever(poll_interval=3600)
    return 0
