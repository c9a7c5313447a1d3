"""The public endpoint. It copies what the workers publish on a thread of its own, so no subscriber can slow them,
and passes subscriptions upstream, so a topic that nobody reads costs nothing."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import zmq

from avheadd.bus.node import QUEUE_LENGTH, Socket, tap_address
from avheadd.daemon.listening import RemoteAccess, bind

MAX_SUBSCRIPTION_BYTES = 4096


@contextmanager
def tap(context: zmq.Context[Socket], directory: Path, endpoint: str, remote: RemoteAccess | None) -> Iterator[None]:
    with (
        context.socket(zmq.XSUB) as inward,
        context.socket(zmq.XPUB) as outward,
        context.socket(zmq.PAIR) as steering,
        context.socket(zmq.PAIR) as steered,
    ):
        inward.bind(tap_address(directory))
        outward.sndhwm, outward.maxmsgsize = QUEUE_LENGTH["public"], MAX_SUBSCRIPTION_BYTES
        bind(outward, endpoint)
        if remote:
            remote.bind(outward, "public")
        steering.bind("inproc://tap")
        steered.connect("inproc://tap")
        thread = threading.Thread(target=zmq.proxy_steerable, args=(inward, outward, None, steered), name="tap")
        thread.start()
        try:
            yield
        finally:
            steering.send(b"TERMINATE")
            thread.join()
