"""Where the shafts were left, kept on disk: a PWM servo can't tell, and jumps to its first pulse."""

import math
import threading
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from avheadd.files import write_atomically
from avheadd.servo.drivers.base import Angles
from avheadd.stage import Reporting
from avheadd.units import SECOND

FILE_NAME = "pose.json"
SAVE_EVERY = 2 * SECOND  # at most, to spare an SD card
WORTH_SAVING_DEG = 1.0

ShaftAngle = Annotated[float, msgspec.Meta(ge=-360, le=360)]


class _Stored(msgspec.Struct):
    version: Literal[1]
    driver: str
    shaft_deg: tuple[ShaftAngle, ShaftAngle]


class LastPose(Reporting):
    def __init__(self, state_dir: Path, driver: str) -> None:
        self._path, self._driver = state_dir / FILE_NAME, driver
        self._writer: threading.Thread | None = None
        self._next_save = 0
        self._faults: list[str] = []
        self.angles: Angles | None = None
        with suppress(OSError, ValueError):
            stored = msgspec.json.decode(self._path.read_bytes(), type=_Stored)
            self.angles = stored.shaft_deg if stored.driver == driver else None

    def update(self, angles: Angles, now: int) -> None:
        """Saves now and then, in the background, since a slow disk must not hold up the head."""
        changed = not self.angles or math.dist(angles, self.angles) > WORTH_SAVING_DEG
        if changed and now >= self._next_save and not (self._writer and self._writer.is_alive()):
            self._next_save = now + SAVE_EVERY
            self._writer = threading.Thread(target=self._write, args=(angles,), daemon=True)
            self._writer.start()

    def save(self, angles: Angles) -> None:
        if self._writer:
            self._writer.join()
        if angles != self.angles:
            self._write(angles)

    def faults(self) -> list[str]:
        return self._faults

    def _write(self, angles: Angles) -> None:
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(self._path, msgspec.json.encode(_Stored(1, self._driver, angles)))
        except OSError as error:
            self._faults = [f"Can't save the pose in {self._path}: {error.strerror}. Check its folder and the disk."]
        else:
            self.angles, self._faults = angles, []
