"""Synthetic frames with spots at known places, for the blob kernel's benchmark and tests."""

import cv2
import numpy as np

FORMATS = ("grey", "yuyv", "bgr")
BRIGHT_SHARE = 0.16


def glow(shape, x, y, peak, blur):
    """A Gaussian spot, before clipping."""
    across, down = np.arange(shape[1]) - x, np.arange(shape[0]) - y
    return peak * np.outer(np.exp(-(down**2) / (2 * blur**2)), np.exp(-(across**2) / (2 * blur**2)))


def exposed(light, rng, format="grey", noise=2.0):
    """What a camera makes of `light`, which is `(h, w)` for white or `(h, w, 3)` in BGR order."""
    light = light if light.ndim == 3 else light[..., None]
    noisy = (light + rng.normal(0, noise, (*light.shape[:2], 1))).clip(0, 255).round().astype(np.uint8)
    bgr = np.ascontiguousarray(np.broadcast_to(noisy, (*light.shape[:2], 3)))
    if format == "bgr":
        return bgr
    return cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY if format == "grey" else cv2.COLOR_BGR2YUV_YUYV)


def one_led(shape, rng):
    return 12 + glow(shape, *rng.uniform(0.3, 0.7, 2) * shape[::-1], 600, 2.5)


def lit_room(shape, rng):
    """An LED among two windows, a screen and six lamps, which fill about a sixth of the picture."""
    height, width = shape
    light = np.tile(np.linspace(60, 110, width), (height, 1))
    for left, top, right, bottom in (0.05, 0.2, 0.25, 0.55), (0.7, 0.2, 0.93, 0.5), (0.3, 0.75, 0.45, 0.87):
        light[int(top * height) : int(bottom * height), int(left * width) : int(right * width)] = 400
    for number in range(6):
        cv2.circle(
            light, (width * (2 * number + 1) // 12, height // 12), int(height * rng.uniform(0.01, 0.04)), 400, -1
        )
    return cv2.GaussianBlur(light, (0, 0), 1) + glow(shape, width / 2, height / 2, 600, 2.5)


def dappled(shape, rng):
    """Hundreds of bright patches, as of sun through leaves."""
    field = cv2.GaussianBlur(rng.standard_normal(shape), (0, 0), 3)
    return 200 + 80 * (field - np.quantile(field, 1 - BRIGHT_SHARE)) / field.std()
