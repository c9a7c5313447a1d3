"""Runs the speed benchmarks, prints one table, and writes it with a plot: `make bench`. Keep the machine idle."""

import argparse
import dataclasses
import json
import os
import platform
import re
import sys
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from matplotlib.figure import Figure

from bench.timing import Row, show

PARTS = ("latency", "reaction", "locator_speed", "msom_speed", "blobs_speed", "footprint", "interfaces")
LIBRARIES = ("avheadd", "numpy", "opencv-python-headless", "pyzmq", "pyroomacoustics", "minisom")


def machine() -> dict[str, object]:
    processor = re.search(r"^(?:model name|Model)\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return {
        "processor": processor[1] if processor else platform.machine(),
        "cores": os.cpu_count(),
        "kernel": platform.release(),
        "python": platform.python_version(),
        "load before": os.getloadavg()[0],
        **{library: version(library) for library in LIBRARIES},
    }


def plot(part: str, rows: list[Row], path: Path) -> None:
    """A dot at each p50, with a line to its p99."""
    figure = Figure((10, 1.2 + 0.32 * len(rows)), layout="constrained")
    axes = figure.subplots()
    for who, colour, offset in (("ours", "tab:blue", -0.12), ("peer", "tab:orange", 0.12)):
        points = [(y + offset, figures) for y, row in enumerate(rows) if (figures := getattr(row, who))]
        ys, p50s, p99s = [y for y, _ in points], [f.p50 for _, f in points], [f.p99 for _, f in points]
        axes.hlines(ys, p50s, p99s, colour)
        axes.plot(p50s, ys, "o", color=colour, label={"ours": "avheadd", "peer": "beside"}[who])
    axes.set_yticks(range(len(rows)), [f"{row.what.strip()} ({row.unit})" for row in rows])
    axes.set(xscale="log", xlabel="p50, with a line to p99", title=part, ylim=(len(rows) - 0.5, -0.5))
    axes.grid(axis="x", alpha=0.3)
    axes.legend()
    figure.savefig(path)


def main() -> int:
    parser = argparse.ArgumentParser("python -m bench", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--output", type=Path, default=Path("bench/results"), help="default: bench/results")
    args = parser.parse_args()
    args.output.mkdir(parents=True, exist_ok=True)
    described, rows = machine(), []
    for part in args.only:
        print(f"Measuring {part}", file=sys.stderr)
        measured = list(import_module(f"bench.{part}").rows())
        rows += measured
        plot(part, measured, args.output / f"{part}.png")
        document = {"machine": described, "rows": [dataclasses.asdict(row) for row in rows]}
        (args.output / "results.json").write_text(json.dumps(document, indent=1, default=bool))
    show(rows)
    print("\n" + ", ".join(f"{name} {value}" for name, value in described.items()))
    print(f"JSON and plots are in {args.output}.")
    return any(row.met is not None and not row.met for row in rows)


if __name__ == "__main__":
    sys.exit(main())
