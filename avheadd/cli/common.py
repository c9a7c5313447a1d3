"""What the commands share: argument types, the usual flags, errors, JSON and progress."""

import argparse
import io
import os
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from avheadd.errors import AvheaddError, NoDaemonError, missing_library
from avheadd.units import parse_quantity

if TYPE_CHECKING:
    from rich.progress import Progress

    from avheadd.client import Client
    from avheadd.messages.base import Message

CLEAR_LINE = "\r\x1b[K"


def new_parser(program: str, description: str | None) -> argparse.ArgumentParser:
    return argparse.ArgumentParser(program, description=description, formatter_class=argparse.RawTextHelpFormatter)


def _quantity(text: str, unit: str) -> float:
    try:
        return parse_quantity(text, unit)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def angle(text: str) -> float:
    return _quantity(text, "deg")


def _positive(text: str, unit: str) -> float:
    if (value := _quantity(text, unit)) <= 0:
        raise argparse.ArgumentTypeError(f"{text!r} must be above zero")
    return value


def duration(text: str) -> float:
    return _positive(text, "s")


def length(text: str) -> float:
    return _positive(text, "m")


def add_config(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config", type=Path, metavar="FILE", help="default: the service's, else ~/.config/avheadd/")


def add_endpoint(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--endpoint", metavar="URL", help="the daemon's; default: yours, else the service's")
    parser.add_argument("--key", type=Path, metavar="FILE", help="from `avheadd keys`, for another computer's daemon")


def connect(args: argparse.Namespace) -> "Client":
    """A client of the daemon that `add_endpoint`'s flags name, which has answered."""
    from avheadd.bus.endpoints import probe, why_silent
    from avheadd.client import Client

    client = Client(args.endpoint, key=args.key)
    try:
        if probe(client.endpoint):
            raise NoDaemonError(why_silent(client.endpoint))
        client.latest("status")
    except BaseException:
        client.close()
        raise
    return client


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON, for scripts")


def print_json(value: object) -> None:
    import msgspec

    sys.stdout.flush()
    sys.stdout.buffer.write(msgspec.json.encode(value) + b"\n")  # UTF-8, whatever the locale
    sys.stdout.flush()


def print_message_json(message: "Message") -> None:
    import msgspec

    print_json({"topic": message.topic_name, **msgspec.to_builtins(message)})


def printable(text: str) -> str:
    """Labels and device names come from outside, and must not steer the terminal."""
    return "".join(character if character.isprintable() else "?" for character in text)


def progress_bar() -> "Progress":
    """On standard error, and only on a terminal."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    console = Console(stderr=True)
    return Progress(*columns, console=console, transient=True, redirect_stdout=False, disable=not sys.stderr.isatty())


def run_guarded(program: str, run: Callable[[], int]) -> int:
    """The exit code. What the user can mend is printed without a traceback."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a locale may lack the degree sign, or a label's letters
    try:
        code = run()
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python fails again as it exits
        return 128 + signal.SIGPIPE
    except AvheaddError as error:
        print(f"{program}: {error}", file=sys.stderr)
        return error.exit_code
    except ImportError as error:
        print(f"{program}: {missing_library(error)}", file=sys.stderr)
        return 1
    except OSError as error:
        print(f"{program}: {error}. Check the path, its permissions and the free space.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return code
