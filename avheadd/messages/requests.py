"""What clients ask on the control endpoint, and how that travels to a worker and back."""

from typing import Annotated, Any, ClassVar, Literal

from msgspec import Meta

from avheadd.messages.base import Message, Record
from avheadd.messages.naming import Label, Scores

Permission = Literal["read", "score", "media", "control"]
LeaseKind = Literal["control", "pause", "calibration", "pcm", "frames", "trace"]
MAX_LEASE_S = 60.0

Degrees = Annotated[float, Meta(ge=-360, le=360)]


class Request(Record, tag=str.lower, tag_field="do", forbid_unknown_fields=True):
    worker: ClassVar[str | None] = None  # who answers; None is the supervisor
    permission: ClassVar[Permission] = "control"


class Describe(Request):
    """Answers with `config`, `config_path`, `state_dir`, `source` and the daemon's time, `t`."""

    permission = "read"


class Reload(Request):
    """Reads the config again. A bad one is refused."""


class Lease(Request):
    """Takes or renews a lease, or with `for_s` 0 gives it back. A media lease streams its topic to the holder."""

    kind: LeaseKind
    for_s: Annotated[float, Meta(ge=0, le=MAX_LEASE_S)]


class Score(Request):
    permission = "score"
    scores: Scores


class Look(Request):
    """Points the head, which keeps still for `hold_s` or for as long as it is controlled. Answers with the angles
    after limits, as `pan_deg` and `tilt_deg`. Works while paused or calibrating too."""

    worker = "fusion"
    pan_deg: Degrees
    tilt_deg: Degrees
    hold_s: Annotated[float, Meta(ge=0, le=3600)] = 3.0


class Heading(Request):
    """Which way a mobile base faces, positive to the left."""

    worker = "fusion"
    heading_deg: Degrees


class Memory(Request):
    """Acts on what the M-SOM has learnt. `save` answers with `state`, which `restore` takes."""

    worker = "fusion"
    action: Literal["freeze", "unfreeze", "save", "restore", "reset"]
    state: bytes = b""


class Inspect(Request):
    """Answers with the M-SOM's map and the pairs learnt."""

    worker = "fusion"
    permission = "read"


class Retrace(Request):
    """Puts the fusion stage's present state into the trace, for a recorder that has just joined."""

    worker = "fusion"
    permission = "media"


class Teach(Request):
    """Adds examples of a sound to the built-in classifier or, with `forget`, removes the label."""

    worker = "classify"
    label: Label
    examples: bytes = b""
    forget: bool = False


AnyRequest = Describe | Reload | Lease | Score | Look | Heading | Memory | Inspect | Retrace | Teach


class Reply(Message, kw_only=True):
    ticket: int
    result: dict[str, Any]
    error: str | None = None


class Command(Message, kw_only=True):
    """A request, with a number that its reply repeats. `t` means nothing until the supervisor has set it."""

    t: int = 0
    ticket: int = 0
    request: AnyRequest

    def reply(self, **result: Any) -> Reply:
        return Reply(t=self.t, ticket=self.ticket, result=result)

    def refuse(self, why: str) -> Reply:
        return Reply(t=self.t, ticket=self.ticket, result={}, error=why)
