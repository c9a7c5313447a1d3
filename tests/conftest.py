import os
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

from avheadd import Client
from tests.support import BIN

pytest_plugins = ["tests.rigs.pulse", "tests.rigs.vm"]

# A run in the background inherits an ignored SIGINT, and would pass that on to the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture
def short_dir():
    """A folder whose path leaves room for a socket's name."""
    with tempfile.TemporaryDirectory(prefix="avh-", dir="/tmp") as name:
        yield Path(name)


@pytest.fixture(autouse=True)
def private_home(short_dir, monkeypatch):
    """No test sees the user's own config, state or daemon."""
    for variable in ("XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR"):
        monkeypatch.setenv(variable, str(short_dir / variable.split("_")[1].lower()))
    monkeypatch.setenv("AVHEADD_ENDPOINT", f"ipc://{short_dir}/nobody")


class Daemon:
    """A real `avheadd run`, with a client connected to it."""

    def __init__(self, arguments, endpoint, log_path, env, prefix):
        self.endpoint, self._log_path = endpoint, log_path
        with log_path.open("w") as log:
            command = [*prefix, BIN / "avheadd", "run", "--endpoint", endpoint, *map(str, arguments)]
            self.process = subprocess.Popen(command, stdout=log, stderr=log, env={**os.environ, **env})
        self.client = Client(endpoint, timeout=60)

    @property
    def log(self):
        return self._log_path.read_text()

    def wait(self, topic, condition=lambda message: True, timeout=60):
        """The next message on `topic` that meets `condition`."""
        messages, last = self.client.messages(topic), None
        for _ in range(timeout * 10):
            assert self.process.poll() is None, self.log
            message = messages.get(0.1)
            while message:
                if condition(message):
                    return message
                last, message = message, messages.get()
        pytest.fail(f"no such {topic} in {timeout} s; the last was {last}\n{self.log}")

    def wait_until_running(self):
        return self.wait("status", lambda status: all(w.state == "running" for w in status.workers.values()))

    def stop(self, how=signal.SIGTERM):
        """The exit code."""
        self.process.send_signal(how)
        try:
            return self.process.wait(30)
        finally:
            self.process.kill()


@pytest.fixture
def start_daemon(short_dir):
    """`start_daemon("--sim")` or `start_daemon("--config", path)`. With `wait`, every worker is running on return."""
    daemons = []

    def start(*arguments, wait=True, endpoint=None, env=None, prefix=()):
        endpoint = endpoint or f"ipc://{short_dir}/head{len(daemons)}"
        daemons.append(Daemon(arguments, endpoint, short_dir / f"log{len(daemons)}", env or {}, prefix))
        if wait:
            daemons[-1].wait_until_running()
        return daemons[-1]

    yield start
    for daemon in daemons:
        daemon.client.close()
        daemon.stop()
    for daemon in daemons:
        assert "Traceback" not in daemon.log, daemon.log


@pytest.fixture
def start_with_talker(start_daemon, short_dir):
    """A simulated daemon in whose scene someone with a red light talks at that azimuth."""

    def start(azimuth_deg):
        scene = short_dir / "talker.toml"
        scene.write_text(f'[[sources]]\nazimuth_deg = {azimuth_deg}\nstart = "1s"\nsound = "speech"\ncolour = "red"\n')
        return start_daemon("--sim", scene)

    return start


@pytest.fixture
def unused_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
