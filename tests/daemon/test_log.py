"""What a real daemon logs while a fault repeats."""

import os
import signal

import pytest

from avheadd.daemon.journal import BURST_LINES
from avheadd.messages.requests import Reload
from tests.support import wait_for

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
    for _ in range(4):
        upset_fusion(daemon, signal.SIGKILL)
    assert (daemon.log.count("'Killed'"), daemon.log.count("running again")) == (1, 1)


def test_each_reload_is_answered(daemon):
    for _ in range(3):
        daemon.client.request(Reload())
    wait_for(lambda: daemon.log.count("Config reloaded") == 3)
