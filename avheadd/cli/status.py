"""Shows each worker's state, faults and latency. Exits 0 if all is well, 3 if not, and 1 if no daemon answers.

examples:
  avheadd status
  avheadd status --histogram"""

import argparse
from collections.abc import Iterator
from typing import TYPE_CHECKING

from avheadd.cli.common import add_endpoint, add_json, connect, print_json, printable

if TYPE_CHECKING:
    from avheadd.messages.health import Latency, Status

UNWELL = 3
BAR_CELLS = 40


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_endpoint(parser)
    parser.add_argument("--histogram", action="store_true", help="draw each latency's distribution")
    add_json(parser)


def histogram(latency: "Latency") -> Iterator[str]:
    tallest = max(count for _, count in latency.histogram)
    for edge_us, count in latency.histogram:
        yield f"  up to {edge_us:8.0f} us {count:8} {'#' * round(BAR_CELLS * count / tallest)}"


def report(status: "Status", endpoint: str, with_histograms: bool) -> Iterator[str]:
    yield f"avheadd {status.version}, {status.source}, at {endpoint}"
    yield f"\n{'worker':10}{'state':12}{'pid':>7}{'restarts':>10}"
    for name, worker in status.workers.items():
        details = ", ".join(f"{key} {value}" for key, value in worker.details.items())
        yield f"{name:10}{worker.state:12}{worker.pid or '-':>7}{worker.restarts:10}  {details}"
        if worker.fault:
            yield f"  ! {worker.fault}"
    latencies = {name: latency for worker in status.workers.values() for name, latency in worker.latency.items()}
    if latencies:
        yield f"\n{'microseconds from a sensor to':30}{'p50':>8}{'p99':>8}{'max':>8}{'count':>10}"
    for name, latency in latencies.items():
        yield f"{name:30}{latency.p50_us:8.0f}{latency.p99_us:8.0f}{latency.max_us:8.0f}{latency.count:10}"
        if with_histograms:
            yield from histogram(latency)
    if status.dropped:
        yield f"\n{status.dropped} malformed or oversized messages were dropped."


def run(args: argparse.Namespace) -> int:
    with connect(args) as client:
        status = client.latest("status")
    if args.json:
        print_json(status)
    else:
        for line in "\n".join(report(status, client.endpoint, args.histogram)).split("\n"):
            print(printable(line).rstrip())
    return 0 if all(worker.state == "running" and not worker.fault for worker in status.workers.values()) else UNWELL
