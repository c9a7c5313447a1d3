"""From a pair of frames to the LEDs in view."""

import math
from collections.abc import Sequence
from typing import Any

from avheadd.config import Config
from avheadd.config.video import Video
from avheadd.errors import ConfigError
from avheadd.geometry.cameras import StereoRig
from avheadd.geometry.neck import Neck
from avheadd.messages.base import Message
from avheadd.messages.motion import Pose
from avheadd.messages.seeing import Blob, Blobs, Frames
from avheadd.stage import TICK, Stage
from avheadd.units import SECOND
from avheadd.video.checks import Alignment, Freeze
from avheadd.video.leds import judge
from avheadd.video.pairing import Pair, pair_up
from avheadd.video.reflections import Reflections
from avheadd.video.sightings import Pixel, Watcher
from avheadd.video.space import Posture
from avheadd.video.tracks import Light, Track, Tracker

FARTHEST = 10.0  # metres
EXPIRY = SECOND // 2  # of the last frame's blobs, unless frames are slower still

SWAPPED = (
    "the cameras seem to be swapped: lights are farther left in the left picture than in the right. Exchange "
    "video.left and video.right, or change video.swap. If they only point inward, run avheadd-calibrate --chessboard"
)
_STALE = (
    "the stereo calibration is stale: lights lie on different rows in the two pictures, so distances are wrong. A "
    "camera has moved or was replaced. Run avheadd-calibrate --chessboard"
)
_FROZEN = "the {} camera is frozen: it keeps sending the same picture. Unplug it and plug it in again"


class VideoStage(Stage):
    def __init__(self, config: Config) -> None:
        self._unusable = ""
        try:
            self._rig = StereoRig.from_config(config)
        except ConfigError as error:  # frames must still flow, or the cameras couldn't be calibrated anew
            self._rig, self._unusable = StereoRig.from_config(Config()), str(error)
        self._calibrated = config.calibration.stereo is not None
        self._expiry = max(EXPIRY, round(2 * SECOND / (config.video or Video()).fps))
        self._posture = Posture(Neck.from_config(config.servo))
        self._left, self._right = Watcher(self._rig.left), Watcher(self._rig.right)
        self._freezes = {"left": Freeze(), "right": Freeze()}
        self._alignment = Alignment(self._calibrated)
        self._angles_deg = 0.0, 0.0  # of the head, at the last frame
        self._tracker = Tracker()
        self._reflections = Reflections()
        self._before = self._latest = Blobs(t=0, blobs=[])
        self._framed = self._published = 0

    def handle(self, message: Message, now: int) -> Sequence[Message]:
        if isinstance(message, Frames):
            self._before, self._latest = self._latest, self._see(message, now)
            self._framed = self._published = now
            return self._latest, message
        if isinstance(message, Pose):
            self._posture.add(message)
        return ()

    def tick(self, now: int) -> Sequence[Message]:
        """Keeps the topic going when frames are slow or have stopped."""
        if now - self._published < TICK:
            return ()
        self._published = now
        if now - self._framed > self._expiry:
            self._latest = Blobs(t=max(self._latest.t, now - self._expiry), blobs=[])
        return (Blobs(t=self._latest.t, blobs=self._latest.blobs),)

    def _see(self, frames: Frames, now: int) -> Blobs:
        t = min(frames.left.t, frames.right.t)
        left, right = self._freezes.values()
        left.see(frames.left, now)
        right.see(frames.right, now)
        pairs = [] if self._unusable or left.frozen or right.frozen else self._pair(frames, t)
        self._alignment.see(pairs)
        baseline, placement = self._rig.baseline, self._posture.at(t)
        lights = [
            Light.of(pair, baseline, placement)
            for pair in pairs
            if pair.disparity > baseline / FARTHEST and self._alignment.admits(pair)
        ]
        tracks = self._tracker.update(lights, t, self._posture.still(t))
        focal = self._rig.focal
        sweep_px = focal * math.radians(math.dist(placement.angles_deg, self._angles_deg))
        self._angles_deg = placement.angles_deg
        leds = self._reflections.without([each for each in tracks if judge(each, focal, sweep_px)], t)
        leds.sort(key=lambda led: (led.moved, led.flux), reverse=True)
        return Blobs(t=t, arrived=frames.arrived, blobs=[_blob(led) for led in leds])

    def _pair(self, frames: Frames, t: int) -> list[Pair]:
        before = {blob.id: blob for blob in self._before.blobs}
        steps = [(before.get(blob.id, blob), blob) for blob in self._latest.blobs]
        self._left.look(frames.left, self._posture.at(frames.left.t), [_onward(a.left_px, b.left_px) for a, b in steps])
        self._right.look(
            frames.right, self._posture.at(frames.right.t), [_onward(a.right_px, b.right_px) for a, b in steps]
        )
        if frames.left.t != frames.right.t:
            later = self._left if frames.left.t > t else self._right
            later.rewind(t, self._posture.at(t))
        return pair_up(self._left.sightings, self._right.sightings, self._rig.baseline)

    def faults(self) -> list[str]:
        faults = [_FROZEN.format(side) for side, freeze in self._freezes.items() if freeze.frozen]
        if self._unusable:
            faults.append(self._unusable)
        elif self._alignment.swapped:
            faults.append(SWAPPED)
        elif self._alignment.stale:
            faults.append(_STALE)
        return faults

    def details(self) -> dict[str, Any]:
        return {"calibrated": self._calibrated, "row_error_px": round(self._alignment.row_error * self._rig.focal, 1)}


def _onward(before: Pixel, latest: Pixel) -> Pixel:
    return 2 * latest[0] - before[0], 2 * latest[1] - before[1]


def _blob(track: Track) -> Blob:
    light = track.light
    left, right = light.pair.left.spot, light.pair.right.spot
    return Blob(track.id, light.uvd, light.position, track.colour, (left.x, left.y), (right.x, right.y))
