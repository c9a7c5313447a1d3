"""`avheadd-calibrate --record`, `--from`, `--sweep` and `--noise`: all that is done with a phone."""

import argparse
import math
import shlex
import sys
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from avheadd.cli.calibrate_shared import conclude, say, target_of
from avheadd.cli.common import duration, print_json, progress_bar
from avheadd.errors import AvheaddError
from avheadd.files import dated_path
from avheadd.units import parse_quantity

if TYPE_CHECKING:
    from avheadd.calibration.alignment import Alignment
    from avheadd.calibration.microphones import Conditions
    from avheadd.calibration.target import Target
    from avheadd.config import Config
    from avheadd.recording.reader import Recording

RECORDING_S = (10.0, 3600.0)
LONGEST_OFFSET = 0.5
CELSIUS = (-30.0, 60.0)
REPORT_EVERY_S = 10  # where there is no terminal for a bar
VERDICTS = ((0.5, "That is very good."), (1.5, "That is good."), (math.inf, "A stiffer wrist would improve it."))
SPACING_DOUBT = 0.15

HOW_TO_WAVE = """\
Turn on the phone's torch, and play white noise loudly (`avheadd-calibrate --noise noise.wav` writes it).
Hold the phone upright with a stiff wrist, its torch facing the cameras and its loudspeaker uncovered.
Zigzag it slowly through the whole view, while you go to and fro between 0.5 m and 2 m from the head."""
HOW_TO_STAND = """\
Stand the phone upright, about 2 m straight ahead of the head and level with it, with its torch on and white noise
playing loudly (`avheadd-calibrate --noise noise.wav` writes it). Keep clear: the head will turn through its travel."""
OFFSET_QUESTION = "How far below the torch is the loudspeaker? (14cm,3cm if also 3 cm to your right) [14cm] "


def add_arguments(parser: argparse.ArgumentParser, actions: argparse._MutuallyExclusiveGroup) -> None:
    actions.add_argument("--record", type=_recording_time, metavar="60s", help="find the microphones: wave a phone")
    actions.add_argument(
        "--from", dest="saved", type=Path, metavar="FILE.mcap", help="solve what --record saved, again"
    )
    actions.add_argument("--sweep", action="store_true", help="measure the servos and a solid head: phone on a stand")
    actions.add_argument("--noise", type=Path, metavar="FILE.wav", help="write the noise for the phone to play")
    phone = parser.add_argument_group("with a phone")
    phone.add_argument(
        "--speaker-offset",
        type=_offset,
        metavar="14cm[,3cm]",
        help="from the torch to the loudspeaker: down, and to your right as you face the head",
    )
    phone.add_argument("--temperature", type=_celsius, metavar="20", help="of the air, in degrees Celsius")
    phone.add_argument("--output", type=Path, metavar="FILE.mcap", help="default: ./calibration-DATE.mcap")
    phone.add_argument("--plot", type=Path, metavar="FILE.png", help="default: the recording's name, in this folder")


def _recording_time(text: str) -> float:
    if not RECORDING_S[0] <= (seconds := duration(text)) <= RECORDING_S[1]:
        raise argparse.ArgumentTypeError(f"{text!r} is not between 10s and 1h; 60s is usual")
    return seconds


def _offset(text: str) -> tuple[float, float]:
    down, comma, right = text.partition(",")
    try:
        if comma and down.strip().isdigit():
            raise ValueError(f"{text!r} is unclear; write a decimal as 13.5cm, and two lengths as 14cm,3cm")
        offset = parse_quantity(down, "m"), parse_quantity(right or "0", "m")
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
    if math.hypot(*offset) > LONGEST_OFFSET:
        raise argparse.ArgumentTypeError(f"{text!r} is over {LONGEST_OFFSET:g} m; give the unit, as in 14cm")
    return offset


def _celsius(text: str) -> float:
    try:
        if CELSIUS[0] <= (celsius := float(text.upper().rstrip("°C "))) <= CELSIUS[1]:
            return celsius
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} should be in degrees Celsius, from {CELSIUS[0]:g} to {CELSIUS[1]:g}")


def chosen(args: argparse.Namespace) -> bool:
    return bool(args.record or args.saved or args.sweep or args.noise)


