"""Recordings that can't fix the answer, and what to do differently."""

import numpy as np

from avheadd.calibration.errors import CalibrationError
from avheadd.calibration.joint import Joint
from avheadd.calibration.mixture import robust_deviation
from avheadd.calibration.rig import CLOCK, HALF, MIDDLE
from avheadd.calibration.sight import Sight
from avheadd.geometry.axes import Array
from avheadd.geometry.ears import lengths

SHORTEST_S = 8.0  # of light and noise together
DEPTH_SCALE = 0.5  # metres: makes `d` count like `u` and `v`
LEAST_SPREAD = 0.08
MOST_REGULARITY = 0.9
STEADY_S = 25e-6  # delays that vary less than this come from a fan, or the like
LEAST_INLIERS = 0.4
LEAST_EXPLAINED = 3.0  # the delays' spread over their residuals'
SPACINGS = (0.015, 1.1)
FARTHEST_MIDDLE = 0.6
LONGEST_CLOCK_OFFSET_S = 0.8

NO_LIGHT = (
    "The cameras saw no light, or hardly any. Turn the torch on and point it at them, from where both can see it. "
    "If it was, raise video.calibration_exposure."
)
NO_NOISE = (
    "The microphones heard no noise from the phone. Play the noise file (--noise writes it) at nearly full volume, "
    "with your hand clear of the loudspeaker."
)
SWAPPED = (
    "The microphones are swapped: the left channel hears the right side first. Exchange the two numbers of "
    "audio.channels, or the two plugs, and record again."
)
_UNRELATED = (
    "The sound didn't follow the light. Play the noise from the phone whose torch you wave, louder than anything "
    "else in the room, and put out other small lights. If you did, `avheadd doctor` checks the microphones."
)
_WIDER = (
    "Wave it from the left edge of the view to the right",
    "Wave it from the top of the view to the bottom",
    "Bring it to 0.5 m from the head, and take it back to 2 m",
)


def is_steady(itd: Array) -> bool:
    return bool(robust_deviation(itd - np.median(itd)) < STEADY_S)


def check_path(sight: Sight) -> None:
    times = sight.times[sight.inlier > 0.5]
    if len(times) * np.median(np.diff(sight.times)) < SHORTEST_S:
        raise CalibrationError(
            f"The light was in view for under {SHORTEST_S:g} s. Record for a minute, and keep the torch facing both "
            "cameras."
        )
    path = sight.knots.basis(times) @ sight.coefficients * (1, 1, DEPTH_SCALE)
    mostly_still = robust_deviation(path - np.median(path, axis=0)).max() < LEAST_SPREAD / 4
    narrow = (path.std(axis=0) < LEAST_SPREAD) | mostly_still
    advice = " ".join(f"{words}." for words, wanted in zip(_WIDER, narrow, strict=True) if wanted)
    if narrow.all():
        raise CalibrationError(f"The light hardly moved. {advice}")
    if narrow.any():
        raise CalibrationError(f"The light's path was too {'narrow' if narrow[0] else 'flat'}. {advice}")
    if np.linalg.eigvalsh(np.cov(path.T))[0] < LEAST_SPREAD**2:
        raise CalibrationError(
            "The light's path was too flat: it kept to one line or plane. Go left and right, and up and down, both "
            "near the head and far from it."
        )
    pace = sight.knots.basis(times, slope=True) @ sight.coefficients[:, 0]
    places = np.column_stack([path, np.ones(len(path))])
    unexplained = pace - places @ np.linalg.lstsq(places, pace)[0]
    if unexplained.var() < (1 - MOST_REGULARITY) * pace.var():
        raise CalibrationError(
            "The light went round and round one way, so a late clock looks like a tilted head. Zigzag instead."
        )


def check_fit(joint: Joint) -> None:
    interval = np.median(np.diff(joint.times))
    if joint.in_view.sum() * interval < SHORTEST_S:
        raise CalibrationError(
            f"The noise and the light were there together for under {SHORTEST_S:g} s. Keep the noise playing, loudly, "
            "and the torch in view."
        )
    inliers, half = joint.itd[joint.inlier > 0.5], joint.unknowns[HALF]
    noise = np.median(joint.deviation[joint.in_view])
    if len(inliers) < LEAST_INLIERS * joint.in_view.sum() or inliers.std() < LEAST_EXPLAINED * noise:
        raise CalibrationError(NO_NOISE if is_steady(joint.itd) else _UNRELATED)
    plausible = SPACINGS[0] < 2 * lengths(half) < SPACINGS[1] and lengths(joint.unknowns[MIDDLE]) < FARTHEST_MIDDLE
    if not plausible or abs(joint.unknowns[CLOCK]) > LONGEST_CLOCK_OFFSET_S:
        raise CalibrationError(_UNRELATED)
    if abs(half[1]) < max(abs(half[0]), abs(half[2])):
        raise CalibrationError(
            "One microphone seems to be above or behind the other. Set audio.channels to a pair that is side by side."
        )
    if half[1] < 0:
        raise CalibrationError(SWAPPED)
