"""The scene as time passes, and what the head's devices deliver. It knows no clock, socket or servo."""

import heapq
import math
from collections.abc import Callable, Iterator
from itertools import count

import numpy as np

from avheadd.config import Config
from avheadd.config.video import Video
from avheadd.errors import ConfigError
from avheadd.geometry.axes import Array
from avheadd.geometry.neck import Neck, PoseHistory
from avheadd.messages.hearing import Pcm
from avheadd.messages.motion import Pose
from avheadd.messages.seeing import Frames, Image
from avheadd.messages.truth import Truth
from avheadd.sim.acoustics import Microphones
from avheadd.sim.cast import Cast
from avheadd.sim.optics import NORMAL_EXPOSURE_S, Camera, Pixels
from avheadd.sim.scene import Scene
from avheadd.sim.sounds import read_sound
from avheadd.units import SECOND

USUAL_RATE = 48_000
STEPS_PER_TRUTH = 3

Delivery = Pcm | Frames | Truth
Canvases = Callable[[tuple[int, int, int, int]], Pixels]


def new_canvases(shape: tuple[int, int, int, int]) -> Pixels:
    return np.empty(shape, np.uint8)


class World:
    """Advances one block of sound at a step. `canvases` gives the memory for each pair of frames."""

    def __init__(self, scene: Scene, config: Config, canvases: Canvases = new_canvases) -> None:
        self._head, self._audio, self._video = scene.head, config.audio, config.video
        self._canvases = canvases
        self._cast = Cast(scene)
        self._neck = Neck(scene.head.pan.pivot, scene.head.tilt.pivot)
        self._poses = PoseHistory()
        self._microphones = Microphones(scene, config.audio.rate if config.audio else USUAL_RATE)
        self._cameras: list[Camera] = []
        if video := config.video:
            self._cameras = [Camera(scene, side, (video.width, video.height)) for side in ("left", "right")]
        self._queue: list[tuple[int, int, Delivery]] = []
        self._order = count()
        self._steps = self._frames = 0
        self.epoch = 0  # the scene's start, on the clock that messages carry
        self.short_exposure = False
        _check_devices(config)
        for kind in scene.kinds:
            if kind.file:
                read_sound(kind.file, self._microphones.rate)  # fails now, or is at hand when its time comes

    @property
    def next_step(self) -> int:
        """When the next step ends."""
        return self._clock((self._steps + 1) * self._microphones.block / self._microphones.rate)

    @property
    def next_event(self) -> int:
        """The next step or delivery."""
        return min(self.next_step, self._queue[0][0]) if self._queue else self.next_step

    def step(self, pan_deg: float, tilt_deg: float, drop_frames: bool = False) -> None:
        """Takes the head's true angles at `next_step`."""
        now, before = self.next_step, self._poses.latest
        t = (now - self.epoch) / SECOND
        self._steps += 1
        self._poses.add(Pose(t=now, pan_deg=pan_deg, tilt_deg=tilt_deg))
        self._cast.advance(t)
        if self._steps % STEPS_PER_TRUTH == 1:
            sources = [actor.truth(t) for actor in self._cast.actors if actor.present(t)]
            self._deliver(now, Truth(t=now, pan_deg=pan_deg, tilt_deg=tilt_deg, sources=sources))
        if self._audio:
            turned = math.hypot(pan_deg - before.pan_deg, tilt_deg - before.tilt_deg) if before else 0.0
            pcm = self._listen(t, turned, swapped=self._audio.channels[0] == 1)
            self._deliver(max(now, pcm.t) + round(self._head.sensor_delay * SECOND), pcm)
        if self._video:
            for frames in self._look(self._video, t, drop_frames):
                self._deliver(now + round(self._head.sensor_delay * SECOND), frames)

    def due(self, now: int) -> Iterator[Delivery]:
        """What the devices have delivered by then."""
        while self._queue and self._queue[0][0] <= now:
            yield heapq.heappop(self._queue)[2]

    def _clock(self, t: float) -> int:
        return self.epoch + round(t * SECOND)

    def _deliver(self, when: int, message: Delivery) -> None:
        heapq.heappush(self._queue, (when, next(self._order), message))

    def _placement(self, t: float) -> tuple[Array, Array]:
        return self._neck.placement(*self._poses.at(self._clock(t)))

    def _listen(self, t: float, turned_deg: float, swapped: bool) -> Pcm:
        rate, first, block = self._microphones.rate, self._microphones.first, self._microphones.block
        samples = self._microphones.render(self._cast.actors, *self._placement(t), turned_deg * rate / block)
        stamp = self._clock(t - 1 / rate + self._head.clock_offset)
        return Pcm(t=stamp, rate=rate, first=first, samples=(samples[::-1] if swapped else samples).T.tobytes())

    def _look(self, video: Video, t: float, drop: bool) -> Iterator[Frames]:
        """The pairs whose exposures have both ended by `t`."""
        asked_s = video.calibration_exposure if self.short_exposure else video.exposure or NORMAL_EXPOSURE_S
        exposure_s, skew = min(asked_s, 1 / video.fps), self._head.camera_skew
        while (end := (self._frames + 1) / video.fps) + max(skew, 0) <= t:
            self._frames += 1
            if not drop:
                yield self._expose(video, end - exposure_s / 2, exposure_s)

    def _expose(self, video: Video, t: float, exposure_s: float) -> Frames:
        canvases, images = self._canvases((2, video.height, video.width, 2)), []
        for camera, middle, out in zip(self._cameras, (t, t + self._head.camera_skew), canvases, strict=True):
            camera.render(self._cast.actors, self._placement, middle, exposure_s, out)
            images.append(Image(self._clock(middle), video.width, video.height, "yuyv", out.ravel().data))
        return Frames(t=images[0].t, left=images[0], right=images[1])


def _check_devices(config: Config) -> None:
    if config.audio and max(config.audio.channels) > 1:
        raise ConfigError("The simulated sound card has two channels. Set audio.channels to [0, 1], or leave it out.")
    if config.servo and config.servo.driver != "avhead":
        raise ConfigError('The simulated neck runs our firmware. Set servo.driver to "avhead", or leave it out.')
