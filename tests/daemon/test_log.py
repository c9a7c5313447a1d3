"""What a real daemon logs."""

import os
import signal
import subprocess

import pytest

from avheadd.daemon.journal import BURST_LINES
from avheadd.messages.requests import Reload
from tests.support import BIN, avheadd, wait_for

pytestmark = pytest.mark.realtime

# As PortAudio does when its card loses power: it prints without end, never returns, and ignores SIGTERM.
RAVING_LIBRARY = """
import itertools, os, signal, sys

def rave(*_):
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    for count in itertools.count():
        os.write(2, b"ALSA error %d\\n" % count)

signal.signal(signal.SIGUSR1, rave)
"""


@pytest.fixture
def daemon(start_daemon, tmp_path):
    (tmp_path / "head.toml").write_text("")
    (tmp_path / "sitecustomize.py").write_text(RAVING_LIBRARY)
    return start_daemon("--config", tmp_path / "head.toml", env={"PYTHONPATH": str(tmp_path)})


def upset_fusion(daemon, how):
    """Returns when it has been replaced."""
    pid = daemon.wait_until_running().workers["fusion"].pid
    os.kill(pid, how)
    daemon.wait("status", lambda status: (fusion := status.workers["fusion"]).pid != pid and fusion.state == "running")


def test_a_library_that_raves_gets_a_few_lines_and_does_not_drown_the_fault(daemon):
    upset_fusion(daemon, signal.SIGUSR1)
    assert BURST_LINES / 2 < daemon.log.count("ALSA error") < 2 * BURST_LINES
    assert "fusion: It stopped responding" in daemon.log and "fusion: running again" in daemon.log


def test_a_fault_that_comes_and_goes_is_told_once(daemon):
    for _ in range(3):
        upset_fusion(daemon, signal.SIGKILL)
    assert (daemon.log.count("'Killed'"), daemon.log.count("running again")) == (1, 1)


def test_each_reload_is_answered(daemon):
    for _ in range(3):
        daemon.client.request(Reload())
    wait_for(lambda: daemon.log.count("Config reloaded") == 3)


def test_lines_carry_their_priority_in_the_journal(tmp_path):
    (tmp_path / "head.toml").write_text("")
    with (tmp_path / "journal").open("w") as journal:
        stream = os.fstat(journal.fileno())
        environment = os.environ | {"JOURNAL_STREAM": f"{stream.st_dev}:{stream.st_ino}"}
        command = [BIN / "avheadd", "run", "--config", tmp_path / "head.toml", "--for", "0.1s"]
        subprocess.run(command, stderr=journal, env=environment, check=True)
    assert (tmp_path / "journal").read_text().startswith(f"<4>{tmp_path}/head.toml names no device")


def test_variables_that_were_meant_for_another_service_change_nothing(tmp_path):
    (tmp_path / "head.toml").write_text("")
    inherited = os.environ | {"JOURNAL_STREAM": "8:1234", "NOTIFY_SOCKET": str(tmp_path / "gone")}
    result = avheadd("run", "--config", tmp_path / "head.toml", "--for", "0.1s", env=inherited)
    assert result.returncode == 0 and result.stderr.startswith(f"{tmp_path}/head.toml names no device")
