"""Which head is being calibrated: its config file, whether it is simulated, and the daemon that runs it, if any."""

import shlex
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from avheadd import paths
from avheadd.bus.endpoints import client_endpoint, ipc_path, probe, why_silent
from avheadd.client import Client
from avheadd.config import Config
from avheadd.config.reading import load_config, parse, read_text
from avheadd.config.writing import Changes, check_writable, preview, write_settings
from avheadd.errors import AvheaddError, NoDaemonError
from avheadd.messages.requests import Describe, Reload

SIMULATED_CONFIG = Path("avheadd-sim.toml")
TCP_PATIENCE_S = 1.5  # only silence tells that nobody is at a TCP endpoint


class Running(NamedTuple):
    """A daemon that has answered."""

    endpoint: str
    config_path: Path | None
    scene: str | None

    def reads(self, path: Path) -> bool:
        return self.config_path is not None and self.config_path.resolve() == path.resolve()


class Saved(NamedTuple):
    """What became of a result. `notes` say it in words."""

    written: bool
    backup: Path | None
    reloaded: bool
    notes: list[str]


@dataclass(frozen=True)
class Target:
    path: Path
    scene: str | None = None  # None for a real head
    endpoint: str | None = None  # of the daemon to record from; without one, a session starts its own
    reader: str | None = None  # the endpoint of the daemon that runs on `path`
    dry_run: bool = False

    @cached_property
    def defaults(self) -> Mapping[str, Any] | None:
        if self.scene is None:
            return None
        from avheadd.sim.head import config_defaults
        from avheadd.sim.scene import load_scene

        return config_defaults(load_scene(self.scene).head)

    @cached_property
    def config(self) -> Config:
        """As it was before anything was saved."""
        if self.scene and not self.path.exists():
            return parse("", Config, self.path, self.defaults)
        return load_config(self.path, self.defaults)

    def check_writable(self) -> None:
        if not self.dry_run:
            check_writable(self.path)

    def save(self, changes: Changes) -> Saved:
        """Writes the config, unless this is a dry run, and makes its daemon read it."""
        if self.dry_run:
            preview(self.path, changes, self.defaults)
            return Saved(False, None, False, [f"This was a dry run, so {self.path} is unchanged."])
        backup = write_settings(self.path, changes, self.defaults)
        notes = [f"Wrote {self.path}." + (f" The old one is {backup}." if backup else "")]
        if not self.reader:
            if self.scene:
                notes.append(
                    f"Run the simulated head with it: avheadd run --sim --config {shlex.quote(str(self.path))}"
                )
            return Saved(True, backup, False, notes)
        try:
            with Client(self.reader) as client:
                client.request(Reload())
        except AvheaddError as error:
            return Saved(True, backup, False, [*notes, f"Restart the daemon, which has not read it. {error}"])
        return Saved(True, backup, True, [*notes, "The running daemon now uses it."])


def find_target(config: Path | None, scene: str | None, endpoint: str | None, dry_run: bool = False) -> Target:
    """The head that the flags mean. Where that could be either a real one or a simulated one, it is an error."""
    if endpoint:
        return _at_endpoint(endpoint, config, scene, dry_run)
    path = config or (SIMULATED_CONFIG if scene else paths.default_config())
    daemons = [daemon for address in _likely_endpoints(path) if (daemon := _running(address))]
    reader = next((daemon for daemon in daemons if daemon.reads(path)), None)
    if scene:
        if reader and not reader.scene:
            raise AvheaddError(f"A real head is running on {path}. Give the simulation a --config of its own.")
        return Target(path, scene, None, reader and reader.endpoint, dry_run)
    daemon = reader or (daemons[0] if daemons and not config else None)
    if daemon is None:
        return Target(path, dry_run=dry_run)
    real = paths.default_config()
    if daemon.scene and real.exists() and path.resolve() == real.resolve():
        raise AvheaddError(
            f"The daemon at {daemon.endpoint} is a simulation. Stop it to calibrate the real head, or name it with "
            "--endpoint to calibrate the simulated one."
        )
    return _run_by(daemon, config, dry_run)


def _at_endpoint(endpoint: str, config: Path | None, scene: str | None, dry_run: bool) -> Target:
    daemon = _running(endpoint)
    if daemon is None:
        raise NoDaemonError(why_silent(endpoint))
    if scene and not daemon.scene:
        raise AvheaddError(f"The daemon at {endpoint} runs a real head. Leave out --sim, or --endpoint.")
    if config and daemon.config_path and not daemon.reads(config):
        raise AvheaddError(f"The daemon at {endpoint} runs on {daemon.config_path}, not {config}. Leave out --config.")
    return _run_by(daemon, config, dry_run)


def _run_by(daemon: Running, config: Path | None, dry_run: bool) -> Target:
    path = daemon.config_path or config or SIMULATED_CONFIG
    return Target(path, daemon.scene, daemon.endpoint, daemon.endpoint if daemon.config_path else None, dry_run)


def _likely_endpoints(path: Path) -> list[str]:
    """The config's own, then the usual one. A config that can't be read is reported when it is needed."""
    try:
        own = tomllib.loads(read_text(path))["daemon"]["endpoint"]
    except (AvheaddError, ValueError, KeyError, TypeError):
        own = None
    return list(dict.fromkeys(address for address in (own, client_endpoint()) if isinstance(address, str)))


def _running(endpoint: str) -> Running | None:
    trouble = probe(endpoint)
    if isinstance(trouble, PermissionError):
        raise NoDaemonError(why_silent(endpoint))
    if trouble:
        return None
    try:
        with Client(endpoint) if ipc_path(endpoint) else Client(endpoint, timeout=TCP_PATIENCE_S) as client:
            answer = client.request(Describe())
    except NoDaemonError:
        if ipc_path(endpoint):
            raise
        return None
    if answer["source"] == "replay":
        return None
    return Running(endpoint, answer["config_path"] and Path(answer["config_path"]), answer["scene"])
