"""Turns the head before a phone on a stand, to measure the servos and the delay at each angle."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from avheadd.calibration.delay_table import make_table, modelled
from avheadd.calibration.errors import CalibrationError
from avheadd.calibration.microphones import check_cameras
from avheadd.calibration.observations import Observations
from avheadd.calibration.refusals import NO_LIGHT, NO_NOISE, is_steady
from avheadd.calibration.rig import loudspeaker_at
from avheadd.calibration.servos import AXES, NeckFit, corrected, fit_neck, safe_travel
from avheadd.calibration.session import Session
from avheadd.config import Config
from avheadd.config.calibration import DelayTable
from avheadd.config.servo import Axis
from avheadd.geometry.axes import Array, angles_deg, clamp, from_uvd
from avheadd.geometry.ears import Ears
from avheadd.geometry.neck import Neck
from avheadd.messages.motion import Pose

TOPICS = ("sound", "blobs", "pose")
PROBE_DEG = 3.0  # small, as a wrong scale may be five times too large
SWING_DEG = (15.0, 11.0)  # true degrees each way: the light stays in view
SWINGS = (1, -1, 0.5, -0.5, 0)
STOP_EVERY_DEG = 10.0
GAINS = (0.15, 6.0)
WORST_MISS_DEG = 0.8
WIDE_DEG, OPEN_FITS_WITHIN_DEG = (35.0, 72.0), 1.0

LEAST_TURN_S, LONGEST_TURN_S, POLL_S = 0.3, 15.0, 0.1
SETTLE_S, DWELL_S = 0.3, 0.6
FEWEST_SIGHTINGS, FEWEST_DELAYS = 2, 10

Progress = Callable[[str, float], None]  # what is being done, and the share of the whole that is over


class Swept(NamedTuple):
    gains: dict[str, float]  # by axis, under the old settings
    servos: dict[str, dict[str, Any]]  # the new settings of each axis
    table: DelayTable | None
    why_no_table: str = ""


def check_sweepable(config: Config) -> None:
    check_cameras(config)
    if not config.servo:
        raise CalibrationError("This head has no neck to sweep. Add [servo] to its config with `avheadd init`.")


class Sweep:
    def __init__(self, session: Session, speaker_offset: tuple[float, float], progress: Progress) -> None:
        check_sweepable(session.config)
        assert session.config.servo
        self._session, self._speaker_offset, self._progress = session, speaker_offset, progress
        self._axes = session.config.servo.pan, session.config.servo.tilt
        self._neck = Neck.from_config(session.config.servo)
        self._rest = [axis.rest_deg for axis in self._axes]
        self._seen = Observations()
        self._poses: list[Pose] = []

    def run(self) -> Swept:
        self._progress("Looking for the phone", 0.0)
        ahead = self._stop_at(self._rest)
        audio = self._session.config.audio
        if len(ahead.uvd) < FEWEST_SIGHTINGS:
            raise CalibrationError(NO_LIGHT)
        self._seen = Observations()  # the head may have come from far away, past other lights
        neck = self._measure_servos()
        measured = any(pose.measured for pose in self._poses)
        gains, servos = {}, {}
        for name, axis, response in zip(AXES, self._axes, neck.responses, strict=True):
            if _turns(axis):
                gains[name], servos[name] = response.gain, corrected(name, axis, response, measured)
        table = self._measure_delays(neck) if audio else (None, "this head has no microphones")
        self._stop_at(self._rest)
        return Swept(gains, servos, *table)

    def _measure_servos(self) -> NeckFit:
        gains = []
        for index, (name, axis) in enumerate(zip(AXES, self._axes, strict=True)):
            self._progress(f"Measuring the {name} servo", 0.05 + 0.2 * index)
            gains.append(gain := self._probe(index))
            low, high = self._reported_travel(index, gain)
            for share in SWINGS:
                self._stop_at(self._moved(index, clamp(axis.rest_deg + share * SWING_DEG[index] / gain, low, high)))
        neck = fit_neck(self._neck, self._seen, self._poses, gains)
        if neck.miss_deg > WORST_MISS_DEG:
            raise CalibrationError(
                f"The light didn't keep its place as the head turned: it was typically {neck.miss_deg:.1f} degrees "
                "off. Put the phone on a stand, put out other small lights, and check that the neck is not loose."
            )
        return neck

    def _probe(self, index: int) -> float:
        """A rough gain, from a small turn each way."""
        name, axis = AXES[index], self._axes[index]
        low, high = (clamp(axis.rest_deg + step, *axis.limits_deg) for step in (-PROBE_DEG, PROBE_DEG))
        if not _turns(axis):
            return 1.0
        first, second = (_bearing(self._stop_at(self._moved(index, angle))) for angle in (low, high))
        turned = (first - second) / (high - low)
        if abs(turned[1 - index]) > max(abs(turned[index]), GAINS[0]):
            raise CalibrationError(f"Asked to {name}, the head turned about its other axis. Exchange the two servos.")
        if not GAINS[0] < abs(turned[index]) < GAINS[1]:
            raise CalibrationError(
                f"Asked to {name} by {high - low:g} degrees, the head turned {abs(first - second)[index]:.1f}. Check "
                "that servo's power and plug, and that the phone is on a stand."
            )
        return float(turned[index])

    def _measure_delays(self, neck: NeckFit) -> tuple[DelayTable | None, str]:
        ears = Ears(Ears.from_config(self._session.config).microphones)
        speaker = loudspeaker_at(neck.light, self._speaker_offset)
        pan_gain, tilt_gain = (response.gain for response in neck.responses)
        low, high = safe_travel("pan", self._axes[0], pan_gain)
        facing = float(angles_deg(speaker)[0])
        low, high = max(low, facing - 90), min(high, facing + 90)
        pans, points, delays = np.linspace(low, high, max(math.ceil((high - low) / STOP_EVERY_DEG), 0) + 1), [], []
        for number, pan in enumerate(pans):
            self._progress("Listening from each side", 0.45 + 0.55 * number / len(pans))
            heard, pose = self._stop_at(self._moved(0, pan / pan_gain)).itd_s, self._poses[-1]
            if len(heard) >= FEWEST_DELAYS:
                points.append(self._neck.to_head(speaker, pan_gain * pose.pan_deg, tilt_gain * pose.tilt_deg))
                delays.append(np.median(heard))
        if len(delays) <= len(pans) / 2 or is_steady(np.array(delays)):
            if ears.microphones.head == "solid":
                raise CalibrationError(NO_NOISE)
            return None, "no noise was heard from the phone"
        table = make_table(ears, np.array(points), np.array(delays))
        if table is None:
            return (
                None,
                "the head must pan 45 degrees or more to each side of the phone; `avheadd doctor` finds its travel",
            )
        if ears.microphones.head == "open" and _wide_miss_deg(ears, table) < OPEN_FITS_WITHIN_DEG:
            return None, "the microphones' positions already explain the delays"
        return table, ""

    def _reported_travel(self, index: int, gain: float) -> list[float]:
        return sorted(angle / gain for angle in safe_travel(AXES[index], self._axes[index], gain))

    def _moved(self, index: int, angle: float) -> list[float]:
        return [float(angle) if which == index else rest for which, rest in enumerate(self._rest)]

    def _turn(self, angles: Sequence[float]) -> None:
        self._session.look(*angles)
        self._watch(LEAST_TURN_S)
        for _ in range(round(LONGEST_TURN_S / POLL_S)):
            if self._poses and not self._poses[-1].moving:
                self._watch(SETTLE_S)
                return
            self._watch(POLL_S)
        raise CalibrationError("The head didn't come to rest. `avheadd doctor` checks the servos.")

    def _stop_at(self, angles: Sequence[float]) -> Observations:
        self._turn(angles)
        return self._watch(DWELL_S)

    def _watch(self, seconds: float) -> Observations:
        """What was seen and heard in that time."""
        lately = Observations()
        for message in self._session.run(seconds):
            lately.add(message)
            self._seen.add(message)
            if isinstance(message, Pose):
                self._poses.append(message)
        return lately


def _turns(axis: Axis) -> bool:
    """A neck with one joint has the other locked by its travel."""
    return axis.limits_deg[1] - axis.limits_deg[0] >= 2 * PROBE_DEG


def _bearing(seen: Observations) -> Array:
    if len(seen.uvd) < FEWEST_SIGHTINGS:
        raise CalibrationError("The light left the view. Put the stand straight ahead of the resting head.")
    return np.array(angles_deg(from_uvd(np.median(seen.uvd, axis=0))))


def _wide_miss_deg(ears: Ears, table: DelayTable) -> float:
    """How far the model alone is from the table, typically, where it matters."""
    pairs = zip(modelled(ears, np.array(table.angle_deg)).tolist(), table.itd_s, table.angle_deg, strict=True)
    misses = [
        ears.azimuth_deg(model) - ears.azimuth_deg(heard)
        for model, heard, angle in pairs
        if WIDE_DEG[0] < abs(angle) < WIDE_DEG[1]
    ]
    return float(np.median(np.abs(misses))) if misses else 0.0
