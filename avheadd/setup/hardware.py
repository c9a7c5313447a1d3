"""The real parts, opened one at a time and without a daemon."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import NoReturn

from avheadd.audio.devices import find_input
from avheadd.audio.microphones import Microphones
from avheadd.config import Config
from avheadd.config.audio import Audio
from avheadd.config.servo import Servo
from avheadd.errors import DeviceError
from avheadd.servo.last_pose import LastPose
from avheadd.servo.port import Port, SerialPort
from avheadd.setup.checkup import Parts
from avheadd.setup.microphones import card_troubles, check_raw_channels
from avheadd.setup.presets import preset_for
from avheadd.stage import Sensor
from avheadd.video.sensor import Cameras

PAUSE_S = 0.01
HUNG_AFTER_S = 45.0  # far longer than any step listens
HUNG = "The sound card has hung. Unplug it, plug it in again, and try again."


def _open_microphones(settings: Audio) -> Microphones:
    try:
        card = find_input(settings.device)
        if max(settings.channels) >= card.channels:
            check_raw_channels(card, preset_for(card.name))
        return Microphones(settings)
    except DeviceError as error:
        raise DeviceError(" ".join([*card_troubles(), str(error)])) from None


class Hardware(Parts):
    """Nothing ends the read of a hung sound card, so `abandon` is then called on another thread to end the process."""

    def __init__(self, config: Config, state_dir: Path, abandon: Callable[[str], NoReturn]) -> None:
        self.last_pose = LastPose(state_dir, config.servo.driver) if config.servo else None
        self._abandon = abandon

    @contextmanager
    def microphones(self, config: Config) -> Iterator[Sensor]:
        assert config.audio
        watchdog = threading.Timer(HUNG_AFTER_S, self._abandon, [HUNG])
        watchdog.start()
        try:
            with closing(_open_microphones(config.audio)) as microphones:
                yield microphones
        finally:
            watchdog.cancel()

    def cameras(self, config: Config) -> AbstractContextManager[Sensor]:
        assert config.video
        return closing(Cameras(config.video))

    def port(self, servo: Servo) -> AbstractContextManager[Port]:
        return closing(SerialPort(servo.port, servo.line_baud))

    def pause(self) -> int:
        time.sleep(PAUSE_S)
        return time.monotonic_ns()
