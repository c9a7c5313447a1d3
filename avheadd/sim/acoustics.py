"""What the two microphones pick up: the sources and their echoes, the head's fan and motors, and their own hiss."""

import math
from collections import deque
from collections.abc import Iterator, Sequence

import numpy as np

from avheadd.config.section import Point
from avheadd.geometry.axes import Array
from avheadd.geometry.ears import path_difference
from avheadd.kernels.render import CHUNK, PHASES, TAPS, Paths
from avheadd.sim.cast import FORESIGHT_S, Actor
from avheadd.sim.echoes import ORDER, TAIL_BLOCK_S, Tail, mirror_images, tail_response
from avheadd.sim.scene import Scene
from avheadd.sim.sounds import Samples, bursts, fan_loop, motor_loop

BLOCK_S = 0.008
FULL_SCALE_DB = 100.0  # the rms level, in dB SPL, that gives samples of 1
CUT_FADE_S = 0.004
LOOP_S = 3.0
FAN_AT = (-0.05, -0.035, -0.06)  # in the head frame
MOTOR_AT = (-0.01, 0.03, -0.07)
LOUD_SPEED_DEG_S = 100.0  # the motors grow louder up to this speed


def amplitude(level_db: float) -> float:
    return math.pow(10, (level_db - FULL_SCALE_DB) / 20)


def block_length(rate: int) -> int:
    return round(BLOCK_S * rate / CHUNK) * CHUNK


