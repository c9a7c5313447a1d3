"""The control endpoint, the one way into the daemon: it checks each request, then answers it or passes it on."""

import itertools
from collections.abc import Callable
from typing import Any, NamedTuple, get_args

import msgspec
import zmq

from avheadd.bus.endpoints import MAX_REQUEST_BYTES, control_endpoint
from avheadd.bus.node import MORE, NOBLOCK, Inbox, Outbox, Socket, readable
from avheadd.daemon.leases import MEDIA, Leases
from avheadd.daemon.listening import RemoteAccess, bind
from avheadd.errors import AvheaddError, RefusedError
from avheadd.messages.health import Mode
from avheadd.messages.requests import Command, Lease, Look, Permission, Reply, Request, Score
from avheadd.messages.topics import MalformedError, decode, encode
from avheadd.units import SECOND

REQUESTS_A_ROUND = 32  # so that a flood can't keep the supervisor from its workers
FRAMES_IN_FLIGHT = 2
WORKER_PATIENCE = 4 * SECOND
DISCONNECT_BYTES = 8 * MAX_REQUEST_BYTES  # ZeroMQ hangs up on a larger message without reading it


class Peer(NamedTuple):
    socket: Socket
    identity: bytes


class Passed(NamedTuple):
    """A command that is with a worker."""

    peer: Peer
    command: Command


