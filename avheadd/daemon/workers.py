"""The table of workers."""

from collections.abc import Callable
from typing import NamedTuple

from avheadd.config import Config


class Worker(NamedTuple):
    name: str
    entry: str  # "module:function", called with a Link; imported only in the worker's own process
    listens: tuple[str, ...]
    enabled: Callable[[Config], object]
    sections: tuple[str, ...]  # a reload restarts the worker when one of these changes
    priority: int = 0  # SCHED_FIFO, where that is permitted
    simulated_entry: str | None = None  # the same loop, on the simulator's device
    reopens: bool = True  # False if only a new process finds a device that has come back


WORKERS = (
    Worker(
        "audio",
        "avheadd.audio.worker:main",
        listens=("pose", "mode"),
        enabled=lambda config: config.audio,
        sections=("audio", "calibration"),
        priority=40,
        simulated_entry="avheadd.sim.workers:audio",
        reopens=False,  # PortAudio lists the devices once
    ),
    Worker(
        "video",
        "avheadd.video.worker:main",
        listens=("pose", "mode"),
        enabled=lambda config: config.video,
        sections=("video", "servo", "calibration"),
        priority=20,
        simulated_entry="avheadd.sim.workers:video",
    ),
    Worker(
        "fusion",
        "avheadd.fusion.worker:main",
        listens=("sound", "blobs", "faces", "scores", "pose", "mode", "command"),
        enabled=lambda config: True,
        sections=("audio", "video", "servo", "attention", "calibration"),
        priority=41,
    ),
    Worker(
        "servo",
        "avheadd.servo.worker:main",
        listens=("gaze",),
        enabled=lambda config: config.servo,
        sections=("servo",),
        priority=42,
        simulated_entry="avheadd.sim.workers:servo",
    ),
    Worker(
        "classify",
        "avheadd.classify.worker:main",
        listens=("pcm", "sound", "mode", "command"),
        enabled=lambda config: config.classify.enabled and (config.audio or config.video),
        sections=("classify", "audio", "video", "calibration"),
        simulated_entry="avheadd.sim.workers:classify",
    ),
)

SIMULATOR = Worker(
    "sim", "avheadd.sim.workers:world", listens=(), enabled=lambda config: True, sections=("audio", "video")
)
