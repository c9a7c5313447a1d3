"""How a worker's process begins: `python -m avheadd.daemon.spawned NAME`, with its Launch on standard input."""

import os
import signal
import sys
import time
from collections.abc import Callable
from pkgutil import resolve_name

import msgspec

from avheadd.bus.link import HEARTBEAT, Launch, Link
from avheadd.daemon.scheduling import die_with, name_process, schedule, settle
from avheadd.errors import AvheaddError, missing_library
from avheadd.units import SECOND

FIRST_PAUSE_S, LONGEST_PAUSE_S = 0.3, 4.0
STEADY_S = 10.0  # a device that worked this long is tried again at once


def attempt(launch: Launch, link: Link) -> str | None:
    """Runs the worker. Returns the fault that ended it, if one did."""
    try:
        entry: Callable[[Link], None] = resolve_name(launch.entry)
        entry(link)
    except AvheaddError as error:
        return str(error)
    except ImportError as error:
        return missing_library(error)
    return None


def wait_with_fault(link: Link, fault: str, seconds: float) -> None:
    schedule(0)
    end = time.monotonic() + seconds
    while not link.stopping and time.monotonic() < end:
        link.report("waiting", [fault], {})
        time.sleep(min(HEARTBEAT / SECOND, seconds / 3))
        for _ in link.receive():
            pass  # stale by the time that the device is back


def main() -> int:
    launch = msgspec.msgpack.decode(sys.stdin.buffer.read(), type=Launch)
    die_with(launch.supervisor_pid)
    name_process(f"avhead-{launch.name}")
    link = Link(launch, on_running=lambda: settle(launch.priority))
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
        link.report("starting", [fault], {})  # opening a device may take long, with no heartbeat
    return 0


if __name__ == "__main__":
    code = main()
    sys.stderr.flush()
    os._exit(code)  # libraries' exit handlers can hang on a device that has gone
