"""The fusion stage alone, with exact senses and a simple neck, for tests of what it decides."""

import math
from collections import defaultdict
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from avheadd.config import Config
from avheadd.config.reading import parse
from avheadd.fusion.stage import FusionStage
from avheadd.geometry.axes import clamp, to_uvd
from avheadd.geometry.neck import rotated
from avheadd.geometry.polar import point_at
from avheadd.messages.attention import Gaze, Objects
from avheadd.messages.hearing import Sound, Source
from avheadd.messages.motion import Pose
from avheadd.messages.naming import Face, Faces, Scores
from avheadd.messages.requests import Command, Reply
from avheadd.messages.seeing import Blob, Blobs
from avheadd.units import MILLISECOND, SECOND

STEP = 10 * MILLISECOND
SPEED_DEG_S = 200
HEAD = {
    "audio": {"mic_spacing": 0.16},
    "video": {"side_by_side": "camera"},
    "servo": {"port": "neck", "pan": {"travel_deg": [-90, 90]}, "tilt": {"travel_deg": [-40, 50]}},
}


class Log:
    """What was published, by kind."""

    def __init__(self):
        self.log = defaultdict(list)

    @property
    def gaze(self):
        return self.log[Gaze][-1]

    @property
    def objects(self):
        return self.log[Objects][-1].objects


@dataclass(eq=False)
class Actor:
    azimuth: float
    elevation: float = 0.0
    sound: str | None = None  # "" for one that no classifier names
    look: str | None = None
    on_the_head: bool = False  # it turns with the head, as a recording does


class Rig(Log):
    def __init__(self, config="", pan=0.0, head=HEAD, wiring=(1, 1), ears=lambda azimuth: azimuth):
        """`wiring` is -1 for a reversed servo, and `ears` distorts the bearings."""
        super().__init__()
        self.stage = FusionStage(parse(config, Config, "the rig's config", head))
        self.actors = []
        self.cameras = "video" in head
        self.now, self.pan, self.tilt, self.heading = SECOND, pan, 0.0, 0.0
        self.pans = []
        self._wiring, self._ears = wiring, ears
        self._ids = defaultdict(lambda: len(self._ids) + 1)
        self.run(0.1)

    @property
    def looks(self):
        """The ids of what the head has turned to, in order."""
        return [id for id, _ in groupby(gaze.object for gaze in self.log[Gaze] if gaze.object)]

    @property
    def pairs(self):
        return {(pair.audio, pair.visual) for pair in self.stage.mfi.describe().pairs}

    def id_of(self, actor):
        return self._ids[actor]

    def send(self, message):
        return self._keep(self.stage.handle(message, self.now))

    def ask(self, request):
        (reply,) = (message for message in self.send(Command(request=request)) if isinstance(message, Reply))
        return reply

    def visit(self, *actors, seconds=2.0, then=3.0):
        """They come, stay, and leave."""
        self.actors += actors
        self.run(seconds)
        self.actors = [actor for actor in self.actors if actor not in actors]
        return self.run(then)

    def run(self, seconds):
        for _ in range(round(seconds * SECOND / STEP)):
            self.now += STEP
            self._move()
            self._hear()
            if self.cameras and self.now % (3 * STEP) == 0:
                self._see()
            if self.now % (5 * STEP) == 0:
                self._keep(self.stage.tick(self.now))
        return self

    def _keep(self, messages):
        for message in messages:
            self.log[type(message)].append(message)
        return messages

    def _move(self):
        before, reach = (self.pan, self.tilt), SPEED_DEG_S * STEP / SECOND
        if self.log[Gaze]:
            self.pan += clamp(self.gaze.pan_deg - self.pan, -reach, reach)
            self.tilt += clamp(self.gaze.tilt_deg - self.tilt, -reach, reach)
        self.pans.append(self.pan)
        self.send(Pose(t=self.now, pan_deg=self.pan, tilt_deg=self.tilt, moving=before != (self.pan, self.tilt)))

    def _in_head(self, actor):
        point = point_at(actor.azimuth, actor.elevation, 2.0)
        if actor.on_the_head:
            return point
        return rotated(rotated(point, -self.pan * self._wiring[0] - self.heading), 0, -self.tilt * self._wiring[1])

    def _hear(self):
        heard = [actor for actor in self.actors if actor.sound is not None]
        bearings = [self._ears(math.degrees(math.asin(self._in_head(actor)[1] / 2.0))) for actor in heard]
        sources = [Source(self._ids[actor], 0.0, bearing, 0.9) for actor, bearing in zip(heard, bearings, strict=True)]
        self.send(Sound(t=self.now, arrived=self.now, sources=sources))
        for actor in heard:
            if actor.sound and self.now % (10 * STEP) == 0:
                scores = {actor.sound: 0.9}
                self.send(
                    Scores(t=self.now, t_start=self.now, modality="audio", scores=scores, source=self._ids[actor])
                )

    def _see(self):
        blobs, faces = [], []
        for actor in self.actors:
            point = self._in_head(actor)
            uvd = tuple(to_uvd(np.array(point)).tolist()) if actor.look and point[0] > 0 else (math.inf,) * 3
            if abs(uvd[0]) > 0.7 or abs(uvd[1]) > 0.52:
                continue
            if actor.look == "face":
                faces.append(Face(self._ids[actor], uvd, point, 0.9, (0, 0, 1, 1), (0, 0, 1, 1)))
            else:
                blobs.append(Blob(self._ids[actor], uvd, point, actor.look, (0, 0), (0, 0)))
        self.send(Blobs(t=self.now, arrived=self.now, blobs=blobs))
        self.send(Faces(t=self.now, faces=faces))
