"""What the fusion stage knows at one moment. Sounds in progress are left out: their next bearings bring them back."""

from typing import Literal

import msgspec

from avheadd.fusion.holds import Holds
from avheadd.fusion.mfi import Decision
from avheadd.fusion.things import Place
from avheadd.messages.attention import Gaze
from avheadd.messages.motion import Pose


class KeptPlace(msgspec.Struct):
    """Each field is the Place's attribute of that name."""

    id: int
    azimuth_deg: float
    elevation_deg: float
    distance: float
    look: str | None
    appeared: int
    seen: int
    met: int
    attended: int
    sounds: int
    suspected_of: str | None
    decision: Decision | None

    @classmethod
    def of(cls, place: Place) -> "KeptPlace":
        return msgspec.convert(place, cls, from_attributes=True)

    def revived(self) -> Place:
        place = Place(self.id, self.azimuth_deg, self.met)
        vars(place).update(msgspec.structs.asdict(self))
        return place


class Checkpoint(msgspec.Struct, kw_only=True):
    version: Literal[1] = 1
    memory: bytes
    frozen: bool
    holds: Holds
    heading_deg: float
    first_heading_deg: float | None
    pose: Pose | None
    gaze: Gaze | None
    busy_at: int
    cameras_until: int
    last_id: int
    places: list[KeptPlace]
