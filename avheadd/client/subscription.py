"""The messages waiting for one reader."""

import threading
from collections import deque
from collections.abc import Callable, Collection
from typing import Generic, Self, TypeVar, cast

from avheadd.messages.base import Message

M = TypeVar("M", bound=Message)

MAX_BACKLOG_BYTES = 32 * 2**20
OVERHEAD_BYTES = 1024  # a decoded message takes more than it did on the wire
LOOK_UP_S = 0.1


class Subscription(Generic[M]):
    """Iterate over it, with `for` or `async for`. It ends when its client is closed, and raises NoDaemonError when
    the daemon has been silent for the client's timeout. A reader that falls far behind loses the oldest messages."""

    def __init__(self, topics: Collection[str], still_open: Callable[[], bool]) -> None:
        self.topics = frozenset(topics)
        self.dropped = 0
        self._still_open = still_open
        self._backlog: deque[tuple[Message, int]] = deque()
        self._bytes = 0
        self._arrival = threading.Condition()

    def put(self, message: Message, size: int) -> None:
        with self._arrival:
            self._backlog.append((message, size + OVERHEAD_BYTES))
            self._bytes += size + OVERHEAD_BYTES
            while self._bytes > MAX_BACKLOG_BYTES and len(self._backlog) > 1:
                self._bytes -= self._backlog.popleft()[1]
                self.dropped += 1
            self._arrival.notify()

    def get(self, timeout: float = 0) -> M | None:
        """The next message, or None if none comes within `timeout` seconds."""
        if not self._wait(timeout):
            return None
        with self._arrival:
            message, size = self._backlog.popleft()
            self._bytes -= size
        return cast(M, message)

    def _wait(self, timeout: float) -> bool:
        with self._arrival:
            return bool(self._arrival.wait_for(lambda: self._backlog, timeout))

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> M:
        while (message := self.get(LOOK_UP_S)) is None:
            if not self._still_open():
                raise StopIteration
        return message

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> M:
        import asyncio

        while (message := self.get()) is None:
            if not self._still_open():
                raise StopAsyncIteration
            await asyncio.to_thread(self._wait, LOOK_UP_S)  # takes nothing, so cancelling loses nothing
        return message
