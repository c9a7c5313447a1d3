"""A client's two sockets, and the thread that owns them. It reads all the time, so that the latest value is fresh,
and renews leases, so that they last exactly as long as the client's process."""

import itertools
import os
import queue
import threading
import time
import weakref
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any

import zmq

from avheadd.bus.endpoints import MAX_REQUEST_BYTES, control_endpoint, host_and_port, ipc_path, is_loopback
from avheadd.bus.node import NOBLOCK, new_context, readable, wait_readable
from avheadd.client.subscription import Subscription
from avheadd.errors import AvheaddError, RefusedError
from avheadd.messages.base import Message
from avheadd.messages.requests import AnyRequest, Command, Lease, LeaseKind, Reply
from avheadd.messages.topics import MalformedError, decode, encode
from avheadd.units import SECOND

LEASE_S = 2.0
RENEWAL = SECOND // 2
RETRY = SECOND // 100
HEARTBEAT_MS = 2000  # finds a TCP connection that died without a word


class Connection:
    def __init__(self, endpoint: str, key: Path | None) -> None:
        if not key and not ipc_path(endpoint) and not is_loopback(host_and_port(endpoint)[0]):
            raise AvheaddError(f"{endpoint} needs a key. Make one on that computer with `avheadd keys NAME`.")
        self.latest: dict[str, Message] = {}
        self.leases: set[LeaseKind] = set()
        self.heard = time.monotonic()
        self.closed = False
        self._context = new_context()
        self._public, self._control = self._context.socket(zmq.SUB), self._context.socket(zmq.DEALER)
        self._control.immediate = True  # a request must not wait in a queue for a daemon that starts much later
        addresses = endpoint, control_endpoint(endpoint, keyed=key is not None)
        for socket, address in zip((self._public, self._control), addresses, strict=True):
            socket.ipv6 = "[" in address
            if key:
                from avheadd.bus.keys import ClientKey, read_key

                read_key(key, ClientKey).secure(socket)
                socket.heartbeat_ivl, socket.heartbeat_timeout = HEARTBEAT_MS, 3 * HEARTBEAT_MS
            try:
                socket.connect(address)
            except zmq.ZMQError as error:
                raise AvheaddError(f"Can't connect to {address}: {error.strerror}. Check the address.") from None
        self._public.subscribe("status")
        self._subscribed = {"status"}
        self._subscriptions: weakref.WeakSet[Subscription[Any]] = weakref.WeakSet()
        self._tickets = itertools.count(1)
        self._unsent: deque[tuple[int, bytes]] = deque()
        self._awaited: dict[int, Future[dict[str, Any]]] = {}
        self._jobs: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._wakeup = os.eventfd(0)
        self._thread = threading.Thread(target=self._run, name="avheadd client", daemon=True)
        self._thread.start()

    def add(self, subscription: Subscription[Any]) -> None:
        def job() -> None:
            self._subscriptions.add(subscription)
            for topic in subscription.topics - self._subscribed:
                self._public.subscribe(topic)
            self._subscribed |= subscription.topics

        self._on_thread(job)

    def ask(self, request: AnyRequest) -> Future[dict[str, Any]]:
        """Cancel the future to give up."""
        ticket = next(self._tickets)
        payload = encode(Command(ticket=ticket, request=request))
        if len(payload) > MAX_REQUEST_BYTES:
            raise RefusedError(f"The request is over {MAX_REQUEST_BYTES // 2**20} MiB. Send less at a time.")
        future: Future[dict[str, Any]] = Future()

        def job() -> None:
            self._awaited[ticket] = future
            self._unsent.append((ticket, payload))

        self._on_thread(job)
        return future

    def close(self) -> None:
        if not self.closed:
            self._on_thread(lambda: setattr(self, "closed", True))
            self._thread.join()
            os.close(self._wakeup)
            self._context.destroy()

    def _on_thread(self, job: Callable[[], None]) -> None:
        if self.closed:
            raise AvheaddError("This Client has been closed. Make a new one.")
        self._jobs.put(job)
        os.eventfd_write(self._wakeup, 1)

    def _run(self) -> None:
        next_renewal = 0
        while not self.closed:
            until = time.monotonic_ns() + RETRY if self._unsent else next_renewal
            if self._wakeup in wait_readable((self._public, self._control, self._wakeup), until):
                os.eventfd_read(self._wakeup)
            while not self._jobs.empty():
                self._jobs.get()()
            self._send_requests()
            if time.monotonic_ns() >= next_renewal:
                next_renewal = time.monotonic_ns() + RENEWAL
                self._awaited = {ticket: future for ticket, future in self._awaited.items() if not future.done()}
                for kind in self.leases.copy():
                    self._try_send(encode(Command(request=Lease(kind, LEASE_S))))
            for socket in (self._public, self._control):
                if readable(socket):
                    self._deliver(socket.recv_multipart())

    def _send_requests(self) -> None:
        while self._unsent:
            ticket, payload = self._unsent[0]
            wanted = ticket in self._awaited and not self._awaited[ticket].cancelled()
            if wanted and not self._try_send(payload):
                return
            self._unsent.popleft()

    def _try_send(self, payload: bytes) -> bool:
        try:
            self._control.send_multipart((b"command", payload), NOBLOCK)
        except zmq.Again:
            return False
        return True

    def _deliver(self, frames: list[bytes]) -> None:
        try:
            message = decode(frames[0], frames[-1])
        except MalformedError:
            return
        self.heard = time.monotonic()
        if isinstance(message, Reply):
            future = self._awaited.pop(message.ticket, None)
            if future and future.set_running_or_notify_cancel():
                if message.error:
                    future.set_exception(RefusedError(message.error))
                else:
                    future.set_result(message.result)
            return
        self.latest[message.topic_name] = message
        for subscription in self._subscriptions:
            if message.topic_name in subscription.topics:
                subscription.put(message, len(frames[-1]))
