"""`align`: the microphones in the cameras' frame, from one light that makes a noise."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from avheadd.calibration.errors import CalibrationError
from avheadd.calibration.joint import Joint
from avheadd.calibration.judging import Judgement, judge
from avheadd.calibration.refusals import NO_LIGHT, NO_NOISE, check_fit, check_path
from avheadd.calibration.rig import CLOCK, DELAY, HALF, MIDDLE, Rig
from avheadd.calibration.sight import follow_light
from avheadd.config.audio import HeadShape
from avheadd.geometry.axes import Array
from avheadd.geometry.ears import SOUND_SPEED

FEWEST = 30  # observations of each kind
LONGEST_S = 3600.0
LONGEST_ITD_S = 0.01


class Alignment:
    """Places are in the head frame, in metres, and times in seconds."""

    def __init__(self, joint: Joint, seen_path: Array, epoch: float) -> None:
        self._joint, self._seen_path, self._epoch = joint, seen_path, epoch
        unknowns = joint.unknowns
        self.left: Array = unknowns[MIDDLE] + unknowns[HALF]
        self.right: Array = unknowns[MIDDLE] - unknowns[HALF]
        self.clock_offset = float(unknowns[CLOCK])  # the audio's clock minus the video's
        self.channel_delay = float(unknowns[DELAY])

    def itd(self, points: ArrayLike) -> Array:
        """The delay that would be measured for a source at each point (..., 3)."""
        return self._joint.rig.itd(np.asarray(points, dtype=float), self._joint.unknowns)

    def path(self, video_times: ArrayLike) -> Array:
        """Where the loudspeaker was."""
        times, sight = np.asarray(video_times, dtype=float) - self._epoch, self._joint.sight
        return self._joint.rig.source(sight.knots.basis(times.ravel()) @ sight.coefficients).reshape(*times.shape, 3)

    @cached_property
    def judgement(self) -> Judgement:
        return judge(self._joint, self._seen_path)


def align(
    video_t: ArrayLike,
    uvd: ArrayLike,
    audio_t: ArrayLike,
    itd_s: ArrayLike,
    *,
    head: HeadShape = "open",
    synchronised: bool = False,
    check: bool = True,
    speaker_offset: tuple[float, float] = (0.0, 0.0),
    sound_speed: float = SOUND_SPEED,
) -> Alignment:
    """Fits sightings and delays that need not be regular, in order or at the same times. Rows with a NaN are skipped.

    `head="solid"` bends sound round the head. `synchronised` means one clock and no flight time. `speaker_offset` is
    from the light to the loudspeaker: down, and to the head's left. With `check`, a recording that can't fix the
    answer raises CalibrationError; one with next to no observations always does.
    """
    if head not in ("open", "solid"):
        raise ValueError(f'head must be "open" or "solid", not {head!r}')
    video_t, uvd = _in_order("uvd", video_t, uvd, (3,), NO_LIGHT)
    audio_t, itd_s = _in_order("itd_s", audio_t, itd_s, (), NO_NOISE)
    epoch = video_t[0]
    if video_t[-1] - epoch > LONGEST_S:
        raise CalibrationError("The sightings span over an hour. A minute is enough, and times are in seconds.")
    if np.median(np.abs(itd_s)) > LONGEST_ITD_S:
        raise CalibrationError("The delays are too long for any head. Give them in seconds.")
    sight = follow_light(video_t - epoch, uvd)
    if check:
        check_path(sight)
    seen_path = sight.coefficients.copy()
    joint = Joint(sight, audio_t - epoch, itd_s, Rig(head, synchronised, speaker_offset, sound_speed))
    joint.solve()
    if check:
        check_fit(joint)
    return Alignment(joint, seen_path, epoch)


def _in_order(name: str, times: ArrayLike, values: ArrayLike, row: tuple[int, ...], absent: str) -> tuple[Array, Array]:
    """The finite observations, one for each time."""
    times, values = np.asarray(times, dtype=float), np.asarray(values, dtype=float)
    if not times.size and not values.size:
        raise CalibrationError(absent)
    if times.ndim != 1 or values.shape != (len(times), *row):
        raise ValueError(f"for times of shape {times.shape}, {name} must be {(times.size, *row)}, not {values.shape}")
    finite = np.isfinite(np.column_stack([times, values])).all(axis=1)
    times, first = np.unique(times[finite], return_index=True)
    if len(times) < FEWEST:
        raise CalibrationError(absent)
    return times, values[finite][first]
