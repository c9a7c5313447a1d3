"""Records the running daemon to an MCAP file, until Ctrl-C: its config, every message, and the raw sound.

examples:
  avheadd record
  avheadd record kitchen.mcap --for 2m --frames"""

import argparse
import signal
import sys
import time
from pathlib import Path

from avheadd.cli.common import add_endpoint, add_json, connect, duration, print_json, progress_bar
from avheadd.files import dated_path

STOP_SIGNALS = signal.SIGINT, signal.SIGTERM


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", type=Path, metavar="FILE", help="default: avheadd-DATE-TIME.mcap")
    parser.add_argument("--for", dest="seconds", type=duration, metavar="60s", help="stop after this long")
    parser.add_argument("--frames", action="store_true", help="the raw frames too: 37 MB a second at 640x480")
    parser.add_argument("--no-audio", dest="audio", action="store_false", help="leave out the raw sound")
    parser.add_argument("--force", action="store_true", help="overwrite an existing file")
    add_endpoint(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    from avheadd.recording.outputs import check_free
    from avheadd.recording.recorder import Recorder

    path = args.file or dated_path(Path("avheadd.mcap"))
    check_free(path, args.force)
    with connect(args) as client:
        recorder = Recorder(client, path, audio=args.audio, frames=args.frames, overwrite=args.force)
        for number in STOP_SIGNALS:
            signal.signal(number, lambda *_: setattr(recorder, "stopping", True))
        with recorder, progress_bar() as bar:
            task, start = bar.add_task(f"Recording to {path}; Ctrl-C ends it", total=args.seconds), time.monotonic()
            for message in recorder.run(args.seconds):
                if message.topic_name == "objects":
                    bar.update(task, completed=time.monotonic() - start)
    seconds, counts, size = recorder.writer.seconds, recorder.writer.counts, path.stat().st_size
    if recorder.lost:
        lost = ", ".join(f"{count} of {topic}" for topic, count in recorder.lost.items())
        print(f"Some messages were lost: {lost}. The disk, the network or this computer is too slow.", file=sys.stderr)
    if args.json:
        print_json({"file": str(path), "seconds": seconds, "bytes": size, "messages": counts, "lost": recorder.lost})
    else:
        print(f"Recorded {seconds:.1f} s to {path} ({size / 1e6:.1f} MB): {', '.join(sorted(counts))}.")
    return 0
