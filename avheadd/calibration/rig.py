"""What joins a sighting to a delay: the phone, the air and the head. Also the unknowns, as one vector."""

from dataclasses import dataclass

import numpy as np

from avheadd.config.audio import HeadShape
from avheadd.geometry.axes import Array, from_uvd
from avheadd.geometry.ears import SOUND_SPEED, lengths, path_difference

# The unknowns: the microphones' midpoint, the way from there to the left one, the clock offset and the channel delay.
MIDDLE, HALF, CLOCK, DELAY = slice(0, 3), slice(3, 6), 6, 7
UNKNOWNS = 8

FARTHEST = 20.0
NUDGE = 1e-6  # for derivatives, in metres or in `uvd`


def loudspeaker_at(light: Array, offset: tuple[float, float]) -> Array:
    """For a phone held upright and facing the cameras. `offset` is down, and to the head's left, from its torch."""
    if not any(offset):
        return light
    left = np.cross((0.0, 0.0, 1.0), light)
    left /= lengths(left)[..., None]
    down = np.cross(left, light) / lengths(light)[..., None]
    return np.asarray(light + offset[0] * down + offset[1] * left)


@dataclass(frozen=True)
class Rig:
    """What is known beforehand."""

    head: HeadShape = "open"
    synchronised: bool = False
    speaker_offset: tuple[float, float] = (0.0, 0.0)
    sound_speed: float = SOUND_SPEED

    def source(self, uvd: Array) -> Array:
        """Where the sound comes from, in the head frame."""
        return loudspeaker_at(from_uvd(np.maximum(uvd, (-np.inf, -np.inf, 1 / FARTHEST))), self.speaker_offset)

    def flight_s(self, points: Array, unknowns: Array) -> Array:
        return np.zeros(len(points)) if self.synchronised else lengths(points - unknowns[MIDDLE]) / self.sound_speed

    def itd(self, points: Array, unknowns: Array) -> Array:
        middle, half = unknowns[MIDDLE], unknowns[HALF]
        difference = path_difference(points, middle + half, middle - half, self.head)
        return np.asarray(difference / self.sound_speed + unknowns[DELAY])

    def slopes(self, points: Array, unknowns: Array) -> tuple[Array, Array]:
        """The delays, and their derivatives by each unknown. The clock's is zero: it acts through the path."""
        itd, slopes = self.itd(points, unknowns), np.zeros((len(points), UNKNOWNS))
        for index, nudge in enumerate(NUDGE * np.eye(UNKNOWNS)[:CLOCK]):
            slopes[:, index] = (self.itd(points, unknowns + nudge) - itd) / NUDGE
        slopes[:, DELAY] = 1
        return itd, slopes

    def slopes_by_uvd(self, uvd: Array, points: Array, slopes: Array) -> Array:
        """Moving the source does to the delay what moving both microphones the other way does."""
        moves = [self.source(uvd + nudge) - points for nudge in NUDGE * np.eye(3)]
        return np.asarray(np.einsum("kij,ij->ik", np.array(moves), slopes[:, MIDDLE]) / -NUDGE)
