"""The arguments and the printing of `avheadd-calibrate --chessboard` and `--import`."""

import argparse
import math
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from avheadd.calibration import CalibrationError
from avheadd.cli.calibrate_shared import conclude, say, target_of
from avheadd.cli.common import length, print_json, printable, progress_bar

if TYPE_CHECKING:
    from avheadd.calibration.stereo.board import Board, View
    from avheadd.calibration.target import Target
    from avheadd.config.stereo import Stereo
    from avheadd.config.video import Video

PATIENCE_S = 120  # for showing the board
EMPTY_PATIENCE_S = 40  # while it has yet to be seen
SQUARES = 0.003, 0.5  # metres
CORNERS = 3, 50

_GOES_WITH = {"square": "chessboard", "images": "chessboard", "write_board": "chessboard"}
_GOES_WITH |= {"baseline": "import", "size": "import"}


def _two_numbers(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"\s*([1-9]\d{0,4})\s*[x\u00d7*,]\s*([1-9]\d{0,4})\s*", text.lower())):
        raise argparse.ArgumentTypeError(f"{text!r} should be two whole numbers, as in 9x6")
    return int(match[1]), int(match[2])


def add_arguments(parser: argparse.ArgumentParser, actions: "argparse._MutuallyExclusiveGroup") -> None:
    actions.add_argument(
        "--chessboard", type=_two_numbers, metavar="9x6", help="the cameras, from a board with these inner corners"
    )
    actions.add_argument(
        "--import", type=Path, nargs="+", metavar="FILE", help="the cameras, from OpenCV, ROS or Kalibr files"
    )
    group = parser.add_argument_group("the cameras")
    group.add_argument("--square", type=length, metavar="25mm", help="the side of a square, as printed")
    group.add_argument("--images", type=Path, metavar="DIR", help="use its left*/right* pictures, not the cameras")
    group.add_argument("--write-board", type=Path, metavar="FILE.pdf", help="only write that board, to print")
    group.add_argument("--baseline", type=length, metavar="60mm", help="between the lenses, for files without units")
    group.add_argument("--size", type=_two_numbers, metavar="640x480", help="one eye's, for files that state none")
    group.add_argument("--lens", choices=("pinhole", "fisheye"), help="the model; default: the file's, or the best fit")


def run(args: argparse.Namespace) -> int:
    for option, action in _GOES_WITH.items():
        if vars(args)[option] and not vars(args)[action]:
            raise CalibrationError(f"--{option.replace('_', '-')} goes with --{action}. Leave it out.")
    if not args.chessboard:
        return _import(args)
    return _write_board(args) if args.write_board else _chessboard(args)


def _within(option: str, value: float, limits: tuple[float, float]) -> None:
    if not limits[0] <= value <= limits[1]:
        low, high = (f"{1000 * limit:g}mm" for limit in limits)
        raise CalibrationError(f"{option} is {value:g} metres. It must be from {low} to {high}; write the unit too.")


def _board(args: argparse.Namespace) -> "Board":
    from avheadd.calibration.stereo.board import Board

    if not args.square:
        raise CalibrationError("The size of the squares sets every distance. Measure one, and add, say, --square 25mm.")
    _within("--square", args.square, SQUARES)
    if min(args.chessboard) < CORNERS[0] or max(args.chessboard) > CORNERS[1]:
        raise CalibrationError(f"A board needs {CORNERS[0]} to {CORNERS[1]} inner corners each way. Try 9x6.")
    return Board(args.chessboard, args.square)


def _write_board(args: argparse.Namespace) -> int:
    from avheadd.calibration.stereo.board import write_board

    paper = write_board(_board(args), args.write_board, args.force)
    if args.json:
        print_json({"board": str(args.write_board), "paper": paper})
    else:
        print(f"Wrote {args.write_board}. Print it on {paper} paper at 100%, not fitted to the page.")
        print("Fix it to something flat and stiff, and measure the squares for --square.")
    return 0


def _import(args: argparse.Namespace) -> int:
    from avheadd.calibration.stereo.importing import import_stereo
    from avheadd.calibration.stereo.pair import BASELINES
    from avheadd.config.video import Video

    if args.baseline:
        _within("--baseline", args.baseline, BASELINES)
    target = target_of(args, "chessboard")
    video = _video(target) or Video()
    tool, stereo, notes = import_stereo(
        vars(args)["import"], (video.width, video.height), args.baseline, args.size, args.lens
    )
    return _conclude(args, target, stereo, {}, {"tool": tool}, [f"Read {tool}'s calibration."], notes)


