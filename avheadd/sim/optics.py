"""What a camera sees: the room, its clutter and the sources' lights, through a pinhole onto a noisy sensor."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from avheadd.geometry.axes import Array
from avheadd.kernels.render import add_grain, paint, shine
from avheadd.sim import shapes
from avheadd.sim.cast import Actor
from avheadd.sim.head import BASELINE, TWIST, true_stereo
from avheadd.sim.scene import Scene
from avheadd.sim.shapes import Light, Panel, Quad

Pixels = NDArray[np.uint8]
Placement = Callable[[float], tuple[Array, Array]]  # the head's rotation and origin at a time

NORMAL_EXPOSURE_S = 0.008  # what automatic exposure settles on
BLUR_PX = 1.3
LED_RADIUS = 0.003
LED_PEAK = 3000.0  # at 1 m, with normal exposure
MIRROR_SHARE = 0.5
NEAREST = 0.05
GRAIN_SHIFTS = 1 << 16
HEAD_TO_OPTICAL = np.array([[0.0, -1, 0], [0, 0, -1], [1, 0, 0]])


class Camera:
    def __init__(self, scene: Scene, side: Literal["left", "right"], size: tuple[int, int]) -> None:
        lens, sign = getattr(true_stereo(size), side), 1 if side == "right" else -1
        self._focal = lens.focal[0]
        matrix = np.array([[self._focal, 0, lens.centre[0]], [0, self._focal, lens.centre[1]], [0, 0, 1]])
        twist = np.cross(np.eye(3), sign * np.array(TWIST) / 2)
        self._to_pixels = matrix @ (np.eye(3) + twist + twist @ twist / 2) @ HEAD_TO_OPTICAL
        self._in_head = np.array([0, -sign * BASELINE / 2, 0])
        self._room = scene.room
        clutter = sorted(scene.clutter, key=lambda thing: -thing.distance)
        fixed = [quad for thing in clutter for quad in shapes.clutter_quads(thing, scene.room)]
        self._quads = _stacked(shapes.room_quads(scene.room) + fixed)
        self._lamps = [shapes.lamp_light(thing) for thing in clutter if thing.kind == "lamp"]
        self._mirrors = [thing for thing in clutter if thing.kind == "mirror"]
        self._backdrop: Pixels = np.zeros((size[1], size[0], 2), np.uint8)
        self._backdrop_key: object = None  # what it was drawn for
        self._rng = np.random.default_rng((scene.seed, 0, 5 + sign))
        grain = scene.head.grain * self._rng.standard_normal(self._backdrop.size + GRAIN_SHIFTS, np.float32)
        self._grain = grain.round().clip(-127, 127).astype(np.int8)

    def render(self, actors: Sequence[Actor], placement: Placement, t: float, exposure_s: float, out: Pixels) -> None:
        """Fills `out` with the exposure whose middle is at `t`."""
        gain = exposure_s / NORMAL_EXPOSURE_S
        times = t - exposure_s / 2, t + exposure_s / 2
        opening, closing = (self._view(*placement(time)) for time in times)
        solids = [actor for actor in actors if actor.present(t) and (actor.source.board or actor.source.figure)]
        key = opening.tobytes(), closing.tobytes(), gain, [(actor.id, actor.moves and t) for actor in solids]
        if key != self._backdrop_key:
            self._backdrop_key = key
            middle = self._view(*placement(t))
            self._paint(self._quads, middle, gain)
            self._shine([(lamp, lamp) for lamp in self._lamps], opening, closing, gain, self._backdrop)
            for actor in sorted(solids, key=lambda actor: -actor.place(t)[2]):
                if quads := self._solid(actor, t):
                    self._paint(_stacked(quads), middle, gain)
        add_grain(self._backdrop.ravel(), self._grain[self._rng.integers(GRAIN_SHIFTS) :], out.ravel())
        leds = [pair for actor in actors if actor.lit(t) for pair in self._led(actor, times, opening[3])]
        self._shine(leds, opening, closing, gain, out)

    def _view(self, rotation: Array, origin: Array) -> Array:
        """Three rows that take a step from the camera to homogeneous pixels, then the camera's place."""
        view = np.empty((4, 3))
        view[:3], view[3] = rotation @ self._to_pixels.T, rotation @ self._in_head + origin
        return view

    def _solid(self, actor: Actor, t: float) -> list[Quad]:
        if not actor.source.board:
            return shapes.figure_quads(Panel.upright(*actor.place(t)), self._room)
        panel = Panel(np.array(actor.light_at(t)), actor.attitude(t))
        return shapes.board_quads(actor.source.board, panel, self._room.light)

    def _led(self, actor: Actor, times: tuple[float, float], eye: Array) -> Iterator[tuple[Light, Light]]:
        """The light at each end of the exposure, then its reflections."""
        assert actor.source.colour
        rgb = LED_PEAK * actor.source.brightness * np.array(shapes.LED_TINTS[actor.source.colour])

        def light(place: Array, share: float) -> Light:
            return Light(place, LED_RADIUS, rgb * (share / max(math.dist(place, eye), NEAREST) ** 2))

        start, end = (np.array(actor.light_at(time)) for time in times)
        yield light(start, 1), light(end, 1)
        for mirror in self._mirrors:
            first, last = shapes.reflection(mirror, start, eye), shapes.reflection(mirror, end, eye)
            if first is not None and last is not None:
                yield light(first, MIRROR_SHARE), light(last, MIRROR_SHARE)

    def _paint(self, quads: Quad, view: Array, gain: float) -> None:
        paint(self._backdrop, (quads.corners - view[3]) @ view[:3], gain * quads.rgb)

    def _shine(
        self, lights: list[tuple[Light, Light]], opening: Array, closing: Array, gain: float, out: Pixels
    ) -> None:
        glows = []
        for first, last in lights:
            x0, y0, z0 = ((first.centre - opening[3]) @ opening[:3]).tolist()
            x1, y1, z1 = ((last.centre - closing[3]) @ closing[:3]).tolist()
            if min(z0, z1) > max(NEAREST, math.dist(first.centre, opening[3]) / 3):  # well short of side-on
                radius = self._focal * first.radius / z0
                glows.append([x0 / z0, y0 / z0, x1 / z1, y1 / z1, radius, BLUR_PX, *(gain * first.rgb)])
        if glows:
            shine(out, np.array(glows))


def _stacked(quads: list[Quad]) -> Quad:
    return Quad(np.concatenate([quad.corners for quad in quads]), np.array([quad.rgb for quad in quads]))