class Gateway:
    """`answer` serves the requests that are about the daemon as a whole, and raises AvheaddError to refuse one.
    `is_running` says whether a worker can take a command."""

    def __init__(
        self,
        context: zmq.Context[Socket],
        endpoint: str,
        remote: RemoteAccess | None,
        bus: tuple[Inbox, Outbox],
        answer: Callable[[Request], dict[str, Any]],
        is_running: Callable[[str], bool],
    ) -> None:
        self._inbox, self._outbox = bus
        self._remote, self._answer, self._is_running = remote, answer, is_running
        self._leases: Leases[Peer] = Leases()
        self._passed: dict[int, Passed] = {}
        self._tickets = itertools.count(1)
        self._frames_in_flight: list[tuple[Peer, zmq.MessageTracker]] = []
        self._mode = Mode(t=0)
        self.dropped = 0
        self.sockets = [self._router(context) for _ in range(2 if remote else 1)]
        bind(self.sockets[0], control_endpoint(endpoint))
        if remote:
            remote.bind(self.sockets[1], "control")
        self._inbox.listen("reply")

    @staticmethod
    def _router(context: zmq.Context[Socket]) -> Socket:
        socket = context.socket(zmq.ROUTER)
        socket.router_mandatory, socket.maxmsgsize, socket.rcvhwm = True, DISCONNECT_BYTES, 4
        return socket

    def serve(self, now: int) -> None:
        for socket in self.sockets:
            for _ in range(REQUESTS_A_ROUND):
                if not readable(socket):
                    break
                self._receive(socket, now)
        for ticket, (peer, command) in list(self._passed.items()):
            if now - command.t > WORKER_PATIENCE:
                del self._passed[ticket]
                self._reply(peer, command.refuse(f"{command.request.worker} didn't answer. See `avheadd status`."))
        self._leases.expire(now)
        self._follow_leases(now)

    def forward(self, topic: bytes, payload: bytes) -> None:
        """Takes a worker's reply to its client, or raw media to those who lease it."""
        if topic == b"reply":
            reply = decode(topic, payload)
            assert isinstance(reply, Reply)
            if passed := self._passed.pop(reply.ticket, None):
                self._reply(passed.peer, msgspec.structs.replace(reply, ticket=passed.command.ticket))
            return
        self._frames_in_flight = [(peer, sent) for peer, sent in self._frames_in_flight if not sent.done]
        for peer in self._leases.holders(topic.decode()):
            if topic != b"frames":
                self._send(peer, topic, payload)
            elif sum(peer == other for other, _ in self._frames_in_flight) < FRAMES_IN_FLIGHT:
                frame = zmq.Frame(payload, track=True, copy=False)
                assert frame.tracker
                self._frames_in_flight.append((peer, frame.tracker))
                self._send(peer, topic, frame)

    def announce_mode(self, now: int) -> None:
        self._outbox.send(msgspec.structs.replace(self._mode, t=now))

    def _follow_leases(self, now: int) -> None:
        for topic in MEDIA:
            (self._inbox.listen if self._leases.holders(topic) else self._inbox.ignore)(topic)
        if (mode := self._leases.mode()) != self._mode:
            self._mode = mode
            self.announce_mode(now)

    def _receive(self, socket: Socket, now: int) -> None:
        identity, *parts = socket.recv_multipart(copy=False)
        peer = Peer(socket, identity.bytes)
        try:
            command = msgspec.structs.replace(_parse(parts), t=now)
        except MalformedError as error:
            self.dropped += 1
            self._reply(peer, Reply(t=now, ticket=_ticket_of(parts), result={}, error=f"Malformed request: {error}."))
            return
        allowed: tuple[Permission, ...] = get_args(Permission)
        if self._remote and socket is not self.sockets[0]:
            allowed = self._remote.permissions(str(parts[-1].get("User-Id")))
        try:
            self._obey(peer, command, allowed, now)
        except AvheaddError as error:
            self._reply(peer, command.refuse(str(error)))

    def _obey(self, peer: Peer, command: Command, allowed: tuple[Permission, ...], now: int) -> None:
        request = command.request
        needed = "media" if isinstance(request, Lease) and request.kind in MEDIA else request.permission
        if needed not in allowed:
            raise RefusedError(f"Your key lacks `{needed}`. Make another with `avheadd keys NAME --allow {needed}`.")
        if isinstance(request, Look):
            self._leases.check_may_steer(peer)
        if request.worker:
            if not self._is_running(request.worker):
                raise RefusedError(f"The {request.worker} worker isn't running. See `avheadd status`.")
            ticket = next(self._tickets)
            self._passed[ticket] = Passed(peer, command)
            self._outbox.send(msgspec.structs.replace(command, ticket=ticket))
        elif isinstance(request, Lease):
            self._leases.take(request, peer, now)
            self._follow_leases(now)
            self._reply(peer, command.reply())
        elif isinstance(request, Score):
            if not 0 <= request.scores.t_start <= request.scores.t <= now + SECOND:
                raise RefusedError("Scores need t_start <= t, in the daemon's time. Copy them from what you scored.")
            self._outbox.send(msgspec.structs.replace(request.scores, arrived=0))
            self._reply(peer, command.reply())
        else:
            self._reply(peer, command.reply(**self._answer(request)))

    def _reply(self, peer: Peer, reply: Reply) -> None:
        self._send(peer, b"reply", encode(reply))

    def _send(self, peer: Peer, topic: bytes, payload: bytes | zmq.Frame) -> None:
        """A client that has stalled loses the message, and one that has gone loses its leases."""
        try:
            peer.socket.send(peer.identity, MORE | NOBLOCK)
        except zmq.ZMQError as error:
            if error.errno == zmq.EHOSTUNREACH:
                self._leases.forget(peer)
            return
        peer.socket.send(topic, MORE | NOBLOCK)
        peer.socket.send(payload, NOBLOCK)


def _parse(parts: list[zmq.Frame]) -> Command:
    if len(parts) != 2 or parts[0].bytes != b"command":
        raise MalformedError("expected two frames, `command` and a msgpack map")
    if len(parts[1]) > MAX_REQUEST_BYTES:
        raise MalformedError(f"it is over {MAX_REQUEST_BYTES // 2**20} MiB")
    command = decode(b"command", parts[1].bytes)
    assert isinstance(command, Command)
    return command


class _Ticketed(msgspec.Struct):
    ticket: int = 0


def _ticket_of(parts: list[zmq.Frame]) -> int:
    """Of a request that is wrong in some other way, so that its sender learns why."""
    try:
        return msgspec.msgpack.decode(parts[-1].buffer, type=_Ticketed).ticket
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return 0
