"""Converts a recording to JSON MCAP for Foxglove and Lichtblick, to CSV tables, or to a sound file.

examples:
  avheadd export kitchen.mcap --mcap kitchen-foxglove.mcap
  avheadd export kitchen.mcap --csv tables --topics sound gaze --audio kitchen.wav"""

import argparse
import sys
from contextlib import closing
from pathlib import Path

from avheadd.cli.common import add_json, print_json, progress_bar
from avheadd.errors import AvheaddError
from avheadd.messages.topics import PUBLIC_NAMES

TOPICS = (*PUBLIC_NAMES, "pcm", "frames")
MESSAGES_A_REDRAW = 64


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="RECORDING", help="from `avheadd record` or `replay --output`")
    parser.add_argument("--mcap", type=Path, metavar="FILE", help="JSON-encoded MCAP, with pictures and sound")
    parser.add_argument("--csv", type=Path, metavar="FOLDER", help="a table for each topic")
    parser.add_argument("--audio", type=Path, metavar="FILE", help="the raw sound, as .wav or .flac")
    parser.add_argument("--topics", nargs="+", choices=TOPICS, default=TOPICS, metavar="TOPIC", help=", ".join(TOPICS))
    parser.add_argument("--force", action="store_true", help="overwrite existing files")
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    from avheadd.recording.export import Export
    from avheadd.recording.reader import Recording

    if not (args.mcap or args.csv or args.audio):
        raise AvheaddError("Say what to write: --mcap FILE, --csv FOLDER, --audio FILE, or several of them.")
    recording = Recording(args.file)
    export = Export(recording, args.topics, mcap=args.mcap, csv=args.csv, audio=args.audio, overwrite=args.force)
    with progress_bar() as bar, closing(export.run()) as steps:
        task = bar.add_task(f"Exporting {args.file}", total=1)
        for done, _ in enumerate(steps):
            if done % MESSAGES_A_REDRAW == 0:
                bar.update(task, completed=recording.progress)
    if recording.warning:
        print(recording.warning, file=sys.stderr)
    files = [str(path) for path in export.written]
    if args.json:
        print_json({"files": files, "messages": export.counts, "warning": recording.warning})
    else:
        print(f"Exported {export.counts.total()} messages to {', '.join(files)}.")
    return 0
