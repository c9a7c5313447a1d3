"""The least that a message can take from one Python process, through a second, to a third: two bare ZeroMQ hops."""

import multiprocessing
import tempfile
import time
from multiprocessing.connection import Connection

import msgpack
import zmq

from avheadd.daemon.scheduling import schedule

PRIORITY = 41  # the daemon's, so that both are scheduled alike


def _sockets(upstream: str, downstream: str) -> tuple[zmq.Socket, zmq.Socket]:
    context = zmq.Context()
    incoming, outgoing = context.socket(zmq.SUB), context.socket(zmq.PUB)
    outgoing.bind(downstream)
    incoming.connect(upstream)
    incoming.subscribe("")
    schedule(PRIORITY)
    return incoming, outgoing


def _source(folder: str, message: dict, period_s: float) -> None:
    _, outgoing = _sockets(f"ipc://{folder}/end", f"ipc://{folder}/first")
    while True:
        time.sleep(period_s)
        message["arrived"] = time.monotonic_ns()
        outgoing.send(b"topic", zmq.SNDMORE)
        outgoing.send(msgpack.packb(message))


def _relay(folder: str) -> None:
    incoming, outgoing = _sockets(f"ipc://{folder}/first", f"ipc://{folder}/second")
    while True:
        topic, payload = incoming.recv(), incoming.recv()
        outgoing.send(topic, zmq.SNDMORE)
        outgoing.send(payload)


def _sink(folder: str, seconds: float, results: Connection) -> None:
    incoming, _ = _sockets(f"ipc://{folder}/second", f"ipc://{folder}/end")
    incoming.recv_multipart()
    delays, end = [], time.monotonic() + seconds
    while time.monotonic() < end:
        _, payload = incoming.recv(), incoming.recv()
        delays.append((-msgpack.unpackb(payload)["arrived"] + time.monotonic_ns()) / 1e3)
    results.send(delays)


def two_hops(message: dict, period_s: float, seconds: float) -> list[float]:
    """Microseconds for each message. They are sent at the sensor's own pace, so each process wakes from sleep."""
    spawn = multiprocessing.get_context("spawn")
    results, sending = spawn.Pipe(duplex=False)
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        roles = {_source: (message, period_s), _relay: (), _sink: (seconds, sending)}
        processes = [spawn.Process(target=role, args=(folder, *arguments)) for role, arguments in roles.items()]
        for process in processes:
            process.start()
        try:
            return results.recv()
        finally:
            for process in processes:
                process.kill()
                process.join()
