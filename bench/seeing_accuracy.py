"""Scores the video stage in cluttered simulated rooms: `python -m bench.seeing_accuracy [--seed N] [--scenes N]`.

A frame is right if each LED has a blob within 2 px in both pictures, and no blob is of anything else. An LED that
touches something as bright, such as a window, need not be found; the table says how often that is. Beside it is the
usual recipe on the left picture: the largest contour above a threshold of 200, which need only hit one LED."""

import argparse
import math
from collections import defaultdict
from dataclasses import dataclass, field

import cv2
import numpy as np
from rich.console import Console
from rich.table import Table

from avheadd.cli.common import progress_bar
from bench.blobs_speed import THRESHOLD
from bench.seeing_scenes import KINDS, Shot, watch
from bench.targets import Targets

SECONDS = 4.0
HIT_PX = 2.0
STRAY_PX = 10.0  # a blob this near an LED is of that LED, even one that is half hidden
ID_GAP_FRAMES = 15  # an LED that was lost for longer may come back with a new id


@dataclass
class Tally:
    right: list[bool] = field(default_factory=list)
    peer_right: list[bool] = field(default_factory=list)
    strays: list[bool] = field(default_factory=list)
    touching: list[bool] = field(default_factory=list)
    coloured: list[bool] = field(default_factory=list)
    errors_px: list[float] = field(default_factory=list)
    depth_errors: list[float] = field(default_factory=list)
    id_changes: int = 0

    def extend(self, other: "Tally") -> None:
        for name, values in vars(other).items():
            setattr(self, name, getattr(self, name) + values)

    def row(self) -> list[str]:
        shares = (self.right, self.peer_right, self.strays, self.touching, self.coloured)
        return [
            str(len(self.right)),
            *(f"{percent(values):.1f}" if values else "" for values in shares),
            str(self.id_changes),
            *((f"{rms(self.errors_px):.3f}", f"{100 * rms(self.depth_errors):.1f}") if self.errors_px else ()),
        ]


def percent(values):
    return 100 * float(np.mean(values))


def rms(values):
    return float(np.sqrt(np.mean(np.square(values))))


def largest_contour(image):
    mask = cv2.inRange(cv2.extractChannel(image.array(), 0), THRESHOLD, 255)
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return max(contours, key=cv2.contourArea).mean(axis=(0, 1)) if contours else None


def apart_px(blob, led):
    return np.linalg.norm([blob.left_px, blob.right_px] - led.pixels, axis=1)


def score(shot: Shot, seconds: float = SECONDS) -> Tally:
    tally, ids, last_seen = Tally(), {}, defaultdict(int)
    for number, (frames, found, leds) in enumerate(watch(shot, seconds)):
        stray = any(not any(apart_px(blob, led).max() < STRAY_PX for led in leds) for blob in found.blobs)
        visible, hits = [led for led in leds if led.apart], 0
        for led in visible:
            if blob := next((blob for blob in found.blobs if apart_px(blob, led).max() < HIT_PX), None):
                hits += 1
                tally.errors_px += apart_px(blob, led).tolist()
                tally.depth_errors.append(blob.position[0] / led.position[0] - 1)
                tally.coloured.append(blob.colour == led.colour)
                tally.id_changes += ids.get(led.id, blob.id) != blob.id and number - last_seen[led.id] < ID_GAP_FRAMES
                ids[led.id], last_seen[led.id] = blob.id, number
        tally.strays.append(stray)
        tally.touching += [not led.apart for led in leds if led.visible]
        if visible or not leds:
            peer = largest_contour(frames.left)
            hit = peer is not None and any(math.dist(peer, led.pixels[0]) < HIT_PX for led in visible)
            tally.right.append(hits == len(visible) and not stray)
            tally.peer_right.append(hit if leds else peer is None)
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--scenes", type=int, default=12, help="of each kind")
    args = parser.parse_args()
    tallies, with_led, without = defaultdict(Tally), Tally(), Tally()
    with progress_bar() as progress:
        cases = [(index, kind, number) for index, kind in enumerate(KINDS) for number in range(args.scenes)]
        for index, kind, number in progress.track(cases, description="Filming"):
            shot = KINDS[kind](np.random.default_rng((args.seed, index, number)))
            tally = score(shot)
            tallies[kind].extend(tally)
            (with_led if shot.scene.sources else without).extend(tally)
    headings = (
        "Frames",
        "Right %",
        "Recipe %",
        "Strays %",
        "Touching %",
        "Colour %",
        "Id changes",
        "Centroid px",
        "Depth %",
    )
    table = Table("Scene", *headings, box=None)
    for kind, tally in {**tallies, "all with an LED": with_led}.items():
        table.add_row(kind, *tally.row())
    Console(width=140).print(table)
    targets = Targets()
    targets.at_least("frames that follow the right light, %", percent(with_led.right), 99)
    targets.at_most("centroid error, px rms", rms(with_led.errors_px), 0.1)
    targets.at_most("frames with a blob when there is no LED, %", percent(without.strays), 0)
    targets.finish()


if __name__ == "__main__":
    main()
