"""The head's placement on plain floats. For the few lights of a frame, numpy would be mostly overhead."""

from avheadd.geometry.neck import Neck, PoseHistory
from avheadd.messages.base import Vector
from avheadd.messages.motion import Pose
from avheadd.units import SECOND

_SETTLING = SECOND * 3 // 10  # a servo without feedback may still be moving this long after its pose says not
_STIRRED_DEG = 0.2


def between(start: Vector, end: Vector, share: float) -> Vector:
    (x, y, z), (u, v, w) = start, end
    return x + share * (u - x), y + share * (v - y), z + share * (w - z)


class Placement:
    def __init__(self, neck: Neck, angles_deg: tuple[float, float]) -> None:
        rotation, origin = neck.placement(*angles_deg)
        self.angles_deg = angles_deg
        self.origin: Vector = tuple(origin.tolist())
        self._rotation: list[float] = rotation.ravel().tolist()

    def turned(self, x: float, y: float, z: float) -> Vector:
        """A direction of the head frame, in the base frame."""
        a, b, c, d, e, f, g, h, i = self._rotation
        return a * x + b * y + c * z, d * x + e * y + f * z, g * x + h * y + i * z

    def unturned(self, x: float, y: float, z: float) -> Vector:
        a, b, c, d, e, f, g, h, i = self._rotation
        return a * x + d * y + g * z, b * x + e * y + h * z, c * x + f * y + i * z


class Posture:
    """How the head was placed when a picture was taken."""

    def __init__(self, neck: Neck) -> None:
        self._neck = neck
        self._poses = PoseHistory()
        self._placement = Placement(neck, (0.0, 0.0))
        self._rest = 0.0, 0.0
        self._stirred = -_SETTLING

    def add(self, pose: Pose) -> None:
        self._poses.add(pose)
        if max(abs(pose.pan_deg - self._rest[0]), abs(pose.tilt_deg - self._rest[1])) > _STIRRED_DEG:
            self._rest, self._stirred = (pose.pan_deg, pose.tilt_deg), pose.t

    def at(self, t: int) -> Placement:
        if (angles_deg := self._poses.at(t)) != self._placement.angles_deg:
            self._placement = Placement(self._neck, angles_deg)
        return self._placement

    def still(self, t: int) -> bool:
        return t - self._stirred >= _SETTLING
