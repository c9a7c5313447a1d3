"""Who holds what, and until when. A client that dies stops renewing, and the head gets it back."""

from collections.abc import Hashable
from typing import Generic, TypeVar

from avheadd.errors import RefusedError
from avheadd.messages.health import Mode
from avheadd.messages.requests import Lease, LeaseKind
from avheadd.units import SECOND

Holder = TypeVar("Holder", bound=Hashable)

MEDIA: tuple[LeaseKind, ...] = ("pcm", "frames", "trace")
STEERING: tuple[LeaseKind, ...] = ("control", "calibration")  # one client at a time may point the head


class Leases(Generic[Holder]):
    def __init__(self) -> None:
        self._ends: dict[tuple[LeaseKind, Holder], int] = {}

    def take(self, lease: Lease, holder: Holder, now: int) -> None:
        if not lease.for_s:
            self._ends.pop((lease.kind, holder), None)
            return
        if lease.kind in STEERING:
            self.check_may_steer(holder)
        self._ends[lease.kind, holder] = now + round(lease.for_s * SECOND)

    def check_may_steer(self, holder: Holder) -> None:
        if any(other != holder for kind in STEERING for other in self.holders(kind)):
            raise RefusedError("Another client has control of the head. Try again when it has released it.")

    def holders(self, kind: str) -> list[Holder]:
        return [holder for held, holder in self._ends if held == kind]

    def expire(self, now: int) -> None:
        self._ends = {key: end for key, end in self._ends.items() if end > now}

    def forget(self, holder: Holder) -> None:
        self._ends = {key: end for key, end in self._ends.items() if key[1] != holder}

    def mode(self) -> Mode:
        held = {kind for kind, _ in self._ends}
        return Mode(t=0, controlled="control" in held, paused="pause" in held, calibrating="calibration" in held)
