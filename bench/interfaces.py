"""Times the rest of the product as users call it, at a usual size and at ten times that.

Commands are timed whole, start-up included, in seconds of CPU.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import soundfile

from avheadd import MFI
from avheadd.messages.hearing import Pcm
from avheadd.messages.requests import Describe
from avheadd.recording.writer import RecordingWriter
from avheadd.sim.lockstep import Lockstep
from bench.daemon import AVHEADD, simulated
from bench.timing import Figures, Row, interleaved, show

CALIBRATE = AVHEADD.with_name("avheadd-calibrate")
SCALE = 10
WORST_GROWTH = 12  # ten times the job, and some noise
REPEATS = 3

# A child's peak memory counts what it inherited, so a small process starts each command.
MEASURE = """
import resource, subprocess, sys
done = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
sys.exit(done.stderr) if done.returncode else print(used.ru_utime + used.ru_stime, used.ru_maxrss)
"""


def cost(*command: object) -> tuple[float, float]:
    """CPU seconds, and peak megabytes."""
    measured = [sys.executable, "-c", MEASURE, *map(str, command)]
    seconds, kilobytes = map(float, subprocess.check_output(measured).split())
    return seconds, kilobytes / 1e3


def growth(what: str, unit: str, usual: Figures, larger: Figures, note: str = "") -> Row:
    ratio = larger.p50 / usual.p50
    return Row(what, unit, usual, "ten times the size", larger, f"{ratio:.1f}x{note}", "linear", ratio <= WORST_GROWTH)


def command_growth(what: str, command: Callable[[int], list[object]], repeats: int = REPEATS) -> Row:
    usual, larger = (np.array([cost(*command(scale)) for _ in range(repeats)]) for scale in (1, SCALE))
    memory = f"; {usual[0, 1]:.0f} to {larger[0, 1]:.0f} MB"
    return growth(what, "s", Figures.of(usual[:, 0]), Figures.of(larger[:, 0]), memory)


def render(folder: Path, scale: int) -> None:
    """Half a minute of the default scene for each step of scale, as a recording and as a sound file."""
    sim = Lockstep("default")
    with (
        RecordingWriter(folder / f"{scale}.mcap", sim.config, "simulator") as writer,
        soundfile.SoundFile(folder / f"{scale}.wav", "w", sim.config.audio.rate, 2) as sound,
    ):
        for message in sim.run(30 * scale):
            if isinstance(message, Pcm):
                sound.buffer_write(message.samples, "float32")
            if message.topic_name != "frames":
                writer.write(message)


def file_rows(folder: Path) -> Iterator[Row]:
    for scale in (1, SCALE):
        render(folder, scale)
        waved = ["--sim", "--record", f"{scale}m", "--dry-run", "--output", folder / f"waved{scale}.mcap"]
        cost(CALIBRATE, *waved, "--plot", folder / f"waved{scale}.png")
    locate = [AVHEADD, "locate", "--mic-spacing", 0.16]
    yield command_growth("locate, 30 s", lambda n: [*locate, folder / f"{n}.wav"])
    yield command_growth("locate --json, 30 s", lambda n: [*locate, "--json", folder / f"{n}.wav"])
    yield command_growth("replay --fast, 30 s", lambda n: [AVHEADD, "replay", "--fast", folder / f"{n}.mcap"])
    outputs = ["--force", "--mcap", folder / "json.mcap", "--csv", folder / "tables"]
    yield command_growth("export, 30 s", lambda n: [AVHEADD, "export", folder / f"{n}.mcap", *outputs])
    teach = [AVHEADD, "teach", "sound"]
    yield command_growth(
        "teach, 30 s", lambda n: [*teach, folder / f"{n}.wav", "--state-dir", tempfile.mkdtemp(dir=folder)]
    )
    solve = [CALIBRATE, "--sim", "--dry-run", "--force", "--plot", folder / "fit.png", "--from"]
    yield command_growth("calibrate --from, 60 s", lambda n: [*solve, folder / f"waved{n}.mcap"])


def daemon_rows() -> Iterator[Row]:
    with simulated() as daemon:
        record = [AVHEADD, "record", daemon.folder / "run.mcap", "--force", "--endpoint", daemon.client.endpoint]
        yield command_growth("record, 5 s", lambda n: [*record, "--for", 5 * n], repeats=1)
        client = daemon.client
        calls = {
            "Client.latest": lambda: client.latest("pose"),
            "Client.look_at, there and back": lambda: client.look_at(0),
            "Client.request(Describe())": lambda: client.request(Describe()),
        }
        for what, figures in zip(calls, interleaved(list(calls.values())), strict=True):
            yield Row(what, "us", figures)


def observing(n_audio: int, n_visual: int) -> Callable[[], None]:
    """One object's whole encounter, on an MFI that has met each of its sounds."""
    rng = np.random.default_rng(0)
    mfi = MFI([f"a{n}" for n in range(n_audio)], [f"v{n}" for n in range(n_visual)])

    def encounter() -> None:
        sound, seen = rng.integers(n_audio), False
        audio, visual = (rng.uniform(0, 0.5, (30, n)) for n in (n_audio, n_visual))
        audio[:, sound], visual[:, sound % n_visual] = 0.9, 0.9
        for frame in range(30):
            seen |= mfi.observe(0, audio[frame], visual[frame] if seen else None).turn
        mfi.release(0)

    for _ in range(2 * n_audio):
        encounter()
    return encounter


def help_row() -> Row:
    times = []
    for _ in range(20):
        start = time.perf_counter()
        subprocess.check_output([AVHEADD, "--help"])
        times.append(1e3 * (time.perf_counter() - start))
    figures = Figures.of(times)
    return Row("avheadd --help", "ms", figures, result=f"{figures.p50:.0f} ms", target="150 ms", met=figures.p50 <= 150)


def rows() -> Iterator[Row]:
    yield help_row()
    usual, larger = interleaved([observing(13, 9), observing(130, 90)])
    yield growth("MFI.observe for 30 frames and release, 22 classes", "us", usual, larger)
    yield from daemon_rows()
    with tempfile.TemporaryDirectory(prefix="bench-", dir="/tmp") as folder:
        yield from file_rows(Path(folder))


if __name__ == "__main__":
    show(rows())
