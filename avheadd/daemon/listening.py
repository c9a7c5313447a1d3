"""Binds the sockets that clients connect to, for those who are allowed."""

import fcntl
import logging
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

import zmq

from avheadd.bus.endpoints import control_endpoint, host_and_port, ipc_path, is_loopback
from avheadd.bus.keys import KeyStore
from avheadd.bus.node import Socket
from avheadd.errors import AvheaddError, ConfigError
from avheadd.messages.requests import Permission

log = logging.getLogger(__name__)


@contextmanager
def claim(endpoint: str) -> Iterator[None]:
    """Makes a local endpoint ours alone. ZeroMQ would let a second daemon take an ipc path over."""
    if not ipc_path(endpoint) and not is_loopback(host_and_port(endpoint)[0]):
        raise ConfigError(
            f"{endpoint} is open to other computers, and has no keys. Make keys with `avheadd keys NAME` and put "
            "that address under [remote] in the config, or use tcp://127.0.0.1:PORT."
        )
    sockets = [path for path in map(ipc_path, (endpoint, control_endpoint(endpoint))) if path]
    for path in sockets:
        if path.exists() and not path.is_socket():
            raise ConfigError(f"{path} exists and is not a socket. Choose another path for the endpoint.")
    try:
        sockets[0].parent.mkdir(mode=0o750, parents=True, exist_ok=True)
        lock = os.open(f"{sockets[0]}.lock", os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o660)
    except OSError as error:
        raise AvheaddError(f"Can't listen at {endpoint}: {error.strerror}. Choose another with --endpoint.") from None
    with os.fdopen(lock) as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise AvheaddError(
                f"Another avheadd is already running at {endpoint}. Stop it, or give this one its own --endpoint."
            ) from None
        try:
            yield
        finally:
            for path in sockets:
                path.unlink(missing_ok=True)


@contextmanager
def private_directory() -> Iterator[Path]:
    """For the workers' own sockets: in memory, with a short path. Clears away those of daemons that were killed."""
    parent = Path(os.environ.get("RUNTIME_DIRECTORY", "/dev/shm"))
    for lock in parent.glob("avheadd-*/in-use"):
        with suppress(OSError), lock.open() as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if lock.parent.lstat().st_uid == os.getuid():
                shutil.rmtree(lock.parent)
    with tempfile.TemporaryDirectory(prefix="avheadd-", dir=parent) as name, Path(name, "new").open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        Path(name, "new").rename(Path(name, "in-use"))
        yield Path(name)


def bind(socket: Socket, endpoint: str) -> None:
    """An ipc socket is for its owner and group only."""
    socket.ipv6 = "[" in endpoint
    umask = os.umask(0o117)
    try:
        socket.bind(endpoint)
    except zmq.ZMQError as error:
        reason = os.strerror(error.errno or 0)
        raise AvheaddError(f"Can't listen at {endpoint}: {reason}. Stop what uses it, or choose another.") from None
    finally:
        os.umask(umask)


class RemoteAccess:
    """Lets in the holders of keys. Subscribing needs the `read` permission; requests are checked one by one."""

    def __init__(self, context: zmq.Context[Socket], endpoint: str, store: KeyStore) -> None:
        from zmq.auth.thread import ThreadAuthenticator  # brings in asyncio, which a local daemon can do without

        self.endpoint, self._store, self._own = endpoint, store, store.own()
        self._authenticator = ThreadAuthenticator(context)

    def __enter__(self) -> Self:
        self._authenticator.start()
        for domain in ("public", "control"):
            self._authenticator.configure_curve_callback(domain, self)
        return self

    def __exit__(self, *exception: object) -> None:
        self._authenticator.stop()

    def bind(self, socket: Socket, domain: str) -> None:
        """A socket's earlier, local binds stay as they were."""
        socket.curve_publickey, socket.curve_secretkey = self._own.public.encode(), self._own.secret.encode()
        socket.curve_server, socket.zap_domain = True, domain.encode()
        bind(socket, self.endpoint if domain == "public" else control_endpoint(self.endpoint, keyed=True))

    def permissions(self, key: str) -> tuple[Permission, ...]:
        try:
            return self._store.permissions(key)
        except ConfigError as error:
            log.error("Remote clients are refused. %s", error)
            return ()

    def callback(self, domain: str, key: bytes) -> bool:
        """Asked by pyzmq at each connection."""
        allowed = self.permissions(key.decode())
        return "read" in allowed if domain == "public" else bool(allowed)
