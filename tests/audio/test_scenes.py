"""The audio stage on the simulator's rooms, voices and motors. Only the tests move the head."""

import numpy as np
import pytest

from avheadd.messages.attention import Gaze
from avheadd.messages.health import Mode
from avheadd.messages.hearing import Sound
from avheadd.messages.truth import Truth
from avheadd.sim.lockstep import Lockstep
from avheadd.sim.scene import parse_scene
from avheadd.units import SECOND
from tests.audio.sounds import foremost

IDEAL_HEAD = "left = [0, 0.08, 0]\nright = [0, -0.08, 0]\nclock_offset = 0\n"
MOVES = [(40, 0), (-30, 10), (-27, 10), (-27, -20), (50, 0), (0, 0)]


class Hearing:
    def __init__(self, *sources, head="", room="", seed=1):
        tables = ["[[sources]]\n" + "".join(f"{key} = {value!r}\n" for key, value in s.items()) for s in sources]
        scene = parse_scene(f"seed = {seed}\n[room]\n{room}\n[head]\n{IDEAL_HEAD}{head}\n" + "".join(tables))
        self.sim = Lockstep(scene, cameras=False, stages={"fusion": None, "classify": None})
        self.sounds, self.truths = [], []

    def run(self, seconds):
        for message in self.sim.run(seconds):
            {Sound: self.sounds, Truth: self.truths}.get(type(message), []).append(message)
        return self

    def look_around(self):
        self.run(1.5)
        for pan, tilt in MOVES:
            self.sim.send(Gaze(t=self.sim.now, pan_deg=pan, tilt_deg=tilt))
            self.run(1.2)
        return self

    def lateral_deg(self, times):
        """Of the first source, as the head should hear it."""
        path = [(at.t, source.azimuth_deg - at.pan_deg) for at in self.truths for source in at.sources if not source.id]
        angles = np.interp(times, *np.transpose(path))
        return np.degrees(np.arcsin(np.sin(np.radians(angles))))

    def errors(self, since_s=0.0):
        """The time of each bearing on the foremost source, and how far out it is."""
        heard = [sound for sound in self.sounds if sound.sources and sound.t > since_s * SECOND]
        times = np.array([sound.t for sound in heard]) - foremost(heard, "age_s") * SECOND
        return times, abs(foremost(heard) - self.lateral_deg(times))

    @property
    def ids(self):
        return {source.id for sound in self.sounds for source in sound.sources}


@pytest.mark.parametrize("sound", ["speech", "clap", "knock", "bark", "alarm"])
@pytest.mark.parametrize("azimuth", [-55, 25])
def test_everyday_sounds_are_located(sound, azimuth):
    _, errors = Hearing({"sound": sound, "azimuth_deg": azimuth, "start": 0.5}, room="rt60 = 0.5").run(4).errors()
    assert len(errors) > 80
    assert np.percentile(errors, 90) < 4


@pytest.mark.parametrize(
    ("head", "sources"),
    [
        ("", []),
        ("motor_db = 70", []),
        ("motor_db = 60\nfan_db = 50", []),
        ("sensor_delay = 0.1", []),
        ("", [{"sound": "fan", "azimuth_deg": 35, "start": 0, "level_db": 60}]),
    ],
)
def test_motors_and_fans_are_never_a_source(head, sources):
    hearing = Hearing(*sources, head=head).look_around()
    assert max(truth.pan_deg for truth in hearing.truths) > 45
    assert hearing.ids == set()


@pytest.mark.parametrize("azimuth", [20, 150], ids=["in front", "behind"])
def test_a_talker_is_heard_through_turns_under_one_id(azimuth):
    hearing = Hearing({"sound": "speech", "azimuth_deg": azimuth, "start": 0.5}).look_around()
    times, errors = hearing.errors(since_s=1.5)
    mid_turn = abs(hearing.lateral_deg(times + 1e7) - hearing.lateral_deg(times - 1e7)) > 1
    assert mid_turn.sum() > 30
    assert np.median(errors[mid_turn]) < 4
    assert np.percentile(errors, 90) < 5
    assert hearing.ids == {1}


@pytest.mark.parametrize(("seed", "motor_db"), [(1, 50), (2, 70), (5, 50)])
def test_motors_do_not_take_the_place_of_a_talker_who_has_stopped(seed, motor_db):
    talker = {"sound": "speech", "azimuth_deg": 50, "start": 0.5, "end": 1.4}
    _, errors = Hearing(talker, head=f"motor_db = {motor_db}", seed=seed).look_around().errors()
    assert len(errors) > 25
    assert errors.max() < 10


def test_a_sound_that_begins_in_a_turn_is_heard_before_it_ends():
    hearing = Hearing({"sound": "speech", "azimuth_deg": 0, "start": 3.15}).run(1)
    for pan in (-70, 70):
        hearing.sim.send(Gaze(t=hearing.sim.now, pan_deg=pan, tilt_deg=0))
        hearing.run(2)
    first = next(sound for sound in hearing.sounds if sound.sources)
    assert 3.15 < first.t / SECOND < 3.5
    assert hearing.lateral_deg(first.t) > -60


def test_a_walking_talker_keeps_one_id():
    hearing = Hearing({"sound": "speech", "path": [[1, -60, 0, 1.5], [7, 60, 0, 1.5]], "start": 0.5}).run(7)
    _, errors = hearing.errors()
    assert np.percentile(errors, 90) < 4
    assert np.ptp(foremost(hearing.sounds)) > 100
    assert hearing.ids == {1}


@pytest.mark.parametrize("azimuths", [(-15, 15), (25, 55), (-60, 40)])
def test_two_talkers_at_once_are_two_sources_with_stable_ids(azimuths):
    hearing = Hearing(*({"sound": "speech", "azimuth_deg": azimuth, "start": 0.5} for azimuth in azimuths)).run(7)
    late = [sound for sound in hearing.sounds if sound.t > 2 * SECOND]
    for azimuth in azimuths:
        ids = [s.id for sound in late for s in sound.sources if abs(s.azimuth_deg - azimuth) < 8]
        assert len(ids) > 0.7 * len(late)
        assert len(set(ids)) == 1
    assert len(hearing.ids) == 2


def test_a_talker_comes_before_a_clatter():
    talker, dishes = {"sound": "speech", "azimuth_deg": 30, "start": 1.5}, {"sound": "clatter", "azimuth_deg": -40}
    hearing = Hearing(talker, dishes | {"start": 0.3, "level_db": 60}).run(7)
    _, errors = hearing.errors(since_s=2)
    assert len(hearing.ids) >= 2
    assert np.mean(errors < 10) > 0.85


def test_a_waved_noise_is_followed_closely_while_calibrating():
    path = [[t, 35 * (-1) ** t, 0, 0.8] for t in range(6)]
    hearing = Hearing({"sound": "white", "path": path, "start": 0})
    hearing.sim.send(Mode(t=0, calibrating=True))
    _, errors = hearing.run(5).errors(since_s=0.2)
    assert len(errors) > 590
    assert np.median(errors) < 0.5
    assert foremost(hearing.sounds, "age_s").max() < 0.04
    assert hearing.ids == {1}
