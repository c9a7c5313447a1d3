"""The user at a terminal, as `avheadd init` and `avheadd doctor` talk to them."""

import os
import select
import sys
import termios
import textwrap
import tty
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from shutil import get_terminal_size
from typing import TypeVar

from avheadd.cli.common import printable
from avheadd.errors import AvheaddError

T = TypeVar("T")

ARROWS = {"A": "up", "B": "down", "C": "right", "D": "left"}
ENTER = "\n"
LONGEST_KEY = 3


def show(text: str, label: str = "") -> None:
    """Wraps on a terminal. Further lines are indented as far as the label."""
    width = get_terminal_size().columns - 1 if sys.stdout.isatty() else sys.maxsize
    wrapper = textwrap.TextWrapper(width, label, " " * len(label), break_long_words=False, break_on_hyphens=False)
    for line in text.split("\n"):
        print(wrapper.fill(printable(line)), flush=True)


def read_line(question: str) -> str:
    try:
        return input(question)
    except EOFError:
        raise AvheaddError(
            "The answers ran out, so nothing was changed. In a script, use the flags in --help."
        ) from None


def _read_key(idle: Callable[[], None] | None) -> str:
    while idle and not select.select([sys.stdin], [], [], 0)[0]:
        idle()
    key = os.read(sys.stdin.fileno(), LONGEST_KEY).decode(errors="replace")
    if key in ("", "\x04"):
        raise KeyboardInterrupt
    return ARROWS.get(key[-1], key) if key.startswith("\x1b") else key[0].lower()


def read_choice(prompt: str, choices: Mapping[str, T], idle: Callable[[], None] | None) -> T:
    """Waits for one of those keys. Whatever was pressed before is dropped, so a held key can't run ahead."""
    termios.tcflush(sys.stdin, termios.TCIFLUSH)
    print(prompt, end="", flush=True)
    while (key := _read_key(idle)) not in choices:
        pass
    return choices[key]


@contextmanager
def single_keys() -> Iterator[None]:
    before = termios.tcgetattr(sys.stdin)
    try:
        tty.setcbreak(sys.stdin)
        yield
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSAFLUSH, before)