def run(args: argparse.Namespace) -> int:
    from avheadd.recording.outputs import check_free

    if args.plot:
        check_free(args.plot, args.force, args.saved)
    if args.saved:
        return _again(args)
    return _record(args) if args.record else _sweep(args) if args.sweep else _noise(args)


def _noise(args: argparse.Namespace) -> int:
    from avheadd.calibration.noise import write_noise

    write_noise(args.noise, args.force)
    if args.json:
        print_json({"noise": str(args.noise)})
    else:
        print(f"Wrote {args.noise}. Copy it to the phone. It plays from one loudspeaker: measure the offset to that.")
    return 0


def _record(args: argparse.Namespace) -> int:
    from avheadd.calibration import CalibrationError, microphones
    from avheadd.calibration.session import open_session
    from avheadd.recording.outputs import check_free
    from avheadd.recording.reader import Recording

    target = target_of(args, "calibration")
    microphones.check_equipped(target.config)
    path = args.output or dated_path(Path("calibration.mcap"))
    check_free(path, args.force)
    conditions = _instruct(args, target, HOW_TO_WAVE)
    with open_session(target, microphones.TOPICS) as session, progress_bar() as bar:
        again = shlex.join(map(str, ["--from", path, *(["--config", args.config] if args.config else [])]))
        say(f"Recording to {path}. `avheadd-calibrate {again}` can solve it again.")
        task = bar.add_task("", total=args.record)
        steps = microphones.record(session, target.scene, path, args.record, conditions, args.force)
        with closing(steps):
            for done, coverage in steps:
                bar.update(task, completed=done, description=coverage.advice)
                if bar.disable and done % REPORT_EVERY_S == 0:
                    say(f"{done:.0f} of {args.record:g} s. {coverage.advice}.")
    try:
        return _solve(args, target, Recording(path))
    except CalibrationError as error:
        raise CalibrationError(f"{error} The config is unchanged.") from None


def _again(args: argparse.Namespace) -> int:
    from avheadd.recording.reader import Recording

    recording = Recording(args.saved)
    if recording.source == "simulator":
        args.sim = args.sim or ""  # so that it can reach a real head's config only by name
    return _solve(args, target_of(args, recording.notes.get("scene", "calibration")), recording)


def _instruct(args: argparse.Namespace, target: "Target", how: str) -> "Conditions":
    """Says what to do and, with someone at a terminal, waits until they are ready."""
    from avheadd.calibration.microphones import Conditions

    say(how)
    attended = not target.scene and sys.stdin.isatty()
    while attended and args.speaker_offset is None:
        try:
            args.speaker_offset = _offset(_ask(OFFSET_QUESTION) or "14cm")
        except argparse.ArgumentTypeError as error:
            say(str(error))
    conditions = _conditions(args, Conditions())
    if args.speaker_offset is None:
        say(f"The loudspeaker is taken to be {100 * conditions.speaker_down:g} cm below the torch (--speaker-offset).")
    if attended:
        _ask("Press Enter to start. ")
    return conditions


def _ask(question: str) -> str:
    print(question, end="", file=sys.stderr, flush=True)
    if not (answer := sys.stdin.readline()):
        raise AvheaddError("Stopped, with nothing changed.")
    return answer.strip()


def _conditions(args: argparse.Namespace, usual: "Conditions") -> "Conditions":
    down, left = args.speaker_offset or (usual.speaker_down, usual.speaker_left)
    celsius = usual.celsius if args.temperature is None else args.temperature
    return usual._replace(speaker_down=down, speaker_left=left, celsius=celsius)


def _solve(args: argparse.Namespace, target: "Target", recording: "Recording") -> int:
    from msgspec.structs import asdict

    from avheadd.calibration import microphones

    microphones.check_same_head(recording, target)
    conditions = _conditions(args, microphones.Conditions.of(recording))
    try:
        fit, found = microphones.solve(recording, target.config, conditions)
    finally:
        if recording.warning:
            say(recording.warning)
    picture = _draw(args, fit, recording.path)
    figures = asdict(found) | {
        "spacing_m": math.dist(found.left, found.right),
        "held_out_error_deg": fit.judgement.held_out_deg,
        "standard_error_at_60_deg": fit.judgement.wide_deg,
        "sound_inliers": float(fit.judgement.inlier.mean()),
        "light_inliers": fit.judgement.light_share,
        "recording": str(recording.path),
        "picture": picture and str(picture),
    }
    changes = {"calibration.microphones": found, "calibration.delays": None}  # the table's angles were the old axis's
    return conclude(args, target, changes, figures, _in_words(figures, target.config))


