"""The scene's sources as time passes: who is there, where, and whether they sound and glow. Times are in seconds."""

import math
from bisect import bisect_right
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import numpy as np
from msgspec.structs import asdict

from avheadd.config.section import Point
from avheadd.geometry.axes import Array
from avheadd.geometry.neck import Neck
from avheadd.geometry.polar import point_at
from avheadd.messages.truth import TrueSource
from avheadd.sim.scene import Scene, Source, Spans, Visitors

WAVE_HZ = (0.19, 0.27, 0.083)  # sideways, up and down, to and fro: unrelated, so that the path fills a volume
WOBBLE_HZ = (0.31, 0.23, 0.41)
WALL_CLEARANCE = 0.9  # of the distance to the wall, for a visitor
FORESIGHT_S = 0.25  # the reverberation is computed this far ahead at most
AFTERMATH_S = 0.5  # until the last early reflection has arrived


class Actor:
    def __init__(self, number: int, source: Source, seed: int) -> None:
        self.id, self.source, self.seed = number, source, (seed, number)
        self.end = math.inf if source.end is None else source.end
        self.sound_spans = self._within_stay(source.sounding) if source.sound or source.file else ()
        self._light_spans = self._within_stay(source.lit) if source.colour else ()
        self.moves = len(source.path) > 1 or any(source.wave) or source.wobble_deg > 0
        self._places = source.places
        self._times = [place[0] for place in self._places]
        self._phases: list[float] = np.random.default_rng(self.seed).uniform(0, 2 * np.pi, 6).tolist()

    def _within_stay(self, spans: Spans | None) -> Spans:
        start = self.source.start
        clipped = [(max(a, start), min(b, self.end)) for a, b in (((start, self.end),) if spans is None else spans)]
        return tuple((a, b) for a, b in clipped if a < b)

    def present(self, t: float) -> bool:
        return self.source.start <= t < self.end

    def lit(self, t: float) -> bool:
        return any(a <= t < b for a, b in self._light_spans)

    def _sway(self, t: float, hz: float, which: int) -> float:
        """From -1 to 1, at a pace that drifts as a hand's does."""
        angle = 2 * math.pi * hz * self.source.pace * t + self._phases[which]
        return math.sin(angle + 0.6 * math.sin(0.37 * angle))

    def place(self, t: float) -> list[float]:
        """Azimuth, elevation and distance."""
        index = bisect_right(self._times, t)
        before, after = self._places[max(index - 1, 0)], self._places[min(index, len(self._places) - 1)]
        share = 0.0 if before is after else (t - before[0]) / (after[0] - before[0])
        place = [a + share * (b - a) for a, b in zip(before[1:], after[1:], strict=True)]
        for axis, reach in enumerate(self.source.wave):
            if reach:
                place[axis] += reach * self._sway(t, WAVE_HZ[axis], axis)
        return place

    def light_at(self, t: float) -> Point:
        return point_at(*self.place(t))

    def attitude(self, t: float) -> Array:
        """Its own axes, as columns in the base frame: away from the head, left, and up."""
        azimuth, elevation, _ = self.place(t)
        yaw, pitch, roll = (self.source.wobble_deg * self._sway(t, hz, 3 + i) for i, hz in enumerate(WOBBLE_HZ))
        cos, sin = math.cos(math.radians(roll)), math.sin(math.radians(roll))
        facing = Neck().placement(azimuth + yaw, elevation + pitch)[0]
        return np.asarray(facing @ np.array([[1, 0, 0], [0, cos, -sin], [0, sin, cos]]))

    def loudspeaker_at(self, t: float) -> Point:
        if not any(self.source.loudspeaker):
            return self.light_at(t)
        x, y, z = (self.attitude(t) @ self.source.loudspeaker + self.light_at(t)).tolist()
        return x, y, z

    def truth(self, t: float) -> TrueSource:
        azimuth, elevation, distance = self.place(t)
        return TrueSource(
            id=self.id,
            azimuth_deg=math.remainder(azimuth, 360),
            elevation_deg=elevation,
            sounding=any(a <= t < b for a, b in self.sound_spans),
            lit=self.lit(t),
            position=point_at(azimuth, elevation, distance),
            sound=Path(self.source.file).stem if self.source.file else self.source.sound,
            colour=self.source.colour,
        )


def _visits(scene: Scene, visitors: Visitors) -> Iterator[Source]:
    rng = np.random.default_rng(scene.seed)
    spread = visitors.spread_deg
    kinds = (visitors.kinds[index] for _ in count() for index in rng.permutation(len(visitors.kinds)))
    azimuth = scene.sources[-1].places[-1][1] if scene.sources else 0.0
    for number, kind in enumerate(kinds):
        start = visitors.start + number * visitors.every
        end = start + visitors.stay
        azimuth = (azimuth + spread * rng.uniform(1.5, 2.5)) % (2 * spread or 1) - spread  # well away from the last
        stroll = rng.uniform(-35, 35) if rng.random() < visitors.walking else 0.0
        goal, elevation = min(spread, max(-spread, azimuth + stroll)), rng.uniform(-12, 20)
        room = min(scene.room.reach(angle, elevation) for angle in np.linspace(azimuth, goal, 8))
        distance = max(0.25, min(rng.uniform(1.1, 2.2), WALL_CLEARANCE * room))
        path = ((start, azimuth, elevation, distance), (end, goal, elevation, distance))
        yield Source(**asdict(kind), start=start, end=end, path=path if stroll else path[:1])


class Cast:
    def __init__(self, scene: Scene) -> None:
        actors = [Actor(number, source, scene.seed) for number, source in enumerate(scene.sources)]
        visits = enumerate(_visits(scene, scene.visitors) if scene.visitors else (), len(actors))
        self._queues: list[Iterator[Actor]] = [
            iter(sorted(actors, key=lambda actor: actor.source.start)),
            (Actor(number, source, scene.seed) for number, source in visits),
        ]
        self._next = [next(queue, None) for queue in self._queues]
        self.actors: list[Actor] = []  # there now, about to come, or just gone

    def advance(self, t: float) -> None:
        for index, queue in enumerate(self._queues):
            while (actor := self._next[index]) and actor.source.start <= t + FORESIGHT_S:
                self.actors.append(actor)
                self._next[index] = next(queue, None)
        self.actors = [actor for actor in self.actors if t < actor.end + AFTERMATH_S]
