"""CURVE keys. The daemon's folder has its own pair, and each client's public key and permissions. A client's key
file has its secret, which the daemon never keeps."""

import re
from pathlib import Path
from typing import Annotated

import msgspec
import zmq

from avheadd.config.reading import parse, read_text
from avheadd.config.section import Section, about
from avheadd.config.validation import S
from avheadd.errors import AvheaddError, ConfigError
from avheadd.files import write_atomically
from avheadd.messages.requests import Permission

Key = Annotated[str, about("40 characters of Z85.", pattern=r"^[0-9a-zA-Z.\-:+=^!/*?&<>()\[\]{}@%$#]{40}$")]


class KeyFile(Section, frozen=True, kw_only=True):
    version: Annotated[int, about("The file's format.", ge=1, le=1)] = 1
    public: Key


class DaemonKey(KeyFile, frozen=True, kw_only=True):
    secret: Key


class ClientKey(DaemonKey, frozen=True, kw_only=True):
    daemon: Key

    def secure(self, socket: zmq.Socket[bytes]) -> None:
        socket.curve_publickey, socket.curve_secretkey = self.public.encode(), self.secret.encode()
        socket.curve_serverkey = self.daemon.encode()


class Grant(KeyFile, frozen=True, kw_only=True):
    allow: tuple[Permission, ...]


def read_key(path: Path, kind: type[S]) -> S:
    return parse(read_text(path), kind, path)


def _write(path: Path, key: KeyFile, mode: int) -> None:
    import tomlkit

    write_atomically(path, tomlkit.dumps(msgspec.to_builtins(key)).encode(), mode)


class KeyStore:
    """The folder `keys` beside a config. It is read at each use, so a change needs no reload."""

    def __init__(self, config_path: Path) -> None:
        self.folder = config_path.parent / "keys"
        self._own = self.folder / "daemon.secret"

    def own(self) -> DaemonKey:
        if not self._own.exists():
            raise ConfigError(f"[remote] needs keys, and {self.folder} has none. Make them with `avheadd keys NAME`.")
        return read_key(self._own, DaemonKey)

    def grants(self) -> dict[str, Grant]:
        return {path.stem: read_key(path, Grant) for path in sorted(self.folder.glob("*.toml"))}

    def permissions(self, public: str) -> tuple[Permission, ...]:
        return next((grant.allow for grant in self.grants().values() if grant.public == public), ())

    def issue(self, name: str, allow: tuple[Permission, ...], destination: Path) -> None:
        grant = self._grant_path(name)
        if grant.exists():
            raise AvheaddError(f"{name} has a key already. Withdraw it first with `avheadd keys {name} --revoke`.")
        if destination.exists():
            raise AvheaddError(f"{destination} exists. Move it, or name another file with --output.")
        if not self._own.exists():
            self.folder.mkdir(parents=True, exist_ok=True)
            self.folder.chmod(0o2770)  # the service reads it through its group
            public, secret = (key.decode() for key in zmq.curve_keypair())
            _write(self._own, DaemonKey(public=public, secret=secret), 0o640)
        public, secret = (key.decode() for key in zmq.curve_keypair())
        _write(destination, ClientKey(public=public, secret=secret, daemon=self.own().public), 0o600)
        _write(grant, Grant(public=public, allow=allow), 0o640)

    def revoke(self, name: str) -> None:
        if not self._grant_path(name).exists():
            raise AvheaddError(f"{name} has no key in {self.folder}. `avheadd keys` lists those that do.")
        self._grant_path(name).unlink()

    def _grant_path(self, name: str) -> Path:
        if not re.fullmatch(r"\w[\w.-]{0,63}", name):
            raise AvheaddError(f"{name!r} can't name a key. Use up to 64 letters, digits, dots and dashes.")
        return self.folder / f"{name}.toml"
