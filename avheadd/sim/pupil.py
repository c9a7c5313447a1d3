"""The classify worker of a head that its scene says was taught. The lessons are rendered by a short-lived process,
so that they delay nothing, and the room's acoustics don't stay in this one's memory."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable

from avheadd.bus.link import Link, run_stage
from avheadd.classify.worker import Watcher
from avheadd.messages.requests import Command, Teach
from avheadd.stage import Stage

NICENESS = 10


def teach(stage: Stage, labels: Iterable[str], examples: bytes, now: int) -> None:
    for label in labels:
        stage.handle(Command(t=now, request=Teach(label, examples)), now)


def run_with_tutor(link: Link, watcher: Watcher, labels: Iterable[str]) -> None:
    assert link.scene and link.config.audio
    command = [sys.executable, "-P", "-m", "avheadd.sim.tutor", link.scene, str(link.config.audio.rate)]
    with tempfile.TemporaryFile(dir=link.directory) as lessons, subprocess.Popen(command, stdout=lessons) as tutor:
        os.setpriority(os.PRIO_PROCESS, tutor.pid, max(NICENESS, os.nice(0)))

        def learn_when_ready(now: int) -> None:
            if tutor.returncode is None and tutor.poll() == 0:
                lessons.seek(0)
                teach(watcher.stage, labels, lessons.read(), now)
            watcher.look(now)

        try:
            run_stage(link, watcher.stage, learn_when_ready)
        finally:
            tutor.kill()
