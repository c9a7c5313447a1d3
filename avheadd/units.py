"""Quantities as people type them: `60s`, `1m`, `25mm`."""

import math
import re

SECOND = 1_000_000_000  # in the nanoseconds that every message's time is counted in
MILLISECOND = 1_000_000

SUFFIXES = {
    "s": {"s": 1.0, "ms": 1e-3, "m": 60.0, "min": 60.0, "h": 3600.0},
    "m": {"m": 1.0, "cm": 1e-2, "mm": 1e-3, "in": 0.0254},
    "Hz": {"hz": 1.0, "khz": 1e3},
    "deg": {"deg": 1.0, "°": 1.0},
}
_QUANTITY = re.compile(r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*([^\d\s]*)\s*")


def parse_quantity(text: str, unit: str) -> float:
    """The value in `unit`, one of SUFFIXES. A bare number is already in that unit."""
    scales = {"": 1.0, **SUFFIXES[unit]}
    match = _QUANTITY.fullmatch(text.lower())
    if not match or match[2] not in scales or not math.isfinite(float(match[1])):
        raise ValueError(f"{text!r} should be a number followed by one of {', '.join(SUFFIXES[unit])}")
    return float(match[1]) * scales[match[2]]
