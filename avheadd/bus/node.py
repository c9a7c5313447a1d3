"""One process's sockets on the private bus. Each process binds its own, and its readers connect straight to them."""

import os
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import zmq
import zmq.backend

from avheadd.messages.base import Message
from avheadd.messages.topics import (
    BY_NAME,
    EVERY_WORKER,
    TOPICS,
    Channel,
    Numbering,
    Topic,
    encode,
)
from avheadd.units import MILLISECOND

Socket = zmq.Socket[bytes]

QUEUE_LENGTH: dict[Channel, int] = {"public": 1000, "private": 1000, "bulk": 2}

# pyzmq's enums and its Python wrapper round `send` each take longer than sending a message.
MORE, NOBLOCK, READABLE = int(zmq.SNDMORE), int(zmq.NOBLOCK), int(zmq.POLLIN)
_send: Callable[..., object] = zmq.backend.Socket.send


def address(directory: Path, publisher: str, channel: Channel) -> str:
    return f"ipc://{directory}/{publisher}.{channel}"


def tap_address(directory: Path) -> str:
    return f"ipc://{directory}/tap"


def new_context() -> zmq.Context[Socket]:
    context: zmq.Context[Socket] = zmq.Context()
    context.setsockopt(zmq.LINGER, 0)
    return context


def readable(socket: Socket) -> bool:
    return bool(zmq.zmq_poll([(socket, READABLE)], 0))


def wait_readable(sources: Iterable[Any], until: int) -> list[Any]:
    """Those of the sockets and descriptors that can be read, waiting for one until that time."""
    return [source for source, _ in zmq.zmq_poll([(source, READABLE) for source in sources], _timeout_ms(until))]


def _timeout_ms(until: int) -> int:
    return max(0, -((time.monotonic_ns() - until) // MILLISECOND))


def publishes(name: str, topic: Topic) -> bool:
    return name in topic.publishers or EVERY_WORKER in topic.publishers


class Outbox:
    """Never blocks: a reader that falls behind loses messages."""

    def __init__(self, context: zmq.Context[Socket], directory: Path, name: str) -> None:
        self._numbering = Numbering(run=os.getpid())
        self._wanted: set[bytes] = set()
        self._sockets: dict[Channel, Socket] = {}
        for channel in {topic.channel for topic in TOPICS if publishes(name, topic)}:
            socket = self._sockets[channel] = context.socket(zmq.PUB if channel == "public" else zmq.XPUB)
            socket.sndhwm = QUEUE_LENGTH[channel]
            socket.bind(address(directory, name, channel))
            if channel == "public":
                socket.connect(tap_address(directory))
        self._routes = {
            topic.kind: (self._sockets[topic.channel], topic.name.encode(), topic.channel == "public")
            for topic in TOPICS
            if publishes(name, topic)
        }

    def wanted(self, kind: type[Message]) -> bool:
        """Whether anyone is listening to a private topic."""
        socket, name, _ = self._routes[kind]
        while readable(socket):
            change = socket.recv()
            (self._wanted.add if change[0] else self._wanted.discard)(change[1:])
        return name in self._wanted

    def send(self, message: Message) -> None:
        socket, name, public = self._routes[type(message)]
        self._numbering.stamp(message)
        if public or self.wanted(type(message)):
            payload = encode(message)
            _send(socket, name, MORE)
            _send(socket, payload, 0, len(payload) < zmq.COPY_THRESHOLD)


class Inbox:
    """Receives the topics listened to from whichever of `peers` publish them, across their restarts."""

    def __init__(self, context: zmq.Context[Socket], directory: Path, peers: Collection[str]) -> None:
        self._context, self._directory, self._peers = context, directory, set(peers)
        self._by_bulk: dict[bool, Socket] = {}
        self._connected: set[str] = set()
        self._topics: set[Topic] = set()
        self._watched: list[Any] = []

    @property
    def sockets(self) -> list[Socket]:
        return list(self._by_bulk.values())

    def listen(self, name: str) -> None:
        topic = BY_NAME[name]
        if topic not in self._topics:
            self._topics.add(topic)
            self._socket(topic).subscribe(name)
            self._connect(topic)

    def ignore(self, name: str) -> None:
        topic = BY_NAME[name]
        if topic in self._topics:
            self._topics.remove(topic)
            self._socket(topic).unsubscribe(name)

    def add_peer(self, peer: str) -> None:
        self._peers.add(peer)
        for topic in self._topics:
            self._connect(topic)

    def frames(self, until: int = 0, descriptors: Sequence[int] = ()) -> Iterator[tuple[bytes, bytes]]:
        """What has arrived, undecoded. Waits for it until that time, or until one of `descriptors` can be read."""
        watched = self._watched + [(descriptor, READABLE) for descriptor in descriptors]
        ready: list[Any] = zmq.zmq_poll(watched, until and _timeout_ms(until))
        while ready:
            for source, _ in ready:
                if type(source) is not int:
                    yield source.recv(), source.recv()
            ready = zmq.zmq_poll(self._watched, 0)

    def _socket(self, topic: Topic) -> Socket:
        bulk = topic.channel == "bulk"
        if bulk not in self._by_bulk:
            socket = self._by_bulk[bulk] = self._context.socket(zmq.SUB)
            socket.rcvhwm = QUEUE_LENGTH[topic.channel]
            self._watched.append((socket, READABLE))
        return self._by_bulk[bulk]

    def _connect(self, topic: Topic) -> None:
        for peer in self._peers:
            target = address(self._directory, peer, topic.channel)
            if publishes(peer, topic) and target not in self._connected:
                self._connected.add(target)
                self._socket(topic).connect(target)
