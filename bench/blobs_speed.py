"""`find_blobs` beside the fastest OpenCV recipe for each format: `python -m bench.blobs_speed`.

The recipes are given a threshold that suits the frame, one thread, and buffers to reuse. The largest frames
outgrow the core's own cache, so a bare read of each shows about how fast anything that sees every pixel can be."""

from collections.abc import Iterator
from functools import partial

import cv2
import numpy as np

from avheadd import find_blobs
from bench.spot_frames import FORMATS, dappled, exposed, lit_room, one_led
from bench.timing import Row, race, show

SHAPES = (480, 640), (720, 1280), (1080, 1920)
CLUTTER = {"lamps and windows": lit_room, "dappled light": dappled}
THRESHOLD = 200


def centroids(mask):
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return [(m["m10"] / m["m00"], m["m01"] / m["m00"]) for m in map(cv2.moments, contours) if m["m00"]]


def recipes(frame, format):
    grey, mask = np.empty((2, *frame.shape[:2]), np.uint8)

    def threshold(image):
        return cv2.threshold(image, THRESHOLD, 255, cv2.THRESH_BINARY, mask)[1]

    if format == "grey":
        masks = {"threshold": lambda: threshold(frame)}
    elif format == "yuyv":
        masks = {
            "extractChannel, threshold": lambda: threshold(cv2.extractChannel(frame, 0, grey)),
            "inRange": lambda: cv2.inRange(frame, (THRESHOLD, 0), (255, 255), mask),
        }
    else:
        masks = {
            "cvtColor, threshold": lambda: threshold(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY, grey)),
            "inRange": lambda: cv2.inRange(frame, (THRESHOLD,) * 3, (255,) * 3, mask),
        }
    finders = {"findContours": centroids, "connectedComponents": cv2.connectedComponentsWithStats}
    return {
        f"{masking}, {finding}": lambda make=make, find=find: find(make())
        for masking, make in masks.items()
        for finding, find in finders.items()
    }


def rows() -> Iterator[Row]:
    cv2.setNumThreads(1)
    rng = np.random.default_rng(0)
    cases = [("one LED", one_led, shape) for shape in SHAPES]
    cases += [(name, scene, shape) for name, scene in CLUTTER.items() for shape in (SHAPES[0], SHAPES[-1])]
    for name, scene, shape in cases:
        light = scene(shape, rng)
        for format in FORMATS:
            frame = exposed(light, rng, format)
            target = 2.5 if format == "bgr" or name in CLUTTER else 5
            what = f"find_blobs, {shape[1]}x{shape[0]} {format}, {name}"
            peers = recipes(frame, format)
            yield race(what, partial(find_blobs, frame), peers, target)
            if scene is one_led and shape == SHAPES[-1]:
                yield race(f"a bare read of that {format} frame, by numpy's max", frame.max, peers)


if __name__ == "__main__":
    show(rows())
