"""Cluttered rooms for the video stage: drawn at random, and filmed by the simulator's cameras."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import get_args

import cv2
import numpy as np
from msgspec.structs import replace

from avheadd.config import Config
from avheadd.config.calibration import Calibration
from avheadd.config.video import Video
from avheadd.geometry.cameras import StereoRig
from avheadd.geometry.neck import Neck
from avheadd.messages.motion import Pose
from avheadd.messages.seeing import Blobs, Colour, Frames, Image
from avheadd.sim.cast import Cast
from avheadd.sim.head import FRAME_SIZE, Head, true_stereo
from avheadd.sim.optics import NORMAL_EXPOSURE_S, Camera
from avheadd.sim.scene import Clutter, Room, Scene, Source
from avheadd.units import SECOND
from avheadd.video.stage import VideoStage

COLOURS = get_args(Colour)
FPS = 30
POSES_A_FRAME = 3
POSE_LAG_S, POSE_GAIN = 0.01, 1.02  # the errors of a servo without feedback
VISIBLE_LEVELS = 30
FRAME_MARGIN_PX = 16
CALIBRATED = Config(calibration=Calibration(stereo=true_stereo()))

Angles = Callable[[float], tuple[float, float]]


def still(t):
    return 0.0, 0.0


def glancing(t):
    """Rests, then turns 40 degrees at up to 210 degrees a second, to and fro."""
    turns, phase = divmod(t, 1.0)
    swing = -math.cos(math.pi * min(max((phase - 0.7) / 0.3, 0), 1)) * (-1) ** turns
    return 20 * swing, 6 + 5 * swing


@dataclass
class Shot:
    scene: Scene
    angles: Angles = still
    calibrating: bool = False
    grey: bool = False


@dataclass
class TrueLed:
    id: int
    colour: str
    position: np.ndarray  # head frame, at the earlier picture's time
    pixels: np.ndarray  # in each picture
    visible: bool  # well inside both pictures, and adding VISIBLE_LEVELS to each
    apart: bool  # visible, and in neither picture does it touch anything else as bright as its own outline


def film(shot: Shot, seconds: float) -> Iterator[tuple[list[Pose], Frames, list[TrueLed]]]:
    cameras = [Camera(shot.scene, side, FRAME_SIZE) for side in ("left", "right")]
    cast, neck, rig = Cast(shot.scene), Neck(), StereoRig(true_stereo())
    exposure_s = Video().calibration_exposure if shot.calibrating else NORMAL_EXPOSURE_S

    def placement(t):
        return neck.placement(*shot.angles(t))

    def picture(actors, eye, t):
        pixels = np.empty((*FRAME_SIZE[::-1], 2), np.uint8)
        cameras[eye].render(actors, placement, t, exposure_s, pixels)
        return pixels

    def true_led(actor, times, lit, unlit):
        points = [neck.to_head(actor.light_at(t), *shot.angles(t)) for t in times]
        pixels = np.array([rig.left.project(points[0]), rig.right.project(points[1])])
        visible = apart = False
        if ((pixels > FRAME_MARGIN_PX) & (pixels < np.subtract(FRAME_SIZE, FRAME_MARGIN_PX))).all():
            visible, apart = map(all, zip(*map(_shows, lit, unlit, pixels), strict=True))
        return TrueLed(actor.id, actor.source.colour, points[np.argmin(times)], pixels, visible, apart)

    for number in range(1, round(seconds * FPS) + 1):
        times = number / FPS, number / FPS + shot.scene.head.camera_skew
        cast.advance(times[0])
        pictures = [picture(cast.actors, eye, t) for eye, t in enumerate(times)]
        left, right = (
            Image.of(round(t * SECOND), pixels[..., 0] if shot.grey else pixels)
            for t, pixels in zip(times, pictures, strict=True)
        )
        leds = []
        for actor in cast.actors:
            if all(map(actor.lit, times)):
                others = [other for other in cast.actors if other is not actor]
                leds.append(true_led(actor, times, pictures, [picture(others, *each) for each in enumerate(times)]))
        yield _poses(shot.angles, times[0]), Frames(t=min(left.t, right.t), left=left, right=right), leds


def _shows(lit, unlit, pixel):
    """Whether an LED is visible and apart in one picture, given the same picture without it."""
    lit, unlit = (
        cv2.getRectSubPix(each[..., 0], (61, 61), np.rint(pixel), patchType=cv2.CV_32F) for each in (lit, unlit)
    )
    middle = np.s_[29:32, 29:32]
    peak, behind = lit[middle].mean(), unlit[middle].mean()
    _, pieces = cv2.connectedComponents(np.uint8(lit - unlit > (peak - behind) / 2))
    reach = cv2.dilate(np.uint8(pieces == pieces[30, 30]), np.ones((5, 5))) > 0
    visible = peak - behind >= VISIBLE_LEVELS
    return visible, visible and unlit[reach].max() < (peak + behind) / 2


def _poses(angles: Angles, start: float) -> list[Pose]:
    times = start + np.arange(POSES_A_FRAME) / (POSES_A_FRAME * FPS)
    reported = [(round(t * SECOND), *(POSE_GAIN * angle for angle in angles(t - POSE_LAG_S))) for t in times.tolist()]
    return [Pose(t=t, pan_deg=pan, tilt_deg=tilt, moving=angles is not still) for t, pan, tilt in reported]


def watch(shot: Shot, seconds: float, stage: VideoStage | None = None) -> Iterator[tuple[Frames, Blobs, list[TrueLed]]]:
    stage = stage or VideoStage(CALIBRATED)
    for poses, frames, leds in film(shot, seconds):
        for pose in poses:
            stage.handle(pose, pose.t)
        yield frames, stage.handle(frames, poses[-1].t)[0], leds


def _between(rng, low, high):
    """Evenly spread in its logarithm."""
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def cluttered_room(rng) -> Scene:
    """One or two windows, screens and lamps, and a row of ceiling spots."""
    room = Room(size=(7.0, 6.4, rng.uniform(2.4, 3.0)), light=rng.uniform(0.15, 1.3))

    def thing(kind, nearest, farthest, size=None):
        place = {"azimuth_deg": rng.uniform(-45, 45), "elevation_deg": rng.uniform(-12, 18)}
        return Clutter(
            kind=kind, **place, distance=rng.uniform(nearest, farthest), size=size, brightness=_between(rng, 0.4, 3)
        )

    clutter = [thing("window", 3.4, 3.8) for _ in range(rng.integers(1, 3))]
    clutter += [thing("screen", 2.0, 3.3) for _ in range(rng.integers(1, 3))]
    clutter += [thing("lamp", 1.5, 3.3, (_between(rng, 0.05, 0.35),) * 2) for _ in range(rng.integers(1, 4))]
    ahead, height, size, brightness = (
        rng.uniform(2.8, 3.8),
        room.high[2],
        rng.uniform(0.03, 0.09),
        _between(rng, 0.2, 5),
    )
    for left in (np.arange(5) - rng.uniform(1.5, 2.5)) * rng.uniform(0.3, 0.9):
        level = math.hypot(ahead, left)
        angles = {
            "azimuth_deg": math.degrees(math.atan2(left, ahead)),
            "elevation_deg": math.degrees(math.atan2(height, level)),
        }
        clutter.append(
            Clutter(kind="lamp", **angles, distance=math.hypot(level, height), size=(size, size), brightness=brightness)
        )
    head = Head(camera_skew=rng.uniform(-0.017, 0.017), grain=rng.uniform(1, 2.5))
    return Scene(seed=int(rng.integers(1 << 30)), room=room, head=head, clutter=tuple(clutter))


def led(rng, brightness=(0.3, 3), distance=(0.6, 2.5), waved=True, **settings) -> Source:
    drawn = {
        "colour": str(rng.choice(COLOURS)),
        "brightness": _between(rng, *brightness),
        "azimuth_deg": rng.uniform(-20, 20),
        "elevation_deg": rng.uniform(-10, 12),
        "distance": rng.uniform(*distance),
        "wave": (15, 10, 0.25) if waved else (0, 0, 0),
    }
    return Source(**drawn | settings)


def _with(rng, *sources) -> Scene:
    return replace(cluttered_room(rng), sources=sources)


def _before_mirror(rng) -> Scene:
    scene = _with(rng, led(rng, distance=(0.8, 1.6), azimuth_deg=0, elevation_deg=0))
    mirror = Clutter(kind="mirror", azimuth_deg=rng.uniform(-10, 10), distance=rng.uniform(2.0, 2.6), size=(1.5, 1.5))
    return replace(scene, clutter=(*scene.clutter, mirror))


def _torch(rng) -> Scene:
    return _with(rng, led(rng, (3, 60), colour="white", waved=rng.random() < 0.5))


KINDS: dict[str, Callable[[np.random.Generator], Shot]] = {
    "no LED": lambda rng: Shot(cluttered_room(rng)),
    "no LED, head turning": lambda rng: Shot(cluttered_room(rng), glancing),
    "no LED, grey cameras": lambda rng: Shot(cluttered_room(rng), glancing, grey=True),
    "fixed": lambda rng: Shot(_with(rng, led(rng, distance=(0.4, 3.2), waved=False))),
    "waved": lambda rng: Shot(_with(rng, led(rng))),
    "dim": lambda rng: Shot(_with(rng, led(rng, (0.05, 0.2), (1.0, 2.0)))),
    "saturated": lambda rng: Shot(_with(rng, led(rng, (5, 30), (0.5, 2.0)))),
    "white torch": lambda rng: Shot(_torch(rng)),
    "torch, short exposure": lambda rng: Shot(_torch(rng), calibrating=True),
    "smeared, head turning": lambda rng: Shot(_with(rng, led(rng, waved=False)), glancing),
    "before a mirror": lambda rng: Shot(_before_mirror(rng)),
    "three at once": lambda rng: Shot(_with(rng, *(led(rng, colour=str(c)) for c in rng.permutation(COLOURS)[:3]))),
}
