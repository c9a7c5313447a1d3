"""What the whole daemon costs, at 48 kHz with two 640x480 cameras at 30 fps, less the simulator's own process."""

import time
from collections.abc import Iterator
from pathlib import Path

import psutil

from bench.daemon import simulated
from bench.timing import Figures, Row, show

SECONDS = 40
STARTS = 5


def cpu_s(process: psutil.Process) -> float:
    """Of all its threads, to the nanosecond."""
    return sum(int(path.read_text().split()[0]) for path in Path(f"/proc/{process.pid}").glob("task/*/schedstat")) / 1e9


def at_most(what: str, unit: str, samples: list[float], limit: float, judged: float) -> Row:
    return Row(
        what, unit, Figures.of(samples), result=f"{judged:.3g}", target=f"at most {limit:g}", met=judged <= limit
    )


def rows() -> Iterator[Row]:
    readies = []
    for _ in range(STARTS):
        with simulated() as daemon:
            readies.append(daemon.ready_s)
    yield at_most("Start to every worker running", "s", readies, 2, max(readies))
    with simulated() as daemon:
        processes = daemon.processes()
        del processes["sim"]
        shares: dict[str, list[float]] = {name: [] for name in processes}
        megabytes = []
        for _ in range(SECONDS):
            start, before = time.monotonic(), {name: cpu_s(process) for name, process in processes.items()}
            time.sleep(1)
            for name, process in processes.items():
                shares[name].append(100 * (cpu_s(process) - before[name]) / (time.monotonic() - start))
            megabytes.append(sum(process.memory_full_info().pss for process in processes.values()) / 1e6)
    totals = [sum(second) for second in zip(*shares.values(), strict=True)]
    yield at_most("Whole daemon, mean CPU", "% of a core", totals, 10, sum(totals) / SECONDS)
    for name, samples in shares.items():
        yield Row(f"  {name}", "% of a core", Figures.of(samples), result=f"{sum(samples) / SECONDS:.2g}")
    yield at_most("Whole daemon, memory (PSS)", "MB", megabytes, 200, max(megabytes))


if __name__ == "__main__":
    show(rows())
