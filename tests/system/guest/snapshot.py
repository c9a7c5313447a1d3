"""Asks the daemon for its cameras' pictures, and prints the middle row of each as BGR, in JSON."""

import json

import cv2
import numpy as np

from avheadd import Client


def middle_row(image):
    assert image.format == "yuyv", image.format
    pixels = np.frombuffer(image.pixels, np.uint8).reshape(image.height, image.width, 2)
    return cv2.cvtColor(pixels, cv2.COLOR_YUV2BGR_YUYV)[image.height // 2].tolist()


with Client(timeout=120) as client, client.lease("frames"):
    frames = client.latest("frames")
print(json.dumps([middle_row(frames.left), middle_row(frames.right)]))
