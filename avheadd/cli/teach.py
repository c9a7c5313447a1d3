"""Teaches the head a sound: through its own microphones, which works best, or from files and folders.
Teaching a label again adds to it. Files need no running daemon.

examples:
  avheadd teach doorbell --for 15s
  avheadd teach dog bark1.wav bark2.ogg
  avheadd teach --try mystery.wav"""

import argparse
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from avheadd.cli.common import add_endpoint, add_json, connect, duration, print_json, printable, progress_bar
from avheadd.cli.state import add_state, state_folder
from avheadd.errors import AvheaddError, NoDaemonError
from avheadd.messages.requests import Describe, Teach

if TYPE_CHECKING:
    from avheadd.classify.notebook import Notebook
    from avheadd.classify.spectra import Floats
    from avheadd.client import Client
    from avheadd.messages.base import Message

MAX_LABEL = 64
SPEECH_ADVICE = "Teach `speech` too, or run `avheadd models fetch`: a talker can pass for one of these sounds."
Summary = dict[str, dict[str, float]]


def _label(text: str) -> str:
    if Path(text).suffix and Path(text).is_file():
        raise argparse.ArgumentTypeError(f"the label comes first, as in `avheadd teach dog {text}`")
    if not 0 < len(label := text.strip()) <= MAX_LABEL or not label.isprintable():
        raise argparse.ArgumentTypeError(f"a label is 1 to {MAX_LABEL} printable characters")
    return label


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("label", nargs="?", type=_label, metavar="LABEL", help="the sound's name")
    parser.add_argument("files", nargs="*", type=Path, metavar="FILE", help="without any, the head listens")
    parser.add_argument("--for", dest="seconds", type=duration, default=10.0, metavar="10s", help="how long it listens")
    what = parser.add_mutually_exclusive_group()
    what.add_argument("--list", action="store_true", help="show what has been taught")
    what.add_argument("--forget", type=_label, metavar="LABEL", help="remove a label and its examples")
    what.add_argument(
        "--try", dest="tried", nargs="+", type=Path, metavar="FILE", help="name each loud second of these"
    )
    add_state(parser)
    add_endpoint(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    if bool(args.label) == bool(args.list or args.forget or args.tried):
        raise AvheaddError("Give either a LABEL or one of --list, --forget and --try. See `avheadd teach --help`.")
    with ExitStack() as stack:
        client = _daemon(args, stack)
        if args.tried:
            _try(_notebook(args, client), args.tried, args.json)
        elif args.list:
            _print_summary(_notebook(args, client).summary(), args.json)
        else:
            clips = (
                _read(args.files) if args.files else [_listen(client, args.seconds)] if client and args.label else []
            )
            summary = _tell(client, args, clips) if client else _write(args, clips)
            _print_summary(summary, args.json)
            if clips and "speech" not in summary and not args.json:
                print(SPEECH_ADVICE, file=sys.stderr)
    return 0


def _daemon(args: argparse.Namespace, stack: ExitStack) -> "Client | None":
    """None if the state folder is to be used directly."""
    listens = args.label and not args.files
    if (args.config or args.state_dir) and not (args.endpoint or listens):
        return None
    try:
        client = stack.enter_context(connect(args))
        if client.latest("status").source == "replay":
            raise NoDaemonError(f"{client.endpoint} is a replay, which has no taught sounds.")
        return client
    except NoDaemonError as error:
        if listens:
            raise NoDaemonError(f"{error} Without a daemon, give files to teach from.") from None
        if args.endpoint:
            raise
        return None


def _read(paths: list[Path]) -> "list[Floats]":
    from avheadd.classify.examples import from_file, sound_files
    from avheadd.classify.notebook import check_size

    clips = []
    with progress_bar() as bar:
        for path in bar.track(list(sound_files(paths)), description="Reading"):
            clips.append(from_file(path))
            check_size(clips)
    return clips


def _listen(client: "Client", seconds: float) -> "Floats":
    from avheadd.classify.examples import from_head
    from avheadd.classify.notebook import MAX_SECONDS

    if seconds > MAX_SECONDS:
        raise AvheaddError(f"A label holds at most {MAX_SECONDS} s. Shorten --for.")
    for name in ("audio", "classify"):
        if not (worker := client.latest("status").workers.get(name)) or worker.state == "waiting":
            raise AvheaddError(f"The {name} worker is off or waiting for its device. See `avheadd status`.")
    with client.paused(), client.lease("pcm"):
        client.latest("pcm")
        print(f"Listening for {seconds:g} s. Make the sound now, a few times over.", file=sys.stderr, flush=True)
        return from_head(_messages(client, seconds))


def _messages(client: "Client", seconds: float) -> "Iterator[Message]":
    messages, start = client.messages("pcm", "sound"), time.monotonic()
    with progress_bar() as bar:
        task = bar.add_task("Listening", total=seconds)
        while (elapsed := time.monotonic() - start) < seconds:
            bar.update(task, completed=elapsed)
            if message := messages.get(0.1):
                yield message


def _tell(client: "Client", args: argparse.Namespace, clips: "list[Floats]") -> Summary:
    from avheadd.classify.notebook import pack

    request = Teach(args.forget, forget=True) if args.forget else Teach(args.label, pack({args.label: clips}))
    summary: Summary = client.request(request)["taught"]
    if client.latest("status").source == "simulator":
        print("This is a simulated head, which keeps sounds only if it was run with --state-dir.", file=sys.stderr)
    return summary


def _write(args: argparse.Namespace, clips: "list[Floats]") -> Summary:
    notebook = _notebook(args, None)
    if args.forget:
        notebook.forget(args.forget)
    else:
        notebook.teach(args.label, clips)
    return notebook.summary()


def _notebook(args: argparse.Namespace, client: "Client | None") -> "Notebook":
    from avheadd.classify.notebook import Notebook

    if client and args.key:
        raise AvheaddError(
            "--list and --try read the head's files, so run them there. `avheadd status` has the labels."
        )
    notebook = Notebook(Path(client.request(Describe())["state_dir"]) if client else state_folder(args)[1])
    if notebook.fault:
        print(notebook.fault, file=sys.stderr)
    return notebook


def _try(notebook: "Notebook", paths: list[Path], as_json: bool) -> None:
    from avheadd.classify.examples import from_file, sound_files
    from avheadd.classify.taught import TaughtSounds

    if not notebook.lessons:
        raise AvheaddError("Nothing has been taught yet. Start with `avheadd teach LABEL`.")
    taught = TaughtSounds(notebook.lessons)
    for path in sound_files(paths):
        _print_names(path, taught.name_each_second(from_file(path)), as_json)


def _print_names(path: Path, names: list[str | None], as_json: bool) -> None:
    if as_json:
        print_json({"file": printable(str(path)), "names": names})
    else:
        shares = (f"{name or 'unknown'} {count / len(names):.0%}" for name, count in Counter(names).most_common())
        print(printable(f"{path}: {', '.join(shares)}"))


def _print_summary(summary: Summary, as_json: bool) -> None:
    if as_json:
        print_json({"taught": summary})
    elif not summary:
        print("Nothing is taught.")
    for label, amount in () if as_json else summary.items():
        clips = f"{amount['clips']} clip{'s' * (amount['clips'] != 1)}"
        print(f"{printable(label):{max(map(len, summary))}}  {clips}, {amount['seconds']} s")
