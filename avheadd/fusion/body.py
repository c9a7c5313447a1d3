"""Where the head was when something was captured, and so where that thing is in the room.

The room frame is the base frame, turned back by the heading of a mobile base. On a fixed base they are the same."""

import math
from typing import NamedTuple

from avheadd.config import Config
from avheadd.geometry.axes import clamp, to_polar, wrap_deg
from avheadd.geometry.ears import USUAL_DISTANCE
from avheadd.geometry.neck import Neck, PoseHistory, rotated
from avheadd.geometry.polar import point_at
from avheadd.messages.base import Vector
from avheadd.units import SECOND

TIMING_DOUBT_S = 0.025  # how far apart the pose's clock and a sensor's may be, with the servo's own lag
SMEAR_SHARE = 0.25  # of the turn that the head made while a bearing's evidence came in
HEADING_SETTLES = SECOND // 5
FARTHEST = 20.0  # metres; beyond this a disparity is noise


class Cone(NamedTuple):
    """All that one delay says: the source is at a certain angle to the line through the microphones."""

    t: int
    sine: float  # of the angle off the broadside, positive to the left
    facing_deg: float  # the broadside's azimuth
    axis: Vector  # from the right microphone to the left, of length 1
    centre: Vector
    slack_deg: float  # how wrong `facing_deg` may be, because the head was moving

    def level_azimuth_deg(self, behind: bool) -> float:
        """Of the source, if it is level with the head and at the usual distance."""
        off = math.degrees(math.asin(clamp(self.sine / math.hypot(self.axis[0], self.axis[1]), -1.0, 1.0)))
        x, y, _ = point_at(self.facing_deg + (180.0 - off if behind else off), 0.0, USUAL_DISTANCE)
        return math.degrees(math.atan2(y + self.centre[1], x + self.centre[0]))

    def sine_of(self, point: Vector) -> float:
        """What `sine` would be for a source at that point."""
        x, y, z = point[0] - self.centre[0], point[1] - self.centre[1], point[2] - self.centre[2]
        along = x * self.axis[0] + y * self.axis[1] + z * self.axis[2]
        return clamp(along / (math.hypot(x, y, z) or 1.0), -1.0, 1.0)


class View(NamedTuple):
    """How the cameras pointed for one pair of frames."""

    t: int
    pan_deg: float
    tilt_deg: float
    slack_deg: float


class Body:
    def __init__(self, config: Config) -> None:
        self.poses = PoseHistory()
        self.heading_deg = 0.0
        self.first_heading_deg: float | None = None
        self._heading_step = (0, 0.0)  # when it last changed, and by how much
        self._neck = Neck.from_config(config.servo)
        self._ear_axis: Vector = (0.0, 1.0, 0.0)
        self._ear_centre: Vector = (0.0, 0.0, 0.0)
        self._audio_offset = 0
        if microphones := config.calibration.microphones:
            (lx, ly, lz), (rx, ry, rz) = microphones.left, microphones.right
            self._ear_axis = point_at(*to_polar((lx - rx, abs(ly - ry), lz - rz))[:2], 1.0)
            self._ear_centre = (lx + rx) / 2, (ly + ry) / 2, (lz + rz) / 2
            self._audio_offset = round(microphones.clock_offset_s * SECOND)
        self._head_cone = Cone(0, 0.0, 0.0, self._ear_axis, self._ear_centre, 0.0)

    def turn_base(self, heading_deg: float, now: int) -> None:
        """The first heading only sets the zero, so that a compass or a restart doesn't swing the head."""
        if self.first_heading_deg is None:
            self.first_heading_deg = heading_deg
        heading_deg -= self.first_heading_deg
        self._heading_step = now, abs(wrap_deg(heading_deg - self.heading_deg))
        self.heading_deg = heading_deg

    def view(self, t: int) -> View:
        pan, tilt, pan_rate, tilt_rate = self.poses.motion(t)
        changed, step = self._heading_step
        slack = TIMING_DOUBT_S * math.hypot(pan_rate, tilt_rate) + (step if t - changed < HEADING_SETTLES else 0.0)
        return View(t, pan, tilt, slack)

    def cone(self, azimuth_deg: float, t: int, age: int) -> Cone:
        """From a bearing in the head frame, its time by the audio's clock, and the mean age of its evidence."""
        t -= self._audio_offset
        view = self.view(t - age)
        smear = SMEAR_SHARE * abs(self.poses.at(t)[0] - self.poses.at(t - 2 * age)[0])
        sine = self._head_cone.sine_of(point_at(azimuth_deg, 0.0, USUAL_DISTANCE))
        axis = rotated(self._ear_axis, view.pan_deg + self.heading_deg, view.tilt_deg)
        facing = math.degrees(math.atan2(-axis[0], axis[1]))
        return Cone(view.t, sine, facing, axis, self._in_room(self._ear_centre, view), max(view.slack_deg, smear))

    def locate(self, uvd: Vector, view: View) -> Vector:
        """The azimuth, elevation and distance of what the cameras saw."""
        depth = 1.0 / max(uvd[2], 1.0 / FARTHEST)
        return to_polar(self._in_room((depth, -uvd[0] * depth, -uvd[1] * depth), view))

    def aim(self, azimuth_deg: float, elevation_deg: float, distance: float) -> tuple[float, float]:
        """The pan and tilt that face a place in the room."""
        return self._neck.aim(point_at(azimuth_deg - self.heading_deg, elevation_deg, distance))

    def _in_room(self, point: Vector, view: View) -> Vector:
        point = self._neck.place(point, view.pan_deg, view.tilt_deg)
        return rotated(point, self.heading_deg) if self.heading_deg else point
