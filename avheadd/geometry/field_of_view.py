"""How much the cameras see, without the OpenCV that `cameras` needs."""

import math

from avheadd.config import Config
from avheadd.config.video import Video


def pinhole_focal_px(video: Video) -> float:
    return video.width / 2 / math.tan(math.radians(video.fov_deg) / 2)


def field_of_view_deg(config: Config) -> tuple[float, float]:
    """Across and down the left picture, taken as a pinhole's."""
    video, stereo = config.video or Video(), config.calibration.stereo
    size = stereo.size if stereo else (video.width, video.height)
    focal = stereo.left.focal if stereo else (pinhole_focal_px(video),) * 2
    across, down = (2 * math.degrees(math.atan(side / 2 / px)) for side, px in zip(size, focal, strict=True))
    return across, down
