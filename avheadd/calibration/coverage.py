"""Where the light has been so far, so that the user knows where to take it next."""

from bisect import bisect
from collections import Counter

from avheadd.calibration.observations import noise_in, torch_in
from avheadd.config.video import Video
from avheadd.messages.base import Message
from avheadd.units import SECOND

# As someone who faces the head sees them, so the picture's left is their right.
PARTS = (
    ("top right", "top", "top left"),
    ("right", "centre", "left"),
    ("bottom right", "bottom", "bottom left"),
)
THIRDS = (1 / 3, 2 / 3)
DEPTHS, DEPTH_EDGES = ("near (0.5 m)", "1 m away", "far (2 m)"), (0.75, 1.5)
ENOUGH_S = 0.4
LATELY = SECOND
NAMED = 3  # as many as fit beside a progress bar


class Coverage:
    """A place counts while the light is there and the noise is heard."""

    def __init__(self, video: Video) -> None:
        self._video = video
        self._frames: Counter[str] = Counter()
        self._now = 0
        self._seen = self._heard = -LATELY

    def add(self, message: Message) -> None:
        self._now = max(self._now, message.t)
        if noise_in(message):
            self._heard = self._now
        elif torch := torch_in(message):
            self._seen = self._now
            if self._now - self._heard < LATELY:
                across = (torch.left_px[0] + torch.right_px[0]) / 2 / self._video.width
                part = PARTS[bisect(THIRDS, torch.left_px[1] / self._video.height)][bisect(THIRDS, across)]
                self._frames.update((part, DEPTHS[bisect(DEPTH_EDGES, torch.position[0])]))

    @property
    def missing(self) -> list[str]:
        places = [*DEPTHS, *(part for row in PARTS for part in row)]
        return [place for place in places if self._frames[place] < ENOUGH_S * self._video.fps]

    @property
    def advice(self) -> str:
        if self._now - self._seen >= LATELY:
            return "No light in view: point the torch at the cameras"
        if self._now - self._heard >= LATELY:
            return "No noise heard: play it louder"
        if not (missing := self.missing):
            return "All covered: keep waving"
        more = f" and {len(missing) - NAMED} more" if len(missing) > NAMED else ""
        return f"Still missing: {', '.join(missing[:NAMED])}{more}"
