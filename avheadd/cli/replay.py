"""Runs a recording through the stages again, with the same result each time.

In real time it publishes as the daemon does, so `avheadd view`, `echo` and your own programs work on it.
No servo moves without --drive.

examples:
  avheadd replay kitchen.mcap
  avheadd replay kitchen.mcap --fast --config other.toml --output again.mcap"""

import argparse
import hashlib
import signal
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from avheadd import paths
from avheadd.cli.common import connect, duration, print_message_json, progress_bar
from avheadd.errors import AvheaddError
from avheadd.messages.attention import Gaze, Objects
from avheadd.messages.base import Message
from avheadd.messages.topics import PUBLIC_NAMES, encode
from avheadd.units import SECOND

if TYPE_CHECKING:
    from avheadd.recording.replay import Replay

Listener = Callable[[Message, float], None]  # a message, and the seconds since the start


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, metavar="RECORDING", help="from `avheadd record`")
    add("--fast", action="store_true", help="as fast as possible, without publishing")
    add("--config", type=Path, metavar="FILE", help="settings to lay over the recorded ones")
    add("--fusion-only", action="store_true", help="give fusion the recorded bearings and blobs, not new ones")
    add("--classify", type=Path, metavar="DIR", help="classify again, with this state folder's sounds and models")
    add("--output", type=Path, metavar="FILE", help="save the messages as a new recording")
    add("--force", action="store_true", help="overwrite an existing output")
    add("--json", action="store_true", help="print each message as a line of JSON")
    add("--quiet", action="store_true", help="don't show what the head hears, sees and decides")
    add("--endpoint", metavar="URL", help="where to publish; default: where your own daemon would")
    add("--delay", type=duration, default=1.0, metavar="1s", help="wait this long for subscribers before starting")
    add("--drive", nargs="?", const="", metavar="URL", help="point the head of a running daemon, by default yours")
    add("--key", type=Path, metavar="FILE", help="from `avheadd keys`, to drive another computer's head")


def run(args: argparse.Namespace) -> int:
    if args.fast and (args.endpoint or args.drive is not None):
        raise AvheaddError("--endpoint and --drive need real time. Leave out --fast, or save with --output.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    replay = _open(args)
    with ExitStack() as stack:
        listeners = [_driver(args, stack)] if args.drive is not None else []
        timed = iter(replay) if args.fast else _broadcast(args, replay, stack)
        listeners += _reporters(args, replay, stack)
        summary = _follow(timed, listeners)
    if replay.recording.warning:
        print(replay.recording.warning, file=sys.stderr)
    if replay.trace_breaks:
        print("The recorder lost some of fusion's inputs, so it may decide otherwise than it did.", file=sys.stderr)
    print(summary, file=sys.stderr if args.json else sys.stdout)
    return 0


def _open(args: argparse.Namespace) -> "Replay":
    from avheadd.recording.outputs import check_free
    from avheadd.recording.reader import Recording
    from avheadd.recording.replay import Replay

    recording = Recording(args.file)
    if args.classify and not args.classify.is_dir():
        raise AvheaddError(f"There is no folder {args.classify}. Give a daemon's state, as in ~/.local/state/avheadd.")
    if args.output:
        check_free(args.output, args.force, args.file)
    return Replay(recording, args.config, fusion_only=args.fusion_only, classify=args.classify)


def _broadcast(args: argparse.Namespace, replay: "Replay", stack: ExitStack) -> Iterator[tuple[int, Message]]:
    from avheadd.bus.endpoints import checked, daemon_endpoint
    from avheadd.recording.broadcast import Broadcast

    usual = daemon_endpoint() if args.drive is None else f"ipc://{paths.user_runtime()}/replay"
    broadcast = stack.enter_context(Broadcast(replay, checked(args.endpoint or usual)))
    print(f"Replaying {args.file}. Subscribe at {broadcast.endpoint}", file=sys.stderr, flush=True)
    return broadcast.play(args.delay)


def _driver(args: argparse.Namespace, stack: ExitStack) -> Listener:
    """The head's own daemon enforces its limits, whatever the recording's config says."""
    head = stack.enter_context(connect(argparse.Namespace(endpoint=args.drive, key=args.key)))
    stack.enter_context(head.controlling())

    def drive(message: Message, seconds: float) -> None:
        if isinstance(message, Gaze):
            head.look_at(message.pan_deg, message.tilt_deg, hold_s=0)

    return drive


def _reporters(args: argparse.Namespace, replay: "Replay", stack: ExitStack) -> Iterator[Listener]:
    from avheadd.cli.narration import Narrator
    from avheadd.recording.writer import RecordingWriter

    if args.output:
        writer = stack.enter_context(RecordingWriter(args.output, replay.config, "replay", overwrite=args.force))
        yield lambda message, seconds: writer.write(message)
    if args.json:
        yield lambda message, seconds: print_message_json(message)
    elif args.fast:
        bar = stack.enter_context(progress_bar())
        task = bar.add_task(f"Replaying {args.file}", total=1)
        yield _on_objects(lambda objects, seconds: bar.update(task, completed=replay.recording.progress))
    elif not args.quiet:
        narrator = Narrator()
        yield _on_objects(lambda objects, seconds: _print_lines(narrator.news(objects.objects, seconds)))


def _on_objects(listener: Callable[[Objects, float], None]) -> Listener:
    return lambda message, seconds: listener(message, seconds) if isinstance(message, Objects) else None


def _print_lines(lines: list[str]) -> None:
    for line in lines:
        print(line, flush=True)


def _follow(timed: Iterable[tuple[int, Message]], listeners: list[Listener]) -> str:
    """Gives each public message to the listeners. Returns a summary."""
    counts: Counter[str] = Counter()
    digest, start, seconds = hashlib.sha256(), 0, 0.0
    for now, message in timed:
        if message.topic_name in PUBLIC_NAMES:
            start = start if counts else now
            seconds = (now - start) / SECOND
            counts[message.topic_name] += 1
            digest.update(encode(message))
            for listener in listeners:
                listener(message, seconds)
    listing = ", ".join(f"{count} {topic}" for topic, count in sorted(counts.items())) or "no messages"
    return f"Replayed {seconds:.1f} s: {listing}. Checksum {digest.hexdigest()[:16]}."
