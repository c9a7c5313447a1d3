"""From a sound block or a frame pair arriving to the command's bytes on the serial port, across the real processes.

The times are the daemon's own histograms, which `avheadd status` shows on any head. In each scene one sensor alone
causes every command.
"""

import itertools
import json
import os
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

import msgspec

from avheadd import Client
from avheadd.bus.latency import summarise
from avheadd.messages.health import Status
from bench.daemon import AVHEADD, Daemon, simulated
from bench.floor import two_hops
from bench.timing import Figures, Row, show

SECONDS = 20
SETTLE_S = 2
WALK = [[2 * step, 25 * (-1) ** step, 0, 1.5] for step in range(200)]
ALWAYS = '[attention]\npolicy = "always"\n'


@dataclass(frozen=True)
class Route:
    what: str
    topic: str
    found: str  # the field of its message that lists what was found
    scene: str
    period_s: float
    target: float  # times the floor


SOUND = Route("Sound block", "sound", "sources", f'[[sources]]\npath = {WALK}\nstart = 1\nsound = "speech"', 0.008, 3)
FRAMES = Route("Frame pair", "blobs", "blobs", f'[[sources]]\npath = {WALK}\ncolour = "red"', 1 / 30, 4)


def histograms(status: Status) -> dict[str, Counter[float]]:
    workers = status.workers.values()
    return {name: Counter(dict(latency.histogram)) for worker in workers for name, latency in worker.latency.items()}


def cumulative(daemon: Daemon, seconds: float) -> dict[str, Figures]:
    """Microseconds to each stage's output, for the next `seconds` only."""
    before = histograms(daemon.client.latest(Status))
    time.sleep(seconds)
    figures = {}
    for name, counts in histograms(daemon.client.latest(Status)).items():
        if bins := sorted((counts - before.get(name, Counter())).items()):
            summary = summarise(bins, bins[-1][0])
            figures[name] = Figures(summary.p50_us, summary.p99_us, summary.max_us)
    return figures


def typical_message(daemon: Daemon, route: Route) -> dict:
    with Client(daemon.client.endpoint) as client:
        return msgspec.to_builtins(next(message for message in client.messages(route.topic) if message[route.found]))


def beside_floor(what: str, ours: Figures, floor: Figures, target: float = 0) -> Row:
    ratio = ours.p50 / floor.p50
    wanted, met = (f"at most {target:g}x", ratio <= target) if target else ("", None)
    return Row(what, "us", ours, "two bare ZeroMQ hops", floor, f"{ratio:.1f}x the floor", wanted, met)


@contextmanager
def running(*commands: Sequence[object]) -> Iterator[list[subprocess.Popen[bytes]]]:
    with ExitStack() as stack:
        processes = []
        for command in commands:
            processes.append(stack.enter_context(subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE)))
            stack.callback(processes[-1].terminate)
        yield processes


def python(code: str) -> list[str]:
    return [sys.executable, "-c", code]


def busy_cores(daemon: Daemon) -> AbstractContextManager[object]:
    return running(*[python("while True: pass")] * (os.cpu_count() or 1))


@contextmanager
def live_view(daemon: Daemon) -> Iterator[None]:
    """Reads the page's stream as a browser on another computer would."""
    with running([AVHEADD, "view", "--endpoint", daemon.client.endpoint, "--port", 0, "--json"]) as (view,):
        url = json.loads(view.stdout.readline())["url"] + "updates"
        direct = "import urllib.request as u\nfor _ in u.build_opener(u.ProxyHandler({})).open(%r): pass"
        with running(python(direct % url)):
            yield


def recording(daemon: Daemon) -> AbstractContextManager[object]:
    return running([AVHEADD, "record", daemon.folder / "run.mcap", "--endpoint", daemon.client.endpoint])


def twenty_subscribers(daemon: Daemon) -> AbstractContextManager[object]:
    code = f"import zmq; s = zmq.Context().socket(zmq.SUB); s.connect({daemon.client.endpoint!r}); s.subscribe('')"
    return running(*[python(f"{code}\nwhile s.recv(): pass")] * 20)


Load = Callable[[Daemon], AbstractContextManager[object]]
LOADS: dict[str, Load] = {
    "every core busy": busy_cores,
    "the live view open": live_view,
    "recording": recording,
    "twenty subscribers": twenty_subscribers,
}


def measure(daemon: Daemon, route: Route, load: Load = nullcontext) -> tuple[dict[str, Figures], Figures]:
    """The floor's messages run at the same time as the daemon's, under the same load."""
    message = typical_message(daemon, route)
    with load(daemon), ThreadPoolExecutor() as pool:
        time.sleep(SETTLE_S)
        floor = pool.submit(two_hops, message, route.period_s * 1.03, SECONDS)  # drifts against the daemon's pace
        return cumulative(daemon, SECONDS), Figures.of(floor.result())


def idle_rows(daemon: Daemon, route: Route) -> Iterator[Row]:
    stages, floor = measure(daemon, route)
    serial = stages["serial"]
    yield beside_floor(f"{route.what} to serial bytes", serial, floor, route.target)
    if route is SOUND:
        yield Row("  its p99", "us", serial, result=f"{serial.p99:.0f} us", target="under 1 ms", met=serial.p99 < 1000)
    ends = [0.0, *(stages[name].p50 for name in (route.topic, "gaze", "serial"))]
    for name, (start, end) in zip((route.topic, "gaze", "serial"), itertools.pairwise(ends), strict=True):
        yield Row(f"  up to `{name}`", "us", stages[name], result=f"adds {(end - start) / serial.p50:.0%}")


def rows() -> Iterator[Row]:
    with simulated(FRAMES.scene, ALWAYS) as daemon:
        yield from idle_rows(daemon, FRAMES)
    with simulated(SOUND.scene, ALWAYS) as daemon:
        yield from idle_rows(daemon, SOUND)
        for name, load in LOADS.items():
            stages, floor = measure(daemon, SOUND, load)
            yield beside_floor(f"  with {name}", stages["serial"], floor)
    if models := os.environ.get("AVHEADD_TEST_MODELS"):
        with simulated(
            SOUND.scene, f"{ALWAYS}[classify]\nmodels = {json.dumps(str(Path(models).resolve()))}\n"
        ) as daemon:
            assert daemon.client.latest(Status).workers["classify"].details["models"], f"no models in {models}"
            stages, floor = measure(daemon, SOUND)
            yield beside_floor("  with the neural models on", stages["serial"], floor)
    else:
        print("For a row with the neural models, name their folder in AVHEADD_TEST_MODELS.", file=sys.stderr)


if __name__ == "__main__":
    show(rows())
