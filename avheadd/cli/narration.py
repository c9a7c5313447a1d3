"""Shows in the terminal what the head hears, sees and decides: a line for each event, over a live gauge."""

import os
import shutil
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from avheadd.cli.common import CLEAR_LINE, printable
from avheadd.client import Client
from avheadd.messages.attention import Object, Objects
from avheadd.messages.motion import Pose

GAUGE_CELLS = 49
RETELL_AFTER_S = 3.0


def side(azimuth_deg: float) -> str:
    degrees = round(azimuth_deg)
    return f"{abs(degrees)}° {'left' if degrees > 0 else 'right'}" if degrees else "straight ahead"


def facts(thing: Object) -> Iterator[tuple[str, str, str]]:
    """What is true of an object now: a verb, what identifies the fact, and its wording."""
    where = side(thing.azimuth_deg)
    if thing.sounding:
        name = thing.audio if thing.audio and thing.inferred != "audio" else "a sound"
        yield "hears", name, f"{name}, {where}"
    if thing.visible:
        distance = f", {thing.distance:.1f} m away" if thing.distance else ""
        yield "sees", str(thing.visual), f"{thing.visual or 'a light'}, {where}{distance}"
    if thing.inferred and (thing.sounding or thing.visible):
        guess = f"it {'looks' if thing.inferred == 'visual' else 'sounds'} like {getattr(thing, thing.inferred)}"
        yield "infers", guess, guess
    if thing.sounding or thing.turn:
        yield "turns" if thing.turn else "stays", thing.reason, thing.reason


class Narrator:
    """Tells each fact when it becomes true, but not again after a short break."""

    def __init__(self) -> None:
        self._last_true: dict[tuple[int, str, str], float] = {}

    def news(self, objects: list[Object], seconds: float) -> list[str]:
        told = {fact: when for fact, when in self._last_true.items() if seconds - when < RETELL_AFTER_S}
        lines = []
        for thing in objects:
            for verb, key, wording in facts(thing):
                if (thing.id, verb, key) not in told:
                    lines.append(printable(f"{seconds:6.1f} s  #{thing.id:<3} {verb:6} {wording}"))
                told[thing.id, verb, key] = seconds
        self._last_true = told
        return lines


def gauge(objects: list[Object], pose: Pose) -> str:
    """The circle round the head, unrolled with its left on the left."""
    cells = ["·"] * GAUGE_CELLS
    marks = [
        (thing.azimuth_deg, "♪" if thing.sounding else "o") for thing in objects if thing.sounding or thing.visible
    ]
    for azimuth_deg, mark in [(pose.pan_deg, "▲"), *marks]:
        cell = round((180 - azimuth_deg) % 360 / 360 * (GAUGE_CELLS - 1))
        cells[cell] = mark if cells[cell] == "·" else "◆"
    return f"L {''.join(cells)} R  pan {pose.pan_deg:+4.0f}°  tilt {pose.tilt_deg:+3.0f}°"


def _narrate(client: Client) -> None:
    live, narrator, start, pose = sys.stdout.isatty(), Narrator(), time.monotonic(), Pose(t=0, pan_deg=0, tilt_deg=0)
    for message in client.messages(Objects, Pose) if live else client.messages(Objects):
        if isinstance(message, Pose):
            pose = message
            continue
        text = "".join(f"{line}\n" for line in narrator.news(message.objects, time.monotonic() - start))
        if live:
            text = CLEAR_LINE + text + gauge(message.objects, pose)[: shutil.get_terminal_size().columns - 1]
        if text:
            with suppress(OSError):  # whoever was reading has gone, and the head carries on
                os.write(sys.stdout.fileno(), text.encode())


@contextmanager
def narrating(endpoint: str) -> Iterator[None]:
    with Client(endpoint, timeout=None) as client:
        thread = threading.Thread(target=_narrate, args=(client,), daemon=True)
        thread.start()
        yield
    thread.join(1)
    if sys.stdout.isatty():
        print(CLEAR_LINE, end="", flush=True)
