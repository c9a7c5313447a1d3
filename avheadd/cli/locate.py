"""Find the bearings of sounds in files, as the daemon would hear them.

Reads WAV, FLAC, Ogg and more, of any rate, depth and length. Bearings are in degrees, positive to the left.
With --json, prints a line for each 8 ms: `file`, `t` in seconds, and `sources` as in the `sound` topic.

example:
  avheadd locate meeting.wav --mic-spacing 16cm --plot meeting.png
"""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from avheadd.cli.common import add_json, length, printable, progress_bar
from avheadd.errors import AvheaddError
from avheadd.units import SECOND

if TYPE_CHECKING:
    from avheadd.audio.sound_file import SoundFile
    from avheadd.audio.summary import Summary
    from avheadd.geometry.ears import Ears

PICTURES = (".png", ".svg", ".pdf", ".jpg")
MAX_PANELS = 24
TOO_LONG = (
    "Some delays are too long for this spacing, so the bearings lie too far out. If a head or a case stands between "
    "the microphones, add --head solid. Otherwise measure the spacing again."
)


def _channels(text: str) -> tuple[int, int]:
    parts = [part.strip() for part in text.split(",")]
    if len(parts) != 2 or not all(part.isdecimal() for part in parts) or int(parts[0]) == int(parts[1]):
        raise argparse.ArgumentTypeError(f"{text!r} should be two different channels, counted from 0, such as 0,1")
    return int(parts[0]), int(parts[1])


def _picture(text: str) -> Path:
    if Path(text).suffix.lower() not in PICTURES:
        raise argparse.ArgumentTypeError(f"{text!r} should end in one of {', '.join(PICTURES)}")
    if not Path(text).parent.is_dir():
        raise argparse.ArgumentTypeError(f"there is no folder {Path(text).parent}")
    return Path(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE")
    ears = parser.add_mutually_exclusive_group(required=True)
    ears.add_argument("--mic-spacing", type=length, metavar="M", help="between the microphones: 0.16 or 16cm")
    ears.add_argument("--config", type=Path, metavar="FILE", help="take the microphones from a head's config")
    parser.add_argument("--channels", type=_channels, metavar="L,R", help="counted from 0; default: 0,1")
    parser.add_argument("--head", choices=("open", "solid"), help="solid if sound must bend round it; default: open")
    parser.add_argument("--steady", action="store_true", help="locate unchanging sounds too, such as white noise")
    parser.add_argument(
        "--plot",
        type=_picture,
        nargs="?",
        const="bearings.png",
        metavar="PICTURE",
        help="draw bearing over time; default: bearings.png",
    )
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    from avheadd.audio.sound_file import SoundFile
    from avheadd.audio.summary import Summary

    if args.plot and len(args.files) > MAX_PANELS:
        raise AvheaddError(f"--plot has room for {MAX_PANELS} files. Give fewer at a time.")
    ears, channels = _microphones(args)
    trails, failed = [], False
    for name in args.files:
        file, summary = SoundFile(Path(name), ears, channels or (0, 1), args.steady), Summary(ears.max_itd_s)
        try:
            _read(printable(name), file, summary, args.json)
        except AvheaddError as error:
            print(f"avheadd locate: {printable(str(error))}", file=sys.stderr)
            failed = True
            continue
        if not args.json:
            _print_summary(printable(name), file.seconds, summary)
        unchosen = f"Used channels 0 and 1 of {file.channel_count}. Choose the left and right with --channels."
        notes = [unchosen] * (file.channel_count > 2 and not channels) + [TOO_LONG] * summary.delays_too_long
        for note in file.faults + notes:
            print(f"{printable(name)}: {note}", file=sys.stderr)
        if args.plot:
            trails.append((printable(name), summary.trail))
    if trails:
        from avheadd.audio.plot import plot_bearings

        plot_bearings(trails, args.plot)
        print(f"Drew {args.plot}", file=sys.stderr)
    return int(failed)


def _microphones(args: argparse.Namespace) -> tuple["Ears", tuple[int, int] | None]:
    from avheadd.audio.locator import spaced_ears
    from avheadd.config.reading import load_config
    from avheadd.geometry.ears import Ears

    if args.config:
        config = load_config(args.config)
        if args.head or not config.audio:
            raise AvheaddError(f"--config needs an [audio] section in {args.config}, and takes --head from there.")
        return Ears.from_config(config), args.channels or config.audio.channels
    try:
        return spaced_ears(args.mic_spacing, args.head == "solid"), args.channels
    except ValueError as error:
        raise AvheaddError(f"--mic-spacing: {error}. For 16 centimetres, write 0.16 or 16cm.") from None


def _read(name: str, file: "SoundFile", summary: "Summary", as_json: bool) -> None:
    from msgspec.json import Encoder

    encode = Encoder().encode_lines
    with progress_bar() as progress:
        task = progress.add_task(name, total=1, visible=not (as_json and sys.stdout.isatty()))
        for sounds in file:
            summary.add(sounds)
            if as_json:
                sys.stdout.buffer.write(encode({"file": name, "t": s.t / SECOND, "sources": s.sources} for s in sounds))
            progress.update(task, completed=file.share)


def _print_summary(name: str, seconds: float, summary: "Summary") -> None:
    directions = summary.directions()
    if not directions:
        print(f"{name}: {seconds:.1f} s, no source heard. Unchanging sounds count only with --steady.", flush=True)
        return
    print(f"{name}: {seconds:.1f} s, with a source for {summary.heard_s:.1f} s")
    print(f"  {'bearing':>9}{'':7}{'heard':>10}{'first':>11}{'last':>11}  confidence")
    for azimuth, heard, confidence, first, last in directions:
        side = "ahead" if abs(azimuth) < 2 else "left" if azimuth > 0 else "right"
        print(f"  {azimuth:+5.1f} deg {side:6}{heard:8.1f} s{first:9.1f} s{last:9.1f} s{confidence:12.2f}")
    sys.stdout.flush()
