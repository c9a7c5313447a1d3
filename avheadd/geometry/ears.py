"""The delay between the microphones for a source at a given place, and the way back."""

import math
from bisect import bisect_left

import numpy as np
from numpy.typing import ArrayLike

from avheadd.config import Config
from avheadd.config.audio import HeadShape
from avheadd.config.calibration import DelayTable, Microphones
from avheadd.geometry.axes import Array, direction

USUAL_DISTANCE = 2.0  # supposed for a source that is only heard
SOUND_SPEED = 343.0  # at 20 degrees Celsius


def sound_speed_at(celsius: float) -> float:
    return SOUND_SPEED * math.sqrt((celsius + 273.15) / 293.15)


def lengths(vectors: Array) -> Array:
    """Along the last axis, several times faster than `np.linalg.norm`."""
    return np.asarray(np.sqrt(np.einsum("...i,...i", vectors, vectors)))


def path_difference(points: Array, left: Array, right: Array, head: HeadShape) -> Array:
    """How much further sound travels to the right microphone. A solid head is a ball with one at each pole."""
    if head == "open":
        return np.asarray(lengths(points - right) - lengths(points - left))
    outward, half = points - (left + right) / 2, (left - right) / 2
    radius = lengths(half)
    reach = np.maximum(lengths(outward), radius)
    cosine = np.clip(outward @ half / (reach * radius), -1, 1)
    from_left, horizon, tangent = np.arccos(cosine), np.arccos(radius / reach), np.sqrt(reach**2 - radius**2)

    def to_ear(ear: Array, angle: Array) -> Array:
        return np.where(angle > horizon, tangent + radius * (angle - horizon), lengths(points - ear))

    return np.asarray(to_ear(right, np.pi - from_left) - to_ear(left, from_left))


class Ears:
    """Two microphones on a head. Delays are as measured, with whatever the sound card adds."""

    def __init__(self, microphones: Microphones, table: DelayTable | None = None) -> None:
        self.microphones, self._table = microphones, table
        self.left, self.right = np.array(microphones.left), np.array(microphones.right)
        azimuths = np.linspace(-90, 90, 721)
        self._azimuths: list[float] = azimuths.tolist()
        self._delays: list[float] = np.maximum.accumulate(self.itd(USUAL_DISTANCE * direction(azimuths))).tolist()
        self.max_itd_s = max(-self._delays[0], self._delays[-1])

    @classmethod
    def spaced(cls, spacing: float, head: HeadShape = "open", table: DelayTable | None = None) -> "Ears":
        """Level, and on either side of the origin."""
        return cls(Microphones(left=(0, spacing / 2, 0), right=(0, -spacing / 2, 0), head=head), table)

    @classmethod
    def from_config(cls, config: Config) -> "Ears":
        """Calibrated if it can be, else from the spacing. The config must have microphones."""
        calibration = config.calibration
        if calibration.microphones:
            return cls(calibration.microphones, calibration.delays)
        assert config.audio
        return cls.spaced(config.audio.mic_spacing, config.audio.head, calibration.delays)

    def itd(self, points: ArrayLike) -> Array:
        """Seconds, for head-frame points of shape (..., 3)."""
        points = np.asarray(points, dtype=float)
        if self._table:
            return np.asarray(np.interp(self.lateral_deg(points), self._table.angle_deg, self._table.itd_s))
        difference = path_difference(points, self.left, self.right, self.microphones.head)
        return difference / self.microphones.sound_speed + self.microphones.channel_delay_s

    def lateral_deg(self, points: Array) -> Array:
        """The angle off the microphones' broadside, which is the same all round a delay's cone."""
        outward, axis = points - (self.left + self.right) / 2, self.left - self.right
        sine = outward @ axis / (np.linalg.norm(outward, axis=-1) * np.linalg.norm(axis))
        return np.asarray(np.degrees(np.arcsin(np.clip(sine, -1, 1))))

    def azimuth_deg(self, itd_s: float) -> float:
        """Of a source that is level and in front."""
        index = bisect_left(self._delays, itd_s)
        if index in (0, len(self._delays)):
            return self._azimuths[-1 if index else 0]
        low, high = self._delays[index - 1], self._delays[index]
        step = self._azimuths[index] - self._azimuths[index - 1]
        return self._azimuths[index - 1] + step * (itd_s - low) / (high - low)
