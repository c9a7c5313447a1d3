"""Whatever happens, in whatever order, the stage's promises hold."""

import math
import random

import pytest

from avheadd.fusion.surroundings import MOST_PLACES, MOST_VOICES
from avheadd.messages.attention import Belief, Gaze, Objects
from avheadd.messages.health import Mode
from avheadd.messages.hearing import Sound, Source
from avheadd.messages.naming import Scores
from avheadd.messages.requests import Heading, Look, Memory
from avheadd.messages.seeing import Blob, Blobs
from tests.fusion.rig import Actor, Rig


def disturb(rig, rng):
    def angle():
        return rng.uniform(-180, 180)

    def id():
        return rng.randrange(1, 40)

    t = rig.now + rng.choice([0, 0, -(10**8), -(10**10), 10**8])
    match rng.randrange(10):
        case 0 | 1:
            sound, look = rng.choice([None, "", "bark", "speech"]), rng.choice([None, "red", "face"])
            rig.actors = [*rig.actors[-3:], Actor(angle() / 2, angle() / 4, sound, look)]
        case 2:
            rig.actors = rig.actors[1:]
        case 3:
            rig.send(Mode(t=t, paused=rng.random() < 0.1, controlled=rng.random() < 0.1))
        case 4:
            look, memory = Look(angle(), angle(), 0.1), Memory(rng.choice(["freeze", "unfreeze", "reset", "restore"]))
            rig.ask(rng.choice([look, memory, Heading(angle() / 10)]))
        case 5:
            sources = [Source(id(), 0.0, rng.choice([-90, 90, angle() / 2]), 1.0) for _ in range(rng.randrange(12))]
            rig.send(Sound(t=t, run=rng.randrange(2), sources=sources))
        case 6:
            uvds = [(angle() / 250, angle() / 350, rng.choice([0, -1, 0.5, 50])) for _ in range(rng.randrange(30))]
            blobs = [Blob(id(), uvd, (1, 0, 0), rng.choice(["red", "blue"]), (0, 0), (0, 0)) for uvd in uvds]
            rig.send(Blobs(t=t, run=rng.randrange(2), blobs=blobs))
        case _:
            scores = {f"class {id()}": rng.random() for _ in range(rng.randrange(3))}
            modality, source = rng.choice(["audio", "visual"]), rng.choice([None, id()])
            rig.send(Scores(t=t, t_start=t - 10**8, modality=modality, scores=scores, source=source))


@pytest.mark.parametrize("seed", range(4))
def test_the_gaze_stays_within_limits_and_the_map_stays_sound(seed):
    rig, rng = Rig(f"[attention]\npolicy = '{['curious', 'paper'][seed % 2]}'"), random.Random(seed)
    for _ in range(300):
        disturb(rig, rng)
        rig.run(rng.choice([0.01, 0.05, 0.3])).stage.faults()

    assert len(rig.looks) > 10
    assert all(-90 <= gaze.pan_deg <= 90 and -40 <= gaze.tilt_deg <= 50 for gaze in rig.log[Gaze])
    assert all(math.isclose(sum(belief.probability), 1, abs_tol=1e-3) for belief in rig.log[Belief])
    for message in rig.log[Objects]:
        assert len({found.id for found in message.objects}) == len(message.objects) <= MOST_PLACES + MOST_VOICES
        assert all(-180 <= found.azimuth_deg <= 180 and found.reason for found in message.objects)
