"""One point from its angles, without numpy: quicker for a single point, and light enough for the supervisor."""

import math


def point_at(azimuth_deg: float, elevation_deg: float, distance: float) -> tuple[float, float, float]:
    azimuth, elevation = math.radians(azimuth_deg), math.radians(elevation_deg)
    level = distance * math.cos(elevation)
    return level * math.cos(azimuth), level * math.sin(azimuth), distance * math.sin(elevation)
