"""The table of settings: a module for each section of the config file. `reading` and `writing` handle the file."""

from typing import Annotated

from avheadd.config.attention import Attention
from avheadd.config.audio import Audio
from avheadd.config.calibration import Calibration
from avheadd.config.classify import Classify
from avheadd.config.daemon import Daemon, Remote
from avheadd.config.section import Section, about
from avheadd.config.servo import Servo
from avheadd.config.video import Video

FORMAT_VERSION = 1


class Config(Section, frozen=True, kw_only=True):
    """A device whose section is absent is off."""

    version: Annotated[int, about("The file's format.", ge=1, le=FORMAT_VERSION)] = FORMAT_VERSION
    audio: Audio | None = None
    video: Video | None = None
    servo: Servo | None = None
    attention: Attention = Attention()
    classify: Classify = Classify()
    daemon: Daemon = Daemon()
    remote: Remote | None = None
    calibration: Calibration = Calibration()
