"""Checks a head one part at a time and, with a user to watch it, finds its signs, centres and travel."""

from collections.abc import Iterable

from avheadd.config import Config
from avheadd.errors import DeviceError
from avheadd.setup.checkup import Checkup, User
from avheadd.setup.neck import NECK, check_servos
from avheadd.setup.senses import EARS, EYES, check_cameras, check_hearing_sign, check_microphones, check_seeing_sign


def _audio(checkup: Checkup, config: Config, user: User | None) -> None:
    check_microphones(checkup, config)
    if user and not checkup.failed(EARS):
        check_hearing_sign(checkup, config, user)


def _video(checkup: Checkup, config: Config, user: User | None) -> None:
    check_cameras(checkup, config)
    if user and not checkup.failed(EYES):
        check_seeing_sign(checkup, config, user)


_CHECKS = {"audio": (EARS, _audio), "video": (EYES, _video), "servo": (NECK, check_servos)}


def examine(checkup: Checkup, config: Config, user: User | None, sections: Iterable[str]) -> None:
    """A part that fails doesn't keep the others from being checked."""
    for section in sections:
        part, check = _CHECKS[section]
        if not getattr(config, section):
            checkup.found(part, "note", f"Off, as the config has no [{section}]")
            continue
        try:
            check(checkup, config, user)
        except DeviceError as error:
            checkup.found(part, "failed", str(error))
