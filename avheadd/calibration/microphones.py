"""Calibrates the microphones: records a waved phone, and solves the recording."""

from collections.abc import Generator
from pathlib import Path
from typing import NamedTuple

from avheadd.calibration.alignment import Alignment, align
from avheadd.calibration.coverage import Coverage
from avheadd.calibration.errors import CalibrationError
from avheadd.calibration.observations import Observations
from avheadd.calibration.session import Session
from avheadd.calibration.target import Target
from avheadd.config import Config
from avheadd.config.calibration import Microphones
from avheadd.config.video import Video
from avheadd.geometry.ears import sound_speed_at
from avheadd.messages.hearing import Sound
from avheadd.messages.seeing import Blobs
from avheadd.recording.reader import Recording
from avheadd.recording.writer import RecordingWriter

TOPICS = ("sound", "blobs", "pose", "mode", "pcm")
STEP_S = 0.25
WORST_HELD_OUT_DEG = 3.0
WORST_WIDE_DEG = 3.0


class Conditions(NamedTuple):
    """What only the user knows. A recording's notes keep it."""

    speaker_down: float = 0.14  # from the torch, in metres
    speaker_left: float = 0.0  # the head's left
    celsius: float = 20.0

    @classmethod
    def of(cls, recording: Recording) -> "Conditions":
        return cls(**{name: float(value) for name, value in recording.notes.items() if name in cls._fields})


def check_cameras(config: Config) -> None:
    if not config.video:
        raise CalibrationError("This head has no cameras to calibrate against. Add [video] with `avheadd init`.")
    if not config.calibration.stereo:
        raise CalibrationError(
            "The cameras are not calibrated, and a fit to guessed cameras looks good and is wrong. First run "
            "`avheadd-calibrate --chessboard 9x6 --square 25mm`, or --import a calibration."
        )


def check_equipped(config: Config) -> None:
    check_cameras(config)
    if not config.audio:
        raise CalibrationError("This head has no microphones. Add [audio] to its config with `avheadd init`.")


def record(
    session: Session, scene: str | None, path: Path, seconds: float, conditions: Conditions, overwrite: bool = False
) -> Generator[tuple[float, Coverage], None, None]:
    """Yields the seconds done and the coverage, several times a second."""
    config = session.config
    check_equipped(config)
    coverage, done = Coverage(config.video or Video()), 0.0
    notes = {name: str(value) for name, value in conditions._asdict().items()} | ({"scene": scene} if scene else {})
    with RecordingWriter(path, config, "simulator" if scene else "head", notes=notes, overwrite=overwrite) as out:
        while done < seconds:
            for message in session.run(min(STEP_S, seconds - done)):
                out.write(message)
                coverage.add(message)
            done += STEP_S
            yield min(done, seconds), coverage


def check_same_head(recording: Recording, target: Target) -> None:
    """The result is in the frame of the cameras, and for the channels, that the recording was made with."""
    if recording.source == "head" and target.scene:
        raise CalibrationError(f"{recording.path} is of a real head, not a simulated one. Name that head's --config.")
    then, now = recording.config, target.config
    check_equipped(now)
    check_equipped(then)
    assert then.audio and now.audio
    if then.calibration.stereo != now.calibration.stereo or then.audio.channels != now.audio.channels:
        raise CalibrationError(
            f"{recording.path} was recorded with another stereo calibration, or other audio.channels, than "
            f"{target.path} has now. Record again."
        )


def solve(recording: Recording, config: Config, conditions: Conditions) -> tuple[Alignment, Microphones]:
    assert config.audio
    seen = Observations()
    for message in recording.messages(Sound, Blobs):
        seen.add(message)
    head, speed = config.audio.head, round(sound_speed_at(conditions.celsius), 1)
    offset = conditions.speaker_down, conditions.speaker_left
    fit = align(seen.video_t, seen.uvd, seen.audio_t, seen.itd_s, head=head, speaker_offset=offset, sound_speed=speed)
    if fit.judgement.held_out_deg > WORST_HELD_OUT_DEG or fit.judgement.wide_deg > WORST_WIDE_DEG:
        raise CalibrationError(
            f"Ears and eyes still differ by {fit.judgement.held_out_deg:.1f} degrees after the fit, and a bearing to "
            f"the side may be off by {fit.judgement.wide_deg:.1f}. Keep the phone upright with a stiff wrist, check "
            "--speaker-offset, move away from walls, and record for a minute or more."
        )
    return fit, Microphones(
        left=tuple(fit.left.round(5).tolist()),
        right=tuple(fit.right.round(5).tolist()),
        head=head,
        channel_delay_s=round(fit.channel_delay, 8),
        clock_offset_s=round(fit.clock_offset, 4),
        sound_speed=speed,
    )
