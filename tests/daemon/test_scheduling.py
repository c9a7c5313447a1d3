import os
import sys

import pytest

from tests.rigs import output_of

RUNAWAY = """
import os, time
from avheadd.daemon.scheduling import settle

settle(1)
print(os.sched_getscheduler(0))
while os.sched_getscheduler(0) == os.SCHED_FIFO and time.process_time() < 3:
    pass
print(os.sched_getscheduler(0))
"""


def test_a_worker_that_never_pauses_loses_its_real_time_priority_and_runs_on():
    before, after = map(int, output_of(sys.executable, "-c", RUNAWAY).split())
    if before != os.SCHED_FIFO:
        pytest.skip("real-time priority isn't permitted here")
    assert after == os.SCHED_OTHER
