"""Runs two simulated daemons under random faults, and checks their recovery, gaps, memory and learning.

    python -m bench.soak [--for 30m] [--seed N]

Both suffer bad clients and bad reloads. Only one has its workers killed and frozen and its devices pulled, because a
restart would hide a leak. Keep the machine idle: a simulator that is starved of CPU stops its cameras.
"""

import argparse
import os
import random
import signal
import subprocess
import sys
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import zmq

from avheadd.cli.common import duration
from avheadd.messages.requests import Inspect
from bench.daemon import Daemon, simulated, wait_until_running
from bench.targets import Targets

TOPIC_OF = {"audio": "sound", "video": "blobs", "fusion": "objects", "servo": "pose", "classify": None}
LEASES = ("control", "pause", "pcm", "frames", "trace")
GAP_S = 0.5  # five missed repeats
GAPS_SHOWN = 10
SAVED_WITHIN_S = 2.0
WARM_UP_SHARE = 1 / 3


class Victim:
    """A daemon, and what has been seen of it."""

    def __init__(self, daemon: Daemon, rng: random.Random) -> None:
        self.daemon, self.client, self.rng = daemon, daemon.client, rng
        self.gaps: list[tuple[str, float, float]] = []
        self.excuses: list[tuple[set[str | None], float, float]] = []
        self.recoveries: defaultdict[str, list[float]] = defaultdict(list)
        self.usage: defaultdict[str, list[tuple[float, int]]] = defaultdict(list)
        self.faults: Counter[str] = Counter()
        self.pairs_lost = 0
        self.context = zmq.Context()
        self.stalled = self.context.socket(zmq.SUB)  # never read
        self.stalled.connect(self.client.endpoint)
        self.stalled.subscribe("")
        threading.Thread(target=self._watch, daemon=True).start()

    def _watch(self) -> None:
        last: dict[str, float] = {}
        for message in self.client.messages(*filter(None, TOPIC_OF.values())):
            now, topic = time.monotonic(), message.topic_name
            if now - last.get(topic, now) > GAP_S:
                self.gaps.append((topic, last[topic], now))
            last[topic] = now

    @contextmanager
    def _excusing(self, *workers: str) -> Iterator[None]:
        start = time.monotonic()
        yield
        wait_until_running(self.client)
        self.excuses.append(({TOPIC_OF[worker] for worker in workers}, start, time.monotonic()))

    def unexplained_gaps(self) -> list[tuple[str, float, float]]:
        return [
            (topic, start, end)
            for topic, start, end in self.gaps
            if not any(topic in topics and start < stop and begin < end for topics, begin, stop in self.excuses)
        ]

    def pairs(self) -> dict[tuple[str, str], float]:
        return {(pair["audio"], pair["visual"]): pair["looks"] for pair in self.client.request(Inspect())["pairs"]}

    def _strike(self, how: signal.Signals) -> None:
        name, learnt = self.rng.choice(list(TOPIC_OF)), self.pairs()
        time.sleep(SAVED_WITHIN_S)
        pid = self.daemon.processes()[name].pid
        messages = self.client.messages(TOPIC_OF[name] or "status")
        with self._excusing(name):
            start = time.monotonic()
            os.kill(pid, how)
            if TOPIC_OF[name]:
                next(message for message in messages if message.run != pid)
            else:
                next(s for s in messages if s.workers[name].pid != pid and s.workers[name].state == "running")
            self.recoveries[how.name].append(time.monotonic() - start)
        kept = self.pairs()
        self.pairs_lost += sum(kept.get(pair, 0) < looks / 2 for pair, looks in learnt.items())  # old looks do fade

    def kill_a_worker(self) -> None:
        self._strike(signal.SIGKILL)

    def freeze_a_worker(self) -> None:
        self._strike(signal.SIGSTOP)

    def pull_the_devices(self) -> None:
        with self._excusing("audio", "video", "servo"):
            self.daemon.processes()["sim"].kill()
            time.sleep(5)

    def send_rubbish(self) -> None:
        with self.context.socket(zmq.DEALER) as dealer:
            dealer.connect(f"{self.client.endpoint}.control")
            for size in (0, 1, 50, 5000, 9_000_000):
                dealer.send_multipart([b"command", self.rng.randbytes(size)])
                dealer.recv_multipart()

    def abandon_a_lease(self) -> None:
        kind = self.rng.choice(LEASES)
        code = f"import avheadd, os\nwith avheadd.Client({self.client.endpoint!r}).lease({kind!r}):"
        with subprocess.Popen([sys.executable, "-c", f"{code} os.kill(os.getpid(), {signal.SIGSTOP:d})"]) as holder:
            time.sleep(3)
            holder.kill()

    def reload_a_bad_config(self) -> None:
        (self.daemon.folder / "head.toml").write_text(f"[audio]\nmic_spacing = {self.rng.randrange(2, 999)}")
        self.daemon.process.send_signal(signal.SIGHUP)

    def measure(self) -> None:
        for name, process in self.daemon.processes().items():
            self.usage[name].append((process.memory_full_info().uss / 1e6, process.num_fds()))

    def suffer(self, end: float, harsh: bool) -> None:
        faults = [self.send_rubbish, self.abandon_a_lease, self.reload_a_bad_config]
        if harsh:
            faults += [*2 * [self.kill_a_worker, self.freeze_a_worker], self.pull_the_devices]
        for kind in LEASES:  # the first of a kind opens sockets, which would pass for growth if it came late
            with self.client.lease(kind):
                time.sleep(1)
        while time.monotonic() < end:
            fault = self.rng.choice(faults)
            self.faults[fault.__name__] += 1
            fault()
            time.sleep(self.rng.uniform(3, 12))
            self.measure()


