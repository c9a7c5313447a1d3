"""How a worker's process begins: `python -m avheadd.daemon.spawned NAME`, with its Launch on standard input."""

import contextlib
import ctypes
import os
import resource
import signal
import sys
import time
from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name

import msgspec

from avheadd.bus.link import HEARTBEAT, Launch, Link
from avheadd.errors import AvheaddError, missing_library
from avheadd.units import SECOND

PR_SET_PDEATHSIG, PR_SET_NAME = 1, 15
FIRST_PAUSE_S, LONGEST_PAUSE_S = 0.3, 4.0
STEADY_S = 10.0  # a device that worked this long is tried again at once
LONGEST_REALTIME_RUN_US = 500_000


_prctl = ctypes.CDLL(None).prctl


def die_with(supervisor_pid: int) -> None:
    _prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != supervisor_pid:
        sys.exit(1)


def schedule(policy: int, priority: int) -> None:
    for thread in Path("/proc/self/task").iterdir():
        with contextlib.suppress(OSError):  # not permitted, which costs only latency
            os.sched_setscheduler(int(thread.name), policy, os.sched_param(priority))


def become_realtime(priority: int) -> None:
    """Until the worker can't keep up: then it would starve the rest of the computer."""
    signal.signal(signal.SIGXCPU, lambda *_: schedule(os.SCHED_OTHER, 0))
    hard = resource.getrlimit(resource.RLIMIT_RTTIME)[1]
    if hard == resource.RLIM_INFINITY:
        resource.setrlimit(resource.RLIMIT_RTTIME, (LONGEST_REALTIME_RUN_US, hard))
        schedule(os.SCHED_FIFO, priority)


def attempt(launch: Launch, link: Link) -> str | None:
    """Runs the worker. Returns the fault that ended it, if one did."""
    try:
        entry: Callable[[Link], None] = resolve_name(launch.entry)
        if launch.priority:
            link.on_running = lambda: become_realtime(launch.priority)
        entry(link)
    except AvheaddError as error:
        return str(error)
    except ImportError as error:
        return missing_library(error)
    return None


def wait_with_fault(link: Link, fault: str, seconds: float) -> None:
    end = time.monotonic() + seconds
    while not link.stopping and time.monotonic() < end:
        link.report("waiting", [fault], {})
        time.sleep(min(HEARTBEAT / SECOND, seconds / 3))
        for _ in link.receive():
            pass  # stale by the time that the device is back


def main() -> int:
    launch = msgspec.msgpack.decode(sys.stdin.buffer.read(), type=Launch)
    die_with(launch.supervisor_pid)
    _prctl(PR_SET_NAME, f"avhead-{launch.name}".encode())
    link = Link(launch)
    signal.signal(signal.SIGTERM, lambda *_: setattr(link, "stopping", True))
    failures = launch.attempt
    while not link.stopping:
        started = time.monotonic()
        fault = attempt(launch, link)
        if fault is None:
            break
        failures = 0 if time.monotonic() - started > STEADY_S else failures
        wait_with_fault(link, fault, min(FIRST_PAUSE_S * 2 ** min(failures, 10), LONGEST_PAUSE_S))
        failures += 1
        if not launch.reopens:
            return os.EX_TEMPFAIL
    return 0


if __name__ == "__main__":
    code = main()
    sys.stderr.flush()
    os._exit(code)  # libraries' exit handlers can hang on a device that has gone
