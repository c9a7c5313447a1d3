import re
import shutil
import subprocess
import sys

import pytest

from tests.support import ROOT

pytestmark = pytest.mark.realtime

EXAMPLES = ROOT / "examples"


@pytest.fixture
def daemon(start_with_talker):
    return start_with_talker(-40)


def printed(command, wanted):
    """The numbers on the first line of its output that `wanted` accepts."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as example:
        try:
            lines = ([float(number) for number in re.findall(r"[-+][\d.]+", line)] for line in example.stdout)
            return next(numbers for numbers in lines if wanted(numbers))
        finally:
            example.kill()


def test_the_bare_subscriber_prints_a_bearing(daemon):
    with daemon.client.controlling():
        daemon.client.look_at(0)
        assert printed([sys.executable, EXAMPLES / "subscribe.py", daemon.endpoint], lambda n: abs(n[0] + 40) < 5)


def test_the_c_subscriber_builds_as_it_says_and_prints_the_pose(daemon, tmp_path):
    shutil.copy(EXAMPLES / "subscribe.c", tmp_path)
    build = re.search(r"cc subscribe\.c.*", (tmp_path / "subscribe.c").read_text())[0]
    subprocess.run(f"{build} -Wall -Werror", shell=True, cwd=tmp_path, check=True)
    assert len(printed([tmp_path / "subscribe", daemon.endpoint], lambda n: abs(n[0] + 40) < 3)) == 2


def test_the_greeter_nods_and_greets(daemon):
    gazes = daemon.client.messages("gaze")
    (azimuth_deg,) = printed([sys.executable, EXAMPLES / "greet.py", daemon.endpoint], bool)
    assert azimuth_deg == pytest.approx(-40, abs=5)
    assert any(gaze.tilt_deg < -8 for gaze in gazes)