def growth(usage: list[tuple[float, int]]) -> tuple[float, float]:
    """Megabytes and descriptors, from the first half of the time after warming up to the second."""
    early, late = np.array_split(np.array(usage[int(WARM_UP_SHARE * len(usage)) :]), 2)
    return tuple(np.median(late, axis=0) - np.median(early, axis=0))


def report(battered: Victim, spared: Victim, targets: Targets) -> None:
    for label, victim in (("battered", battered), ("spared", spared)):
        log = (victim.daemon.folder / "log").read_text()
        print(f"{label}: {dict(victim.faults)}; {len(log.splitlines())} lines of log")
        for topic, start, end in victim.unexplained_gaps()[:GAPS_SHOWN]:
            print(f"  gap of {end - start:.2f} s in {topic} at {start:.1f}")
        targets.at_most(f"{label}: unexplained gaps", len(victim.unexplained_gaps()), 0)
        targets.at_most(f"{label}: tracebacks", log.count("Traceback"), 0)
        targets.at_least(f"{label}: pairs learnt", len(victim.pairs()), 1)
        for name in victim.usage if victim is spared else ["supervisor"]:
            megabytes, descriptors = growth(victim.usage[name])
            targets.at_most(f"{label}: {name} grew, MB", megabytes, 1)
            targets.at_most(f"{label}: {name} grew, descriptors", descriptors, 0)
    workers = spared.client.latest("status").workers.values()
    targets.at_most("spared: restarts", sum(worker.restarts for worker in workers), 0)
    targets.at_most("slowest return of a killed worker, s", max(battered.recoveries["SIGKILL"], default=np.inf), 1.5)
    targets.at_most("slowest return of a frozen worker, s", max(battered.recoveries["SIGSTOP"], default=np.inf), 3)
    targets.at_most("pairs lost", battered.pairs_lost, 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--for", dest="seconds", type=duration, default=1800)
    parser.add_argument("--seed", type=int, default=0)
    args, targets = parser.parse_args(), Targets()
    with simulated() as first, simulated() as second:
        battered, spared = Victim(first, random.Random(2 * args.seed)), Victim(second, random.Random(2 * args.seed + 1))
        end = time.monotonic() + args.seconds
        with ThreadPoolExecutor() as pool:
            list(pool.map(Victim.suffer, (battered, spared), (end, end), (True, False)))
        report(battered, spared, targets)
    targets.finish()


if __name__ == "__main__":
    main()
