"""Errors meant for the user. The text of each gives the cause and the next step."""


class AvheaddError(Exception):
    """Printed without a traceback."""

    exit_code = 1


class ConfigError(AvheaddError):
    """A config or scene file that can't be used."""

    exit_code = 78  # EX_CONFIG, on which systemd gives up instead of restarting


class DeviceError(AvheaddError):
    """A microphone, camera or servo controller is missing, busy or has stopped. The daemon waits for it."""


class RefusedError(AvheaddError):
    """The daemon received a request and declined it."""


class NoDaemonError(AvheaddError, TimeoutError):
    """The daemon didn't answer in time."""


def missing_library(error: ImportError) -> str:
    return f"A library is missing or broken ({error}). Install avheadd again, with its dependencies."