def _draw(args: argparse.Namespace, fit: "Alignment", recording: Path) -> Path | None:
    """A picture that can't be saved is no reason to lose the result."""
    from avheadd.calibration.picture import draw
    from avheadd.recording.outputs import create

    usual = Path(f"{recording.stem}.png")
    path: Path = args.plot or (dated_path(usual) if usual.exists() else usual)
    try:
        with create(path, args.force) as file:
            draw(fit, file, path.suffix.lower())
    except (AvheaddError, OSError) as error:
        say(f"There is no picture. {error}")
        return None
    return path


def _in_words(figures: dict[str, Any], config: "Config") -> list[str]:
    assert config.audio
    error, spacing, clock_ms = figures["held_out_error_deg"], figures["spacing_m"], 1e3 * figures["clock_offset_s"]
    words = [
        f"On stretches that the fit had not seen, the ears pointed within {error:.2f} degrees (rms) of the eyes. "
        + next(verdict for limit, verdict in VERDICTS if error < limit),
        f"The microphones are {100 * spacing:.1f} cm apart, and sound is stamped {abs(clock_ms):.0f} ms "
        f"{'later' if clock_ms >= 0 else 'earlier'} than pictures.",
        f"The fit kept {figures['sound_inliers']:.0%} of delays and {figures['light_inliers']:.0%} of sightings.",
    ]
    if delay := figures["channel_delay_s"]:
        words.append(f"The {'right' if delay > 0 else 'left'} channel is {1e6 * abs(delay):.0f} microseconds late.")
    if abs(spacing / config.audio.mic_spacing - 1) > SPACING_DOUBT and config.audio.head == "open":
        words.append(
            f"audio.mic_spacing says {100 * config.audio.mic_spacing:g} cm. If that is right, and there is a head "
            'between the microphones, set audio.head = "solid" and solve again with --from.'
        )
    if config.calibration.delays:
        words.append("The delay table belongs to the old positions, so it goes. Run --sweep again.")
    elif config.audio.head == "solid" and config.servo:
        words.append("For a solid head, --sweep now improves the bearings to the sides.")
    return [*words, f"The picture is {figures['picture']}."] if figures["picture"] else words


def _sweep(args: argparse.Namespace) -> int:
    from avheadd.calibration import sweep
    from avheadd.calibration.session import open_session

    target = target_of(args, "stand")
    sweep.check_sweepable(target.config)
    conditions = _instruct(args, target, HOW_TO_STAND)
    with open_session(target, sweep.TOPICS) as session, progress_bar() as bar:
        task = bar.add_task("", total=1)

        def show(doing: str, share: float) -> None:
            bar.update(task, description=doing, completed=share)

        swept = sweep.Sweep(session, (conditions.speaker_down, conditions.speaker_left), show).run()
    changes = {f"servo.{axis}.{name}": value for axis, new in swept.servos.items() for name, value in new.items()}
    words = [_servo_in_words(axis, swept.gains[axis], settings) for axis, settings in swept.servos.items()]
    if swept.table:
        changes["calibration.delays"] = swept.table
        words.append(f"The delay table has {len(swept.table.itd_s)} angles.")
    else:
        words.append(f"There is no new delay table: {swept.why_no_table}.")
    return conclude(args, target, changes, {**swept.servos, "delays": swept.table}, words)


def _servo_in_words(axis: str, gain: float, settings: dict[str, Any]) -> str:
    way = "wrong" if gain < 0 else "right"
    words = f"The {axis} servo turned the {way} way, {abs(gain):.3f} degrees for each one asked"
    words += f", and trails by {1e3 * settings['lag']:.0f} ms." if "lag" in settings else "."
    if travel := settings.get("travel_deg"):
        words += f" Its travel becomes {travel[0]:g} to {travel[1]:g} degrees, so that it gets no further than before."
    return words
