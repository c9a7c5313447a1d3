"""Times writing, replaying and exporting a recording of the default scene, at one length and at ten times that.

python -m bench.recording_speed
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from avheadd.fusion.stage import FusionStage
from avheadd.fusion.tracing import TracedStage
from avheadd.messages.seeing import Frames
from avheadd.recording.writer import RecordingWriter
from avheadd.sim.lockstep import Lockstep
from bench.timing import Figures, Row, show

LENGTHS_S = (20, 200)
REPEATS = 3
MOST_GROWTH = 1.25  # of the time for each recorded second, and of memory
COMMANDS = {
    "replay --fast": ["replay", "--fast"],
    "export --mcap": ["export", "--force", "--mcap", "out.mcap"],
    "export --csv": ["export", "--force", "--csv", "tables"],
}
# A child's peak counts what it inherited, so a small process starts each command and reports the peak.
PEAK_OF = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def record(path: Path, seconds: int) -> float:
    """The seconds spent in the writer."""
    config = Lockstep("quiet").config
    sim, spent = Lockstep("default", config, stages={"fusion": TracedStage(FusionStage(config), lambda: True)}), 0.0
    with RecordingWriter(path, config, "simulator") as writer:
        for message in sim.run(seconds):
            if not isinstance(message, Frames):
                start = time.perf_counter()
                writer.write(message)
                spent += time.perf_counter() - start
    return spent


def run(arguments: list[str], path: Path) -> tuple[float, float]:
    """Seconds and peak megabytes."""
    command = [sys.executable, "-c", PEAK_OF, sys.executable, "-m", "avheadd", *arguments, os.fspath(path)]
    start = time.perf_counter()
    peak = float(subprocess.check_output(command, cwd=path.parent))
    return time.perf_counter() - start, peak


def growth(what: str, unit: str, short: list[float], long: list[float]) -> Row:
    ours, peer = Figures.of(long), Figures.of(short)
    ratio, beside = ours.p50 / peer.p50, f"{LENGTHS_S[0]} s"
    return Row(f"{what}, {LENGTHS_S[1]} s", unit, ours, beside, peer, f"{ratio:.2f}x", "flat", ratio < MOST_GROWTH)


def rows() -> Iterator[Row]:
    unit = "ms a recorded second"
    with tempfile.TemporaryDirectory() as folder:
        paths = {seconds: Path(folder, f"{seconds}.mcap") for seconds in LENGTHS_S}
        yield growth("Writing", unit, *([1000 * record(path, seconds) / seconds] for seconds, path in paths.items()))
        for name, arguments in COMMANDS.items():
            runs = {seconds: [run(arguments, path) for _ in range(REPEATS)] for seconds, path in paths.items()}
            yield growth(name, unit, *([1000 * spent / seconds for spent, _ in runs[seconds]] for seconds in runs))
            yield growth(name, "MB at peak", *([peak for _, peak in each] for each in runs.values()))


if __name__ == "__main__":
    show(rows())
