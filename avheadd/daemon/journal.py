"""What the daemon tells systemd and the log."""

import logging
import os
import socket
import sys
import time

BURST_LINES = 60
LINES_A_SECOND = 0.1
REPEAT_AFTER_S = 600.0
ASKED_FOR = {"asked_for": True}  # the `extra` of a line that answers a user, and so is worth repeating
SYSLOG_PRIORITY = {logging.INFO: 6, logging.WARNING: 4, logging.ERROR: 3}


def notify(**fields: object) -> None:
    """sd_notify(3). Does nothing outside systemd."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        lines = "\n".join(f"{name}={' '.join(str(value).split())}" for name, value in fields.items())
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK) as channel:
            try:
                channel.sendto(lines.encode(errors="replace"), "\0" + address[1:] if address[0] == "@" else address)
            except OSError:
                return  # systemd is busy, or is being upgraded, and the next status repeats this


class FloodGate(logging.Filter):
    """Gives each logger a burst of lines and then a trickle, and holds back a line that was just given."""

    def __init__(self) -> None:
        super().__init__()
        self._credit: dict[str, tuple[float, float]] = {}
        self._held_back: dict[str, int] = {}
        self._said: dict[str, float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        now, text = time.monotonic(), record.getMessage()
        credit, then = self._credit.get(record.name, (BURST_LINES, now))
        credit = min(BURST_LINES, credit + (now - then) * LINES_A_SECOND)
        repeated = now < self._said.get(text, 0) and not hasattr(record, "asked_for")
        passes = credit >= 1 and not repeated
        self._credit[record.name] = credit - passes, now
        if not passes:
            self._held_back[record.name] = self._held_back.get(record.name, 0) + 1
            return False
        self._said = {line: until for line, until in self._said.items() if until > now} | {text: now + REPEAT_AFTER_S}
        if count := self._held_back.pop(record.name, 0):
            record.msg, record.args = f"{text} ({count} more lines held back)", ()
        return True


def _writing_to_journal() -> bool:
    """A desktop's terminals inherit the variable, so it counts only if it names our own standard error."""
    stream = os.fstat(sys.stderr.fileno())
    return os.environ.get("JOURNAL_STREAM") == f"{stream.st_dev}:{stream.st_ino}"


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        if _writing_to_journal():
            return f"<{SYSLOG_PRIORITY.get(record.levelno, 3)}>{record.getMessage()}"
        return ("\r\x1b[K" if sys.stderr.isatty() else "") + record.getMessage()  # over the live gauge


def start_logging() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter())
    handler.addFilter(FloodGate())
    logger = logging.getLogger("avheadd")
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