def _chessboard(args: argparse.Namespace) -> int:
    from avheadd.calibration.stereo.fitting import fit_stereo

    board, target = _board(args), target_of(args, "chessboard")
    video = _video(target)
    views, size, notes = _from_folder(board, args.images) if args.images else _from_cameras(board, target)
    with progress_bar() as progress:
        progress.add_task("Solving", total=None)
        fit, outliers = fit_stereo(board, views, size, args.lens)
    if outliers:
        notes.append(f"Left out {', '.join(view.name for view in outliers)}, which disagreed with the rest.")
    changes = {}
    if fit.pair.swapped and args.images:
        notes.append("The pictures called left are from the camera on the right, so the two were exchanged.")
    elif fit.pair.swapped and video:
        changes["video.swap"] = not video.swap
        notes.append("The cameras were swapped, which video.swap now puts right.")
    figures = {"rms_px": fit.rms_px, "views": len(fit.errors_px)}
    words = [f"{len(fit.errors_px)} views of the board agree to {fit.rms_px:.2f} px rms."]
    return _conclude(args, target, fit.pair.stereo(size), changes, figures, words, notes)


def _from_folder(board: "Board", folder: Path) -> tuple[list["View"], tuple[int, int], list[str]]:
    from avheadd.calibration.stereo.folder import find_views, list_shots

    shots, lone = list_shots(folder)
    with progress_bar() as progress:
        views, size, skipped = find_views(board, progress.track(shots, description="Finding the board"))
    return views, size, lone + skipped


def _from_cameras(board: "Board", target: "Target") -> tuple[list["View"], tuple[int, int], list[str]]:
    from avheadd.calibration.session import open_session
    from avheadd.calibration.stereo.live import Collector
    from avheadd.messages.seeing import Frames

    if not _video(target):
        raise CalibrationError(f"{target.path} names no cameras. Run `avheadd init` first, or add --images DIR.")
    collector = Collector(board)
    say(
        "Hold the board about half a metre from the head, where both cameras see all of it. Move it slowly to each "
        "corner of the view, nearer and farther, and tilt it each way. Pause a moment in each place."
    )
    with open_session(target, ["frames"], torch=False) as session, progress_bar() as progress:
        task = progress.add_task("Looking for the board", total=1)
        for second in range(PATIENCE_S):
            for frames in session.run(1.0):
                assert isinstance(frames, Frames)
                collector.add(frames)
            if collector.progress() == 1 or (second >= EMPTY_PATIENCE_S and not collector.sightings):
                break
            if collector.sightings:
                wanted = f"Show it {', '.join(collector.missing()) or 'in more places'}"
                progress.update(task, completed=collector.progress(), description=wanted)
    if not collector.sightings:
        raise board.not_found(f"in {EMPTY_PATIENCE_S} s", collector.picture)
    missing = ", ".join(collector.missing())
    return (
        collector.views,
        collector.size,
        [f"The board was never seen {missing}; it is less exact there."] if missing else [],
    )


def _video(target: "Target") -> "Video | None":
    return target.config.video if target.scene or target.path.exists() else None


def _conclude(
    args: argparse.Namespace,
    target: "Target",
    stereo: "Stereo",
    changes: dict[str, Any],
    figures: dict[str, Any],
    words: list[str],
    notes: list[str],
) -> int:

    notes = [*map(printable, notes), *_consequences(target, stereo)]
    baseline, (width, height) = math.hypot(*stereo.translation), stereo.size
    summary = f"The cameras are {1000 * baseline:.1f} mm apart, with {stereo.left.model} lenses, at {width}x{height}."
    figures = {"baseline_m": baseline, **figures, "stereo": stereo, "notes": notes}
    return conclude(args, target, {"calibration.stereo": stereo, **changes}, figures, [*words, summary, *notes])


def _consequences(target: "Target", stereo: "Stereo") -> list[str]:
    """Refuses a calibration that the head's frames couldn't use."""
    from avheadd.errors import ConfigError
    from avheadd.geometry.cameras import resized

    if not (video := _video(target)):
        return [
            f"In [video], set width = {stereo.size[0]} and height = {stereo.size[1]}, or another size of that shape."
        ]
    notes = []
    try:
        if resized(stereo, (video.width, video.height)) is not stereo:
            notes.append(
                f"It is scaled to the head's {video.width}x{video.height}, which is right unless that mode crops."
            )
    except ConfigError as error:
        raise CalibrationError(f"The resolution differs from that in {target.path}: {error}.") from None
    if target.config.calibration.microphones:
        notes.append("The microphones were measured against the old cameras. Run avheadd-calibrate --record 60s again.")
    return notes
