"""Times our code beside its peer, and prints the rows. A speed benchmark is a module with `rows() -> Iterable[Row]`."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from rich.console import Console
from rich.table import Table

BATCH_S = 2e-4  # long enough to hide the clock's own cost


@dataclass(frozen=True)
class Figures:
    p50: float
    p99: float
    max: float

    @classmethod
    def of(cls, samples: Sequence[float]) -> "Figures":
        return cls(*map(float, np.percentile(samples, [50, 99, 100])))

    def __str__(self) -> str:
        return " / ".join(np.format_float_positional(x, 3, fractional=False, trim="-") for x in vars(self).values())


@dataclass(frozen=True)
class Row:
    what: str
    unit: str
    ours: Figures
    beside: str = ""
    peer: Figures | None = None
    result: str = ""
    target: str = ""
    met: bool | None = None  # None where there is no target


def interleaved(calls: Sequence[Callable[[], object]], seconds: float = 1.0) -> list[Figures]:
    """Microseconds a call. The calls take turns, so that a busy spell slows them all."""

    def timed(call: Callable[[], object], count: int) -> float:
        start = time.perf_counter()
        for _ in range(count):
            call()
        return (time.perf_counter() - start) / count

    counts = [max(1, int(BATCH_S / min(timed(call, 1) for _ in range(3)))) for call in calls]
    rounds, end = [], time.perf_counter() + seconds
    while len(rounds) < 20 or time.perf_counter() < end:
        rounds.append([1e6 * timed(call, count) for call, count in zip(calls, counts, strict=True)])
    return [Figures.of(samples) for samples in zip(*rounds, strict=True)]


def race(what: str, ours: Callable[[], object], peers: dict[str, Callable[[], object]], target: float = 0) -> Row:
    """Ours beside the fastest of `peers`. `target` is how many times faster ours should be."""
    our, *theirs = interleaved([ours, *peers.values()])
    name, peer = min(zip(peers, theirs, strict=True), key=lambda pair: pair[1].p50)
    ratio = peer.p50 / our.p50
    wanted, met = (f"{target:g}x", ratio >= target) if target else ("", None)
    return Row(what, "us", our, name, peer, f"{ratio:.1f}x faster", wanted, met)


def show(rows: Iterable[Row]) -> None:
    table = Table("What", "Unit", "p50 / p99 / max", "Beside", "p50 / p99 / max", "Result", "Target", "", box=None)
    for row in rows:
        verdict = {True: "met", False: "MISSED", None: ""}[row.met]
        table.add_row(
            row.what, row.unit, str(row.ours), row.beside, str(row.peer or ""), row.result, row.target, verdict
        )
    Console(width=220, markup=False).print(table)
