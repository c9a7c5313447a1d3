"""A real `avheadd run --sim` for the benchmarks to measure."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil

from avheadd import Client

AVHEADD = Path(sys.executable).parent / "avheadd"


@dataclass
class Daemon:
    process: subprocess.Popen[bytes]
    client: Client
    folder: Path
    ready_s: float

    def processes(self) -> dict[str, psutil.Process]:
        workers = self.client.latest("status").workers
        pids = {"supervisor": self.process.pid, **{name: worker.pid for name, worker in workers.items()}}
        return {name: psutil.Process(pid) for name, pid in pids.items()}


def wait_until_running(client: Client) -> None:
    for status in client.messages("status"):
        if all(worker.state == "running" for worker in status.workers.values()):
            return


@contextmanager
def simulated(scene: str = "default", config: str = "") -> Iterator[Daemon]:
    """`scene` is a name, or a scene file's text."""
    with tempfile.TemporaryDirectory(prefix="bench-", dir="/tmp") as name:
        folder, endpoint = Path(name), f"ipc://{name}/head"
        (folder / "head.toml").write_text(config)
        if "\n" in scene:
            (folder / "scene.toml").write_text(scene)
            scene = "scene.toml"
        command = [AVHEADD, "run", "--quiet", "--sim", scene, "--config", "head.toml", "--endpoint", endpoint]
        with (folder / "log").open("w") as log, Client(endpoint, timeout=30) as client:
            start = time.monotonic()
            process = subprocess.Popen(command, cwd=folder, stderr=log)
            try:
                wait_until_running(client)
                yield Daemon(process, client, folder, time.monotonic() - start)
            finally:
                process.terminate()
                process.wait()
