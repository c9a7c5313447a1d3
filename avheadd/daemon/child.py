"""One worker as the supervisor sees it: spawned, watched, and spawned again when it dies or freezes."""

import contextlib
import logging
import os
import signal
import subprocess
import sys

import msgspec

from avheadd.bus.link import Launch
from avheadd.daemon.scheduling import hurry
from avheadd.messages.health import Health, State, WorkerStatus
from avheadd.units import SECOND

OPENING_PATIENCE = 60 * SECOND  # loading libraries and opening a device, on a slow computer
SLOW_OPENING = 15 * SECOND
STILL_OPENING = "It is slow to start: its device may have hung. If it doesn't start, unplug that and plug it in again."
STOPPING_PATIENCE = 5 * SECOND  # enough to park the head
STEADY = 30 * SECOND
FIRST_DELAY, LONGEST_DELAY = SECOND // 10, 10 * SECOND
LONGEST_LINE = 500

# A pool of threads for each worker would only fight over the cores.
SINGLE_THREADED = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}


class Child:
    def __init__(self, launch: Launch) -> None:
        self.launch = launch
        self.state: State = "starting"
        self.dropped = 0
        self._log = logging.getLogger(f"avheadd.{launch.name}")
        self._output_log = self._log.getChild("output")  # with its own allowance, so that a flood can't hide a fault
        self._process: subprocess.Popen[bytes] | None = None
        self._health: Health | None = None
        self._faults: list[str] = []
        self._restarts = self._crashes = self._attempt = 0
        self._started = self._heard = self._next_start = 0
        self._kill_at: int | None = None  # set once it has been asked to stop
        self._frozen = self._retired = False

    @property
    def gone(self) -> bool:
        return self._retired and self._process is None

    @property
    def output(self) -> int | None:
        """The pipe that its libraries print to."""
        return self._process.stdout.fileno() if self._process and self._process.stdout else None

    def status(self) -> WorkerStatus:
        return WorkerStatus(
            pid=self._process.pid if self._process else None,
            state=self.state,
            restarts=self._restarts,
            fault=" ".join(self._faults) or None,
            details=self._health.details if self._health else {},
            latency=self._health.latency if self._health else {},
        )

    def hear(self, health: Health, now: int) -> None:
        if not self._process or health.pid != self._process.pid or self._frozen or self._kill_at:
            return
        if health.state == "running":
            self._attempt = 0
        self.dropped += health.dropped - (self._health.dropped if self._health else 0)
        self._health, self._heard = health, now
        self._change("waiting" if health.state == "starting" else health.state, health.faults)

    def excuse(self, stall: int) -> None:
        """Time in which the whole computer stood still is no sign of a frozen worker."""
        self._heard += stall

    def replace(self, launch: Launch, now: int) -> None:
        self.launch, self.state, self._next_start, self._retired = launch, "starting", now, False
        self._ask_to_stop(now)

    def retire(self, now: int) -> None:
        self._retired = True
        self._ask_to_stop(now)

    def tend(self, now: int) -> None:
        if self._process:
            if self._process.poll() is not None:
                self._bury(self._process, now)
            elif self._kill_at:
                if now > self._kill_at:
                    self._process.kill()
            elif now - self._heard > self._patience():
                self._frozen = True
                self._process.kill()
                self._change("restarting", ["It stopped responding. If this recurs, check its device and cable."])
            elif self.state == "starting" and now - self._heard > SLOW_OPENING:
                self._change("starting", [STILL_OPENING])
        if not self._process and not self._retired and now >= self._next_start:
            self._spawn(now)

    def relay_output(self) -> None:
        if self.output is not None:
            with contextlib.suppress(BlockingIOError):
                for line in os.read(self.output, 65536).decode(errors="replace").splitlines():
                    self._output_log.warning("%s: %s", self.launch.name, line[:LONGEST_LINE])

    def _patience(self) -> float:
        beating = self._health and self._health.state != "starting"
        return self.launch.config.daemon.frozen_after * SECOND if beating else OPENING_PATIENCE

    def _ask_to_stop(self, now: int) -> None:
        if self._process and not self._kill_at:
            self._kill_at = now + STOPPING_PATIENCE
            self._process.terminate()

    def _spawn(self, now: int) -> None:
        with os.fdopen(os.memfd_create("launch"), "w+b") as launch:
            launch.write(msgspec.msgpack.encode(msgspec.structs.replace(self.launch, attempt=self._attempt)))
            launch.seek(0)
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "avheadd.daemon.spawned", self.launch.name],
                stdin=launch,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                env={**os.environ, **SINGLE_THREADED},
                process_group=0,  # Ctrl-C is for the supervisor, which stops the workers in order
            )
        if not self._attempt and not self._crashes:
            hurry(self._process.pid)
        assert self.output is not None
        os.set_blocking(self.output, False)
        self._started = self._heard = now
        self._health, self._kill_at, self._frozen = None, None, False

    def _bury(self, process: subprocess.Popen[bytes], now: int) -> None:
        self.relay_output()
        assert process.stdout
        process.stdout.close()
        self._process, self._next_start, code = None, now, process.returncode
        if self._kill_at:
            return
        if code == os.EX_TEMPFAIL:
            self._attempt += 1
            return
        self._restarts += 1
        worked = self._health is not None and (code in (0, -signal.SIGKILL) or now - self._started > STEADY)
        self._crashes = 0 if worked else self._crashes + 1
        if self._crashes:
            self._next_start += min(FIRST_DELAY * 2 ** (self._crashes - 1), LONGEST_DELAY)
        if not self._frozen:
            cause = f"was ended by {signal.strsignal(-code)!r}" if code < 0 else f"exited with code {code}"
            self._change("restarting", [f"It {cause}. If this recurs, the daemon's log says why."])

    def _change(self, state: State, faults: list[str]) -> None:
        for fault in faults:
            if fault not in self._faults:
                self._log.warning("%s: %s", self.launch.name, fault)
        if state == "running" and self.state in ("waiting", "restarting"):
            self._log.info("%s: running again.", self.launch.name)
        self.state, self._faults = state, faults
