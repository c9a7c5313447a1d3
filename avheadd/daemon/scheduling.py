"""How the kernel treats a worker. Priorities that aren't permitted are done without, which costs only time."""

import ctypes
import os
import resource
import signal
import sys
from contextlib import suppress
from pathlib import Path

PR_SET_PDEATHSIG, PR_SET_NAME = 1, 15
LOADING_NICENESS = -10
LONGEST_REALTIME_RUN_US = 500_000

_prctl = ctypes.CDLL(None).prctl


def name_process(name: str) -> None:
    _prctl(PR_SET_NAME, name.encode())


def die_with(parent_pid: int, how: signal.Signals = signal.SIGKILL) -> None:
    _prctl(PR_SET_PDEATHSIG, how)
    if os.getppid() != parent_pid:
        sys.exit(1)


def hurry(pid: int) -> None:
    """So that a worker comes back quickly on a busy computer."""
    with suppress(OSError):
        os.setpriority(os.PRIO_PROCESS, pid, LOADING_NICENESS)


def schedule(realtime_priority: int) -> None:
    """For every thread, ZeroMQ's included. 0 is ordinary scheduling, like the parent's."""
    policy = os.SCHED_FIFO if realtime_priority else os.SCHED_OTHER
    for thread in Path("/proc/self/task").iterdir():
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, int(thread.name), os.getpriority(os.PRIO_PROCESS, os.getppid()))
        with suppress(OSError):
            os.sched_setscheduler(int(thread.name), policy, os.sched_param(realtime_priority))


def settle(realtime_priority: int) -> None:
    """Once loaded. A worker that then can't keep up loses its priority, or it would starve the computer."""
    signal.signal(signal.SIGXCPU, lambda *_: schedule(0))
    hard = resource.getrlimit(resource.RLIMIT_RTTIME)[1]
    unlimited = hard == resource.RLIM_INFINITY  # under a hard limit, the kernel would kill it instead
    if unlimited:
        resource.setrlimit(resource.RLIMIT_RTTIME, (LONGEST_REALTIME_RUN_US, hard))
    schedule(realtime_priority if unlimited else 0)
