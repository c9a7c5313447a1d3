"""How the daemon and its workers are doing."""

from typing import Any, Literal

from avheadd.messages.base import Message, Record

State = Literal["starting", "running", "waiting", "restarting"]


class Latency(Record):
    """From sensor data reaching the daemon to this worker's output, since the worker started."""

    count: int
    p50_us: float
    p99_us: float
    max_us: float
    histogram: list[tuple[float, int]]  # each bin's upper edge in microseconds, and its count


class Health(Message, kw_only=True):
    """A worker's heartbeat."""

    worker: str
    pid: int
    state: State
    faults: list[str]
    details: dict[str, Any]
    latency: dict[str, Latency]
    dropped: int


class WorkerStatus(Record, kw_only=True):
    pid: int | None
    state: State  # "waiting" means for a device
    restarts: int
    fault: str | None  # in words, with the next step
    details: dict[str, Any]  # such as the sample rate or the firmware's version
    latency: dict[str, Latency]


class Status(Message, kw_only=True):
    """How the daemon is doing."""

    workers: dict[str, WorkerStatus]
    source: Literal["head", "simulator", "replay"]
    version: str
    dropped: int  # malformed or oversized messages


class Mode(Message, kw_only=True):
    """The leases in force, as far as they change what the workers do."""

    controlled: bool = False  # a client points the head
    paused: bool = False  # no turns and no learning
    calibrating: bool = False  # also no turns and no learning; steady noise is a source, and exposure is short
