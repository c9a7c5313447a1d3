"""The addresses that clients use. The control endpoint follows from the public one."""

import ipaddress
import os
import socket
from pathlib import Path

import zmq

from avheadd import paths
from avheadd.errors import ConfigError

SERVICE_ENDPOINT = f"ipc://{paths.SERVICE_RUNTIME}/public"
CONTROL_SUFFIX = ".control"
MAX_REQUEST_BYTES = 8 * 2**20


def ipc_path(endpoint: str) -> Path | None:
    return Path(endpoint.removeprefix("ipc://")) if endpoint.startswith("ipc://") else None


def host_and_port(endpoint: str) -> tuple[str, int]:
    host, _, port = endpoint.removeprefix("tcp://").rpartition(":")
    if not (endpoint.startswith("tcp://") and host and port.isdecimal() and 0 < int(port) < 65535):
        raise ConfigError(f"{endpoint!r} is not an endpoint. Write ipc:///path/to/socket or tcp://127.0.0.1:7700.")
    return host, int(port)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host in ("localhost", "lo")


def checked(endpoint: str) -> str:
    """The endpoint in a form that ZeroMQ both binds and connects to."""
    path = ipc_path(endpoint)
    if path is None:
        host, port = host_and_port(endpoint)
        return f"tcp://{'127.0.0.1' if host in ('localhost', 'lo') else host}:{port}"
    if not path.name or str(path)[0] in "@*":
        raise ConfigError(f"{endpoint} has no file, so no permissions. Name one, as in ipc:///tmp/head.")
    longest = zmq.IPC_PATH_MAX_LEN - len(CONTROL_SUFFIX)
    if len(bytes(path)) > longest:
        raise ConfigError(f"The path in {endpoint} is over {longest} bytes, a socket's limit. Choose a shorter one.")
    return endpoint


def control_endpoint(public: str, *, keyed: bool = False) -> str:
    """Without keys, any user could reach a TCP port, so control stays on a socket that has permissions."""
    if ipc_path(public):
        return public + CONTROL_SUFFIX
    host, port = host_and_port(public)
    return f"tcp://{host}:{port + 1}" if keyed else f"ipc://{paths.user_runtime()}/{host}:{port}{CONTROL_SUFFIX}"


def daemon_endpoint() -> str:
    """Where a daemon listens unless told otherwise."""
    under_systemd = os.environ.get("RUNTIME_DIRECTORY") == str(paths.SERVICE_RUNTIME)
    return SERVICE_ENDPOINT if under_systemd else f"ipc://{paths.user_runtime()}/public"


def client_endpoint() -> str:
    """Where a client looks unless told otherwise: this user's own daemon if one runs, else the service."""
    if chosen := os.environ.get("AVHEADD_ENDPOINT"):
        return chosen
    own = daemon_endpoint()
    return SERVICE_ENDPOINT if probe(own) and paths.SERVICE_CONFIG.parent.is_dir() else own


def probe(endpoint: str) -> OSError | None:
    """Why an ipc endpoint can't be reached. ZeroMQ itself retries in silence."""
    if path := ipc_path(endpoint):
        with socket.socket(socket.AF_UNIX) as attempt:
            attempt.settimeout(1)
            try:
                attempt.connect(str(path))
            except OSError as error:
                return error
    return None


def why_silent(endpoint: str) -> str:
    """For a client that has had no answer."""
    error = probe(endpoint)
    if isinstance(error, PermissionError):
        return (
            f"You may not use {endpoint}. Join the daemon's group with `sudo usermod -aG avheadd $USER`, "
            "then log in again."
        )
    if error:
        return f"No daemon is at {endpoint}. Start one with `systemctl start avheadd` or `avheadd run --sim`."
    keys = "" if ipc_path(endpoint) else ", and that your key is one that its `avheadd keys` made"
    return f"The daemon at {endpoint} doesn't answer. Check that it is running{keys}."
