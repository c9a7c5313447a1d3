"""Serves the page, its stream of updates and its clicks. Every address begins with the token."""

import ipaddress
import secrets
import socket
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import urlsplit

import msgspec

from avheadd import paths
from avheadd.client import Client
from avheadd.errors import AvheaddError
from avheadd.files import write_atomically
from avheadd.messages.requests import Degrees
from avheadd.view.feed import updates

MAX_OPEN_PAGES = 8
MAX_BODY_BYTES = 1024
CLICK_HOLD_S = 5.0
MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Click(msgspec.Struct):
    pan_deg: Degrees
    tilt_deg: Degrees


def lasting_token() -> str:
    """The same until the user logs out or deletes its file, so that an open page outlasts a restart."""
    path = paths.user_runtime() / "view-token"
    if not path.exists():
        write_atomically(path, secrets.token_urlsafe(18).encode(), 0o600)
    return path.read_text()


class ViewServer(ThreadingHTTPServer):
    def __init__(self, host: str, port: int, token: str, new_client: Callable[[], Client]) -> None:
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self.host, self.token, self.new_client = host, token, new_client
        self.pages = threading.Semaphore(MAX_OPEN_PAGES)
        self.files = {file.name: file.read_bytes() for file in (files("avheadd.view") / "page").iterdir()}
        super().__init__((host, port), _Handler)

    @property
    def url(self) -> str:
        host = f"{socket.gethostname()}.local" if self.host in ("0.0.0.0", "::") else self.host
        return f"http://{f'[{host}]' if ':' in host else host}:{self.server_port}/{self.token}/"

    def server_bind(self) -> None:
        """Without the base class's look-up of our own name, which can hang on a robot that is offline."""
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.socket.bind(self.server_address)
        self.server_port = self.socket.getsockname()[1]

    def is_our_name(self, host_header: str) -> bool:
        """Any other name could be a stranger's, pointed at this computer by DNS."""
        ours = socket.gethostname().lower()
        try:
            name = urlsplit(f"//{host_header}").hostname or ""
            return name in ("localhost", ours, f"{ours}.local", self.host.lower()) or bool(ipaddress.ip_address(name))
        except ValueError:
            return False


class _Handler(BaseHTTPRequestHandler):
    server: ViewServer
    timeout = 10

    def handle(self) -> None:
        with suppress(ConnectionError, TimeoutError):  # the page was closed
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        """Silent: every address holds the token."""

    def do_GET(self) -> None:
        name = self._admit()
        if name == "updates":
            self._stream()
        elif name in self.server.files:
            self._begin(HTTPStatus.OK, MEDIA_TYPES[PurePosixPath(name).suffix])
            self.wfile.write(self.server.files[name])
        elif name is not None:
            self._say(HTTPStatus.NOT_FOUND, "There is no such page.")

    def do_POST(self) -> None:
        name, length = self._admit(), self.headers.get("Content-Length", "")
        if name == "look" and length.isdecimal() and len(length) < 10 and int(length) <= MAX_BODY_BYTES:
            self._look(self.rfile.read(int(length)))
        elif name is not None:
            self._say(HTTPStatus.BAD_REQUEST, "Only a short request to `look` can be posted.")

    def _admit(self) -> str | None:
        """The name asked for, or None once the request has been refused."""
        host = self.headers.get("Host", "")
        token, slash, name = self.path.partition("?")[0][1:].partition("/")
        if not self.server.is_our_name(host) or self.headers.get("Origin") not in (None, f"http://{host}"):
            self._say(HTTPStatus.FORBIDDEN, "Open the page by this computer's own name or address.")
        elif not slash or not secrets.compare_digest(token.encode(), self.server.token.encode()):
            self._say(HTTPStatus.FORBIDDEN, "Open the whole address that `avheadd view` printed, to its last slash.")
        else:
            return name or "index.html"
        return None

    def _look(self, body: bytes) -> None:
        try:
            click = msgspec.json.decode(body, type=Click)
            with self.server.new_client() as client:
                client.look_at(click.pan_deg, click.tilt_deg, hold_s=CLICK_HOLD_S)
        except (ValueError, RecursionError) as error:
            self._say(HTTPStatus.BAD_REQUEST, str(error))
        except AvheaddError as error:
            self._say(HTTPStatus.CONFLICT, str(error))
        else:
            self._say(HTTPStatus.OK, "")

    def _stream(self) -> None:
        if not self.server.pages.acquire(blocking=False):
            self._say(HTTPStatus.SERVICE_UNAVAILABLE, f"{MAX_OPEN_PAGES} pages are open already. Close one.")
            return
        try:
            self._begin(HTTPStatus.OK, "text/event-stream")
            with self.server.new_client() as client, closing(updates(client)) as stream:
                for update in stream:
                    self.wfile.write(b"data: " + msgspec.json.encode(update) + b"\n\n")
        finally:
            self.server.pages.release()

    def _begin(self, status: HTTPStatus, media_type: str) -> None:
        self.send_response(status)
        for name, value in {**HEADERS, "Content-Type": f"{media_type}; charset=utf-8"}.items():
            self.send_header(name, value)
        self.end_headers()

    def _say(self, status: HTTPStatus, text: str) -> None:
        self._begin(status, "text/plain")
        self.wfile.write(text.encode())
