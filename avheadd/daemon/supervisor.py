"""The daemon's main process: it keeps the workers running, reports on them, and hosts both endpoints."""

import logging
import os
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, Literal, Self

import msgspec

from avheadd import __version__
from avheadd.bus.keys import KeyStore
from avheadd.bus.link import Launch
from avheadd.bus.node import Inbox, Outbox, new_context, wait_readable
from avheadd.config import Config
from avheadd.daemon.child import Child
from avheadd.daemon.gateway import Gateway
from avheadd.daemon.journal import ASKED_FOR, notify
from avheadd.daemon.listening import RemoteAccess, claim, private_directory
from avheadd.daemon.options import Options
from avheadd.daemon.tap import tap
from avheadd.daemon.workers import SIMULATOR, WORKERS, Worker
from avheadd.errors import AvheaddError, ConfigError
from avheadd.messages.health import Health, Status
from avheadd.messages.requests import Reload, Request
from avheadd.messages.topics import BY_NAME, SUPERVISOR, decode
from avheadd.units import SECOND

ROUND = SECOND // 4
STATUS_PERIOD = SECOND // 2

log = logging.getLogger(__name__)


class Supervisor:
    """Entering it claims the endpoints; `run` then returns when the daemon has been stopped."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self.config = options.load()
        self.endpoint = options.endpoint_for(self.config)
        self._source: Literal["head", "simulator"] = "simulator" if options.scene else "head"
        self._children: dict[str, Child] = {}
        self._signals: set[int] = set()
        self._announced: tuple[int, list[tuple[str, object]]] = (0, [])
        self._last_round = time.monotonic_ns()

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self._wakeup = stack.enter_context(_catching_signals(self._signals.add))
            stack.enter_context(claim(self.endpoint))
            self._directory = stack.enter_context(private_directory())
            self._state_dir = self._options.state_dir_for(self.config) or self._directory / "state"
            self._state_dir.mkdir(mode=0o770, parents=True, exist_ok=True)
            context = new_context()
            stack.callback(context.destroy)
            remote = None
            if self.config.remote and self._options.config_path:
                keys = KeyStore(self._options.config_path)
                remote = stack.enter_context(RemoteAccess(context, self.config.remote.endpoint, keys))
            stack.enter_context(tap(context, self._directory, self.endpoint, remote))
            self._outbox = Outbox(context, self._directory, SUPERVISOR)
            self._inbox = Inbox(context, self._directory, peers=())
            self._inbox.listen("health")
            bus = self._inbox, self._outbox
            self._gateway = Gateway(context, self.endpoint, remote, bus, self._answer, self._is_running)
            stack.callback(self._stop_workers)
            self._resources = stack.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._resources.close()

    def run(self, seconds: float | None = None) -> None:
        end = time.monotonic() + (seconds or float("inf"))
        self._adopt(self.config)
        ready, had_terminal = False, os.isatty(2)
        while not self._signals & {signal.SIGTERM, signal.SIGINT} and time.monotonic() < end:
            self._round()
            if not ready and all(child.state != "starting" for child in self._children.values()):
                ready = True
                notify(READY=1)
                log.info("Ready. Subscribe at %s", self.endpoint)
            if signal.SIGHUP in self._signals:
                if had_terminal and not os.isatty(2):
                    return  # the terminal was closed, which is no request to reload
                self._signals.discard(signal.SIGHUP)
                with suppress(AvheaddError):  # logged
                    self._reload()

    def _round(self) -> None:
        children = self._children.values()
        pipes = {child.output: child for child in children if child.output is not None}
        sources = [*self._inbox.sockets, *self._gateway.sockets, self._wakeup, *pipes]
        ready = wait_readable(sources, self._last_round + ROUND)
        if self._wakeup in ready:
            os.read(self._wakeup, 256)
        now = time.monotonic_ns()
        for topic, payload in self._inbox.frames():
            if topic == b"health":
                health = decode(topic, payload)
                assert isinstance(health, Health)
                if child := self._children.get(health.worker):
                    child.hear(health, now)
            else:
                self._gateway.forward(topic, payload)
        for pipe, child in pipes.items():
            if pipe in ready:
                child.relay_output()
        stall, self._last_round = max(0, now - self._last_round - 2 * ROUND), now
        for child in children:
            child.excuse(stall)
            child.tend(now)
        self._children = {name: child for name, child in self._children.items() if not child.gone}
        self._gateway.serve(now)
        self._announce(now)

    def _announce(self, now: int) -> None:
        """Twice a second, and at once when a worker's state changes."""
        states: list[tuple[str, object]] = [(name, child.state) for name, child in self._children.items()]
        if now < self._announced[0] + STATUS_PERIOD and states == self._announced[1]:
            return
        self._announced = now, states
        workers = {name: child.status() for name, child in self._children.items()}
        dropped = self._gateway.dropped + sum(child.dropped for child in self._children.values())
        self._outbox.send(Status(t=now, workers=workers, source=self._source, version=__version__, dropped=dropped))
        self._gateway.announce_mode(now)
        troubles = [f"{name}: {w.fault or w.state}" for name, w in workers.items() if w.fault or w.state != "running"]
        notify(WATCHDOG=1, STATUS="; ".join(troubles) or f"Running: {', '.join(workers)}")

    def _is_running(self, name: str) -> bool:
        return name in self._children and self._children[name].state == "running"

    def _answer(self, request: Request) -> dict[str, Any]:
        if isinstance(request, Reload):
            return {"restarted": self._reload()}
        path = self._options.config_path
        return {
            "config": msgspec.to_builtins(self.config),
            "config_path": path and str(path),
            "state_dir": str(self._state_dir),
            "source": self._source,
            "scene": self._options.scene,
            "t": time.monotonic_ns(),
        }

    def _reload(self) -> list[str]:
        notify(RELOADING=1, MONOTONIC_USEC=time.monotonic_ns() // 1000)
        try:
            config = self._options.load()
            if (config.daemon, config.remote) != (self.config.daemon, self.config.remote):
                raise ConfigError("[daemon] or [remote] has changed, and that takes a restart of the daemon.")
            restarted = self._adopt(config)
        except AvheaddError as error:
            log.error("Reload refused; the old config still runs. %s", error, extra=ASKED_FOR)
            raise
        finally:
            notify(READY=1)
        log.info("Config reloaded. Restarting: %s.", ", ".join(restarted) or "nothing", extra=ASKED_FOR)
        return restarted

    def _adopt(self, config: Config) -> list[str]:
        """Starts, restarts and stops workers to suit `config`. Returns the names of those that it starts."""
        old, self.config, now = self.config, config, time.monotonic_ns()
        table = (SIMULATOR, *WORKERS) if self._options.scene else WORKERS
        wanted = {worker.name: worker for worker in table if worker.enabled(config)}
        if not (config.audio or config.video or config.servo):
            log.warning("%s names no device, so there is nothing to do. Run `avheadd init`.", self._options.config_path)
        started = []
        for name, worker in wanted.items():
            launch = self._launch(worker, (SUPERVISOR, *wanted))
            child = self._children.get(name)
            if child is None:
                child = self._children[name] = Child(launch)
                self._inbox.add_peer(name)
            elif not worker.enabled(old) or _outdated(worker, child.launch, launch):
                child.replace(launch, now)
            else:
                continue
            child.tend(now)
            started.append(name)
        for name in self._children.keys() - wanted.keys():
            self._children[name].retire(now)
        return started

    def _launch(self, worker: Worker, peers: tuple[str, ...]) -> Launch:
        return Launch(
            name=worker.name,
            entry=(self._options.scene and worker.simulated_entry) or worker.entry,
            listens=worker.listens,
            peers=peers,
            config=self.config,
            directory=str(self._directory),
            state_dir=str(self._state_dir),
            scene=self._options.scene,
            supervisor_pid=os.getpid(),
            priority=worker.priority,
            reopens=worker.reopens,
        )

    def _stop_workers(self) -> None:
        """The simulator goes last, so that its head can park."""
        notify(STOPPING=1, STATUS="Parking the head")
        while self._children:
            for name, child in self._children.items():
                if name != SIMULATOR.name or len(self._children) == 1:
                    child.retire(time.monotonic_ns())
            self._round()


def _outdated(worker: Worker, running: Launch, wanted: Launch) -> bool:
    changed = any(getattr(running.config, part) != getattr(wanted.config, part) for part in worker.sections)
    arrivals = set(wanted.peers) - set(running.peers)
    return changed or any(arrivals.intersection(BY_NAME[topic].publishers) for topic in worker.listens)


@contextmanager
def _catching_signals(note: Callable[[int], None]) -> Iterator[int]:
    """Yields a descriptor that becomes readable at each signal."""
    readable, writable = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    numbers = signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGCHLD
    handlers = {number: signal.signal(number, lambda number, _: note(number)) for number in numbers}
    signal.set_wakeup_fd(writable, warn_on_full_buffer=False)
    try:
        yield readable
    finally:
        signal.set_wakeup_fd(-1)
        for number, handler in handlers.items():
            signal.signal(number, handler)
        os.close(readable)
        os.close(writable)
