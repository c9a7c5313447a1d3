"""From a new sound reaching the microphones to the first command toward it, and to the head being there.

The simulator runs in lockstep, so these are the algorithms' own delays, in simulated time. `bench.latency` has what
the processes add.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from avheadd.messages.attention import Gaze
from avheadd.messages.hearing import Pcm
from avheadd.sim.lockstep import Lockstep
from avheadd.sim.scene import Room, Scene, Source
from avheadd.units import SECOND
from bench.hearing_scenes import free_field_deg, textbook_itd
from bench.timing import Figures, Row, show
from bench.turning import shortest_move_s

TRIALS = 60
KINDS = [("speech", "red"), ("bark", "green"), ("alarm", "blue"), ("clap", "yellow"), ("knock", "magenta")]
TOWARD_DEG, SETTLED_DEG, LEAST_SNR_DB = 10, 2, 10
PEER_BLOCK_S, WATCHED_S, STEP_S = 0.256, 2.0, 0.004
VISIT_S = 6.0


@dataclass
class Trial:
    """In milliseconds from the sound's arrival. What never happens counts as the whole time watched."""

    command: float
    peer: float
    settled: float
    shortest_move: float


def arrival_s(source: Source) -> float:
    return source.start + source.distance / Room().sound_speed


def visitor(rng: np.random.Generator, number: int, start_s: float, side: int) -> Source:
    sound, colour = KINDS[number % len(KINDS)]
    place = {"azimuth_deg": side * rng.uniform(20, 70), "distance": rng.uniform(1, 2.5)}
    return Source(sound=sound, colour=colour, level_db=rng.uniform(60, 75), start=start_s, end=start_s + 3, **place)


def heard_by_a_still_head(scene: Scene, seconds: float) -> tuple[np.ndarray, int, float]:
    sim = Lockstep(scene, cameras=False, stages={"fusion": None, "classify": None})
    samples = np.frombuffer(b"".join(pcm.samples for pcm in sim.collect(seconds, Pcm)), np.float32)
    return samples.reshape(-1, 2), sim.config.audio.rate, sim.config.audio.mic_spacing


def trial(number: int, rng: np.random.Generator) -> Trial | None:
    """None if the sound is too faint against the fan."""
    source = visitor(rng, number, rng.uniform(1, 1.5), rng.choice([-1, 1]))
    fan = Source(sound="fan", azimuth_deg=rng.uniform(-180, 180), distance=2.5, level_db=rng.uniform(35, 60))
    scene, onset = Scene(seed=number, room=Room(rt60=rng.uniform(0.2, 0.6)), sources=(source, fan)), arrival_s(source)

    samples, rate, spacing = heard_by_a_still_head(scene, onset + WATCHED_S)
    noise, both = (np.mean(part**2) for part in np.split(samples[rate // 2 :], [round((onset - 0.5) * rate)]))
    if both < noise * (1 + 10 ** (LEAST_SNR_DB / 10)):
        return None
    size = round(PEER_BLOCK_S * rate)
    ends = range(math.ceil(onset * rate / size) * size, len(samples), size)
    bearings = (
        (end / rate, free_field_deg(textbook_itd(samples[end - size : end], rate, spacing), spacing)) for end in ends
    )
    never = onset + WATCHED_S
    peer = next((t for t, bearing in bearings if abs(bearing - source.azimuth_deg) <= TOWARD_DEG), never)

    sim, command, settled = Lockstep(scene), never, onset
    while sim.now < never * SECOND:
        for gaze in sim.collect(STEP_S, Gaze):
            if sim.now > onset * SECOND and abs(gaze.pan_deg - source.azimuth_deg) <= TOWARD_DEG:
                command = min(command, sim.now / SECOND)
        pan_deg, tilt_deg = sim.neck.angles_deg
        if math.hypot(pan_deg - source.azimuth_deg, tilt_deg) > SETTLED_DEG:
            settled = sim.now / SECOND
    move = shortest_move_s(abs(source.azimuth_deg), sim.config.servo.pan)
    return Trial(*(1e3 * (t - onset) for t in (command, peer, settled)), 1e3 * move)


def waits_for_a_name(rng: np.random.Generator) -> list[float]:
    """Of the turns that a head makes once it has learnt something, and so first asks what a sound is."""
    sources = tuple(visitor(rng, n, 1 + n * VISIT_S, (-1) ** n) for n in range(TRIALS))
    sim, waits = Lockstep(Scene(taught=True, sources=sources)), []
    for source in sources:
        sim.collect(arrival_s(source) - sim.now / SECOND, Gaze)
        asks, onset, start_deg = sim.stages["fusion"].mfi.needs_name, sim.now, sim.neck.angles_deg[0]
        toward = math.copysign(1, source.azimuth_deg - start_deg)
        turns = [g for g in sim.collect(WATCHED_S, Gaze) if toward * (g.pan_deg - start_deg) > TOWARD_DEG]
        if asks and turns:
            waits.append(1e3 * (turns[0].t - onset) / SECOND)
    return waits


def rows(seed: int = 0) -> Iterator[Row]:
    rng = np.random.default_rng(seed)
    trials = list(filter(None, (trial(number, rng) for number in range(TRIALS))))
    command, peer, settled, move = (
        Figures.of(column) for column in zip(*(vars(t).values() for t in trials), strict=True)
    )
    result = f"{peer.p50 / command.p50:.1f}x sooner"
    peer_name = "textbook GCC-PHAT, 256 ms blocks"
    yield Row("Sound onset to first command", "ms", command, peer_name, peer, result, "50 ms", command.p50 <= 50)
    extra = Figures.of([t.settled - t.shortest_move for t in trials])
    result = f"{extra.p50:+.0f} ms"
    yield Row("Sound onset to settled", "ms", settled, "shortest move", move, result, "+100 ms", extra.p50 <= 100)
    yield Row("  beyond the shortest move", "ms", extra)
    waits = Figures.of(waits_for_a_name(rng))
    what = "Sound onset to a turn that waited for a name"
    yield Row(what, "ms", waits, result=f"{waits.p50:.0f} ms", target="under 300 ms", met=waits.p50 < 300)


if __name__ == "__main__":
    show(rows())