def sinc_table() -> Samples:
    """A Kaiser-windowed sinc for each fraction of a sample."""
    offsets = np.arange(TAPS) - (TAPS // 2 - 1) - np.arange(PHASES)[:, None] / PHASES
    taps = np.sinc(offsets) * np.i0(6 * np.sqrt(1 - (2 * offsets / TAPS) ** 2))
    return np.asarray(taps / taps.sum(axis=1, keepdims=True), dtype=np.float32)


class Voice:
    """A sliding window on what one source emits. Samples are numbered from the scene's start."""

    def __init__(self, actor: Actor, rate: int, history: int) -> None:
        self._rate, self._history, self._ahead = rate, history, round(FORESIGHT_S * rate)
        self._gain = amplitude(actor.source.level_db)
        self._coming = self._timed_bursts(actor)
        self._bursts: deque[tuple[int, Array]] = deque()
        self.samples: Samples = np.zeros(0, np.float32)
        self.first = 0
        self.audible = False

    def _timed_bursts(self, actor: Actor) -> Iterator[tuple[int, Array]]:
        for start_s, end_s in actor.sound_spans:
            at, end = round(start_s * self._rate), end_s * self._rate
            for burst, pause_s in bursts(actor.source, np.random.default_rng((*actor.seed, 1)), self._rate):
                if at + len(burst) > end:
                    kept = int(end - at)
                    yield at, burst[:kept] * np.minimum(1, np.arange(kept, 0, -1) / (CUT_FADE_S * self._rate))
                    break
                yield at, burst
                at += len(burst) + round(pause_s * self._rate)
                if at >= end:
                    break

    def advance(self, now: int) -> None:
        """Keeps `samples` covering the history before `now` and a tail block after it."""
        if now + self._ahead // 2 < self.first + len(self.samples):
            return
        self.first, last = now - self._history, now + self._ahead
        while (not self._bursts or self._bursts[-1][0] < last) and (burst := next(self._coming, None)):
            self._bursts.append(burst)
        while self._bursts and self._bursts[0][0] + len(self._bursts[0][1]) < self.first:
            self._bursts.popleft()
        self.samples, self.audible = np.zeros(last - self.first, np.float32), False
        for at, signal in self._bursts:
            begin, end = max(at, self.first), min(at + len(signal), last)
            if begin < end:
                self.samples[begin - self.first : end - self.first] = self._gain * signal[begin - at : end - at]
                self.audible = True


class OwnNoise:
    """Sounds that turn with the head, so that their delay never changes."""

    def __init__(self, scene: Scene, rate: int) -> None:
        self._scene, self._rate, self._rng = scene, rate, np.random.default_rng((scene.seed, 0, 2))
        self._fan = self._at_ears(fan_loop(self._rng, rate, LOOP_S), FAN_AT, scene.head.fan_db)
        self._motor = self._at_ears(motor_loop(self._rng, rate, LOOP_S), MOTOR_AT, scene.head.motor_db)
        self._hiss = np.float32(amplitude(scene.head.hiss_db))
        self._effort = 0.0

    def _at_ears(self, loop: Array, place: Point, level_db: float) -> Samples:
        head = self._scene.head
        further = path_difference(np.array(place), np.array(head.left), np.array(head.right), "open")
        delay = further / self._scene.room.sound_speed + head.channel_delay
        turn = np.exp(-2j * np.pi * np.fft.rfftfreq(len(loop), 1 / self._rate) * delay)
        both = amplitude(level_db) * np.array([loop, np.fft.irfft(np.fft.rfft(loop) * turn)])
        return np.tile(both.astype(np.float32), 2)  # twice over, so that no block wraps

    def add(self, out: Samples, first: int, speed_deg_s: float) -> None:
        count = out.shape[1]
        at = first % (self._fan.shape[1] // 2)
        out += self._fan[:, at : at + count]
        out += self._hiss * self._rng.standard_normal((2, count), np.float32)
        effort = math.sqrt(min(1, speed_deg_s / LOUD_SPEED_DEG_S))
        if effort or self._effort:
            out += np.linspace(self._effort, effort, count, dtype=np.float32) * self._motor[:, at : at + count]
        self._effort = effort


class Microphones:
    """Renders block after block, from the scene's start."""

    def __init__(self, scene: Scene, rate: int) -> None:
        room, head = scene.room, scene.head
        self.rate, self.block, self.first = rate, block_length(rate), 0
        self._solid = head.shape == "solid"
        self._in_head = np.array([head.left, head.right])
        self._ears: list[float] = []
        self._voices: dict[int, Voice] = {}
        self._own_noise = OwnNoise(scene, rate)
        per_metre, spacing = rate / room.sound_speed, math.dist(head.left, head.right)
        self._history = round((ORDER + 1) * math.hypot(*room.size) * per_metre) + 4 * TAPS
        self._paths = Paths(sinc_table(), mirror_images(room), per_metre, head.channel_delay * rate, self._solid)
        corner = math.tan(min(1.5, 2 / (spacing * per_metre)))  # of the shadow, at twice the speed over the radius
        self._smoothing = corner / (1 + corner)
        self._tail = None
        if room.rt60:
            response = tail_response(room, spacing, rate, np.random.default_rng((scene.seed, 0, 3)))
            self._tail = Tail(response, int(TAIL_BLOCK_S / BLOCK_S) * self.block)
        self._wet: Samples = np.zeros((2, 0), np.float32)

    def render(self, actors: Sequence[Actor], rotation: Array, origin: Array, speed_deg_s: float) -> Samples:
        """The next block (2, n), given the head's placement at the end of it."""
        ears = (self._in_head @ rotation.T + origin).ravel().tolist()
        before, self._ears = self._ears or ears, ears
        speakers = [actor for actor in actors if actor.sound_spans]
        self._voices = {a.id: self._voices.get(a.id) or Voice(a, self.rate, self._history) for a in speakers}
        buses = np.zeros((4, self.block), np.float32)
        for actor in speakers:
            voice = self._voices[actor.id]
            voice.advance(self.first)
            if voice.audible:
                self._paths.add(self._layouts(actor, before, ears), voice.samples, self.first - voice.first, buses)
        if self._solid:
            self._paths.shade(buses, self._smoothing)
        out = buses[:2]
        if self._tail:
            out += self._reverberation(self._tail)
        self._own_noise.add(out, self.first, speed_deg_s)
        self.first += self.block
        return out.clip(-1, 1, out=out)

    def _layouts(self, actor: Actor, ears_before: list[float], ears_after: list[float]) -> Array:
        """The velocity at each end is that over the block before it, so that blocks join without a step."""
        if not actor.moves:
            still = [*actor.loudspeaker_at(0.0), 0, 0, 0]
            return np.array([still + ears_before, still + ears_after])
        places = np.array([actor.loudspeaker_at((self.first + k * self.block) / self.rate) for k in (-1, 0, 1)])
        return np.concatenate([places[1:], (places[1:] - places[:-1]) / self.block, [ears_before, ears_after]], axis=1)

    def _reverberation(self, tail: Tail) -> Samples:
        at = self.first % tail.block
        if at == 0:
            dry = np.zeros(tail.block, np.float32)
            for voice in self._voices.values():
                dry += voice.samples[self.first - voice.first :][: tail.block]
            self._wet = tail.process(dry)
        return self._wet[:, at : at + self.block]
