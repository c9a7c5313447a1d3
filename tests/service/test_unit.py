"""The files in systemd/, as systemd's own tools judge them. tests/system/test_service.py runs them."""

import re

from avheadd.daemon.workers import WORKERS
from avheadd.service.layout import SYSTEM_FILES
from tests.rigs import output_of, program
from tests.support import ROOT

UNIT = ROOT / "systemd" / "avheadd.service"


def test_exposure_is_at_most_two():
    report = output_of(program("systemd-analyze", "systemd"), "security", "--offline=true", UNIT)
    assert float(re.search(r"Overall exposure level for \S+ (\d+\.\d)", report)[1]) <= 2.0


def test_the_unit_permits_every_workers_priority():
    limit = int(re.search(r"^LimitRTPRIO=(\d+)$", UNIT.read_text(), re.MULTILINE)[1])
    assert max(worker.priority for worker in WORKERS) <= limit


def test_every_file_is_installed():
    assert {path.name for path in UNIT.parent.iterdir()} == set(SYSTEM_FILES)
