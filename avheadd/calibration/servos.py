"""How each servo really responds, from where a fixed light appears as the head turns."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import least_squares

from avheadd.calibration.errors import CalibrationError
from avheadd.calibration.observations import Observations
from avheadd.config.servo import Axis
from avheadd.geometry.axes import Array, angles_deg, clamp, from_uvd
from avheadd.geometry.neck import Neck
from avheadd.messages.motion import Pose
from avheadd.units import SECOND

AXES = ("pan", "tilt")
USUAL_MISS_DEG = 0.2
TRUE_WITHIN = 0.004  # a gain this near 1 is left alone, so that repeated sweeps don't wear the travel down
LONGEST_LAG_S = 0.5
EARLY_S, SETTLED_S = 0.1, 0.4  # before and after a turn, when the head may not be where `pose` says
TURNING_WEIGHT = 0.1  # so the stops decide the gains, and the turns only the delays


class Response(NamedTuple):
    """Of one joint, against what `pose` says."""

    gain: float  # true degrees for each reported one; negative if it turns the wrong way
    delay_s: float = 0.0


class NeckFit(NamedTuple):
    responses: tuple[Response, Response]
    light: Array  # in the base frame
    miss_deg: float  # the median over the sightings


def fit_neck(neck: Neck, seen: Observations, poses: Sequence[Pose], gains: Sequence[float]) -> NeckFit:
    """The responses with which the light stays put in the base frame. `gains` are the first guess."""
    times, points = np.array(seen.video_t), from_uvd(seen.uvd)
    pose_times, *reported = np.array([(pose.t / SECOND, pose.pan_deg, pose.tilt_deg) for pose in poses]).T

    turning = [pose.t / SECOND for pose in poses if pose.moving]
    settled = np.searchsorted(turning, times - SETTLED_S) == np.searchsorted(turning, times + EARLY_S)
    weights = np.where(settled, 1.0, TURNING_WEIGHT)

    def in_base(unknowns: Array) -> Array:
        responses = zip(unknowns[:2], unknowns[2:4], reported, strict=True)
        pans, tilts = (gain * np.interp(times - delay, pose_times, angles) for gain, delay, angles in responses)
        return np.array([*map(neck.place, points.tolist(), pans.tolist(), tilts.tolist())])

    def misses(unknowns: Array) -> Array:
        return np.concatenate(weights * (np.array(angles_deg(in_base(unknowns))) - unknowns[4:, None]))

    start = np.array([*gains, 0.0, 0.0])
    start = np.concatenate([start, np.median(angles_deg(in_base(start)), axis=1)])
    fit = least_squares(misses, start, loss="soft_l1", f_scale=USUAL_MISS_DEG, x_scale="jac")
    pan_gain, tilt_gain, pan_delay, tilt_delay = fit.x[:4].tolist()
    return NeckFit(
        (Response(pan_gain, pan_delay), Response(tilt_gain, tilt_delay)),
        np.median(in_base(fit.x), axis=0),
        float(np.median(np.hypot(*fit.fun.reshape(2, -1)) / weights)),
    )


def safe_travel(name: str, axis: Axis, gain: float) -> tuple[float, float]:
    """In true degrees. The travel may have been typed in those, or found by trial in reported ones, so keep to both."""
    low, high = axis.limits_deg
    reached = sorted((gain * low, gain * high))
    low, high = max(low, math.ceil(10 * reached[0]) / 10), min(high, math.floor(10 * reached[1]) / 10)
    if low > high:
        raise CalibrationError(
            f"The {name} servo turns {gain:.2f} degrees for each one asked, which leaves nothing of its travel_deg. "
            "Find the travel again with `avheadd doctor`."
        )
    return low, high


def corrected(name: str, axis: Axis, response: Response, measured: bool) -> dict[str, Any]:
    """The settings that make `pose` true. The servo never gets further than it could before."""
    gain = response.gain if abs(abs(response.gain) - 1) > TRUE_WITHIN else math.copysign(1, response.gain)
    scale = round(axis.scale / abs(gain), 4)
    settings: dict[str, Any] = {"reversed": axis.reversed != (gain < 0), "scale": scale}
    if not measured:
        settings["lag"] = round(clamp(axis.lag + response.delay_s, 0.0, LONGEST_LAG_S), 3)
    gain = math.copysign(axis.scale / scale, gain)
    travel = safe_travel(name, axis, gain) if axis.travel_deg else axis.limits_deg
    if travel != axis.limits_deg:
        settings["travel_deg"] = travel
    if (rest := clamp(axis.rest_deg, *travel)) != axis.rest_deg:
        settings["rest_deg"] = rest
    return settings
