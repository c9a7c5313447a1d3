"""`avheadd.Client`: subscribe, and command the head."""

import time
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any, Literal, Self, overload

from avheadd.bus.endpoints import checked, client_endpoint, why_silent
from avheadd.client.connection import LEASE_S, Connection
from avheadd.client.subscription import LOOK_UP_S, M, Subscription
from avheadd.errors import AvheaddError, NoDaemonError
from avheadd.messages.base import Message
from avheadd.messages.naming import Scores
from avheadd.messages.requests import AnyRequest, Heading, Lease, LeaseKind, Look, Score
from avheadd.messages.topics import BY_NAME, PUBLIC_NAMES

RELEASE_PATIENCE_S = 0.5


class Client:
    """A connection that outlasts restarts of the daemon. Any thread may use it.

    `endpoint` defaults to $AVHEADD_ENDPOINT, else this user's daemon, else the service. `key` is a file from
    `avheadd keys`, for a daemon on another computer. Waiting on a daemon that has been silent for `timeout` seconds
    raises NoDaemonError; None waits for ever. A request that the daemon declines raises RefusedError.
    """

    def __init__(self, endpoint: str | None = None, *, key: Path | str | None = None, timeout: float | None = 10):
        self.endpoint, self.timeout = checked(endpoint or client_endpoint()), timeout
        self._connection = Connection(self.endpoint, Path(key) if key else None)

    @overload
    def messages(self, topic: type[M], /) -> Subscription[M]: ...
    @overload
    def messages(self, *topics: str | type[Message]) -> Subscription[Any]: ...
    def messages(self, *topics: str | type[Message]) -> Subscription[Any]:
        """Those topics' messages from now on, or with none named every public topic's."""
        subscription: Subscription[Any] = Subscription([*map(_name, topics)] or PUBLIC_NAMES, self._still_open)
        self._connection.add(subscription)
        return subscription

    @overload
    def latest(self, topic: type[M]) -> M: ...
    @overload
    def latest(self, topic: str) -> Any: ...
    def latest(self, topic: str | type[Message]) -> Any:
        """The topic's newest message. The first call waits for one."""
        name, start = _name(topic), time.monotonic()
        if name not in self._connection.latest or self._silent():
            arrivals = self.messages(name)
            self._connection.latest.pop(name, None)
            while name not in self._connection.latest:
                if self.timeout is not None and time.monotonic() - start > self.timeout:
                    self._still_open()
                    raise NoDaemonError(f"No `{name}` came in {self.timeout:g} s. See `avheadd status` for its worker.")
                arrivals.get(LOOK_UP_S)
        return self._connection.latest[name]

    def look_at(self, pan_deg: float, tilt_deg: float = 0, *, hold_s: float = 3) -> tuple[float, float]:
        """Starts the turn, and returns the angles after the head's limits. Attention resumes after `hold_s`, unless
        this client has taken control."""
        aim = self.request(Look(float(pan_deg), float(tilt_deg), float(hold_s)))
        return aim["pan_deg"], aim["tilt_deg"]

    def take_control(self) -> None:
        """The head moves only as this client says, until it releases control, closes or dies."""
        self._take("control")

    def release_control(self) -> None:
        """Gives the head back to its own attention."""
        self._release("control")

    def controlling(self) -> AbstractContextManager[None]:
        """Holds control within the block."""
        return self.lease("control")

    def paused(self) -> AbstractContextManager[None]:
        """No turns and no learning within the block, as while the robot itself speaks."""
        return self.lease("pause")

    @contextmanager
    def lease(self, kind: LeaseKind) -> Iterator[None]:
        """Holds a lease within the block. Raw `pcm` and `frames` reach `messages` and `latest` only under one."""
        outermost = kind not in self._connection.leases
        self._take(kind)
        try:
            yield
        finally:
            if outermost:
                self._release(kind)

    def set_heading(self, heading_deg: float) -> None:
        """Which way a mobile base now faces, positive to the left. The first call sets the zero."""
        self.request(Heading(float(heading_deg)))

    def send_scores(
        self,
        modality: Literal["audio", "visual"],
        scores: Mapping[str, float],
        t_start: int,
        t: int,
        *,
        source: int | None = None,
        classifier: str = "outside",
    ) -> None:
        """A classifier's scores, 0 to 1, for what was captured between two of the daemon's times."""
        plain = {str(label): float(score) for label, score in scores.items()}
        about = Scores(t=t, t_start=t_start, modality=modality, scores=plain, source=source, classifier=classifier)
        self.request(Score(about))

    def request(self, request: AnyRequest) -> dict[str, Any]:
        """Sends any of `avheadd.messages.requests`, and returns the answer."""
        return self._ask(request, self.timeout)

    def close(self) -> None:
        """Gives back every lease, and ends every iteration."""
        for kind in self._connection.leases.copy():
            self._release(kind)
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        import asyncio

        await asyncio.to_thread(self.close)

    def __iter__(self) -> Subscription[Any]:
        return self.messages()

    def __aiter__(self) -> Subscription[Any]:
        return self.messages()

    def _ask(self, request: AnyRequest, timeout: float | None) -> dict[str, Any]:
        answer = self._connection.ask(request)
        try:
            return answer.result(timeout)
        except TimeoutError:
            raise NoDaemonError(why_silent(self.endpoint)) from None
        finally:
            answer.cancel()

    def _take(self, kind: LeaseKind) -> None:
        self.request(Lease(kind, LEASE_S))
        self._connection.leases.add(kind)

    def _release(self, kind: LeaseKind) -> None:
        self._connection.leases.discard(kind)
        with suppress(AvheaddError):  # it expires by itself
            self._ask(Lease(kind, 0), RELEASE_PATIENCE_S)

    def _silent(self) -> bool:
        return self.timeout is not None and time.monotonic() - self._connection.heard > self.timeout

    def _still_open(self) -> bool:
        if not self._connection.closed and self._silent():
            raise NoDaemonError(why_silent(self.endpoint))
        return not self._connection.closed


def _name(topic: str | type[Message]) -> str:
    name = topic if isinstance(topic, str) else topic.topic_name
    if name not in BY_NAME:
        raise AvheaddError(f"There is no topic {name!r}. The topics are {', '.join(PUBLIC_NAMES)}.")
    return name
