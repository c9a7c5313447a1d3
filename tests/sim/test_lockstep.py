from collections import Counter

import pytest

from avheadd.daemon.pipeline import Pipeline
from avheadd.errors import RefusedError
from avheadd.messages.attention import Gaze
from avheadd.messages.health import Mode
from avheadd.messages.hearing import Sound
from avheadd.messages.motion import Pose
from avheadd.messages.naming import Scores
from avheadd.messages.requests import Command, Lease, Look
from avheadd.messages.seeing import Frames
from avheadd.messages.topics import encode
from avheadd.messages.truth import Truth
from avheadd.sim.lockstep import Lockstep
from avheadd.sim.scene import parse_scene
from avheadd.stage import TICK, Stage


class Echo(Stage):
    def __init__(self, answer=()):
        self.answer, self.seen = answer, []

    def handle(self, message, now):
        self.seen.append(type(message))
        return self.answer

    def tick(self, now):
        self.seen.append(now)
        return ()


def test_the_pipeline_routes_as_the_workers_listen_and_numbers_each_topic():
    stages = {"fusion": Echo([Gaze(t=0, pan_deg=1, tilt_deg=0)]), "servo": Echo(), "classify": Echo()}
    messages = [Truth(t=0, pan_deg=0, tilt_deg=0, sources=[]), Sound(t=0, sources=[]), Sound(t=1, sources=[])]
    published = Pipeline(stages).publish([*messages, Command(request=Look(0, 0))], 0)
    assert [m.seq for m in published if isinstance(m, Sound)] == [0, 1]
    assert stages["fusion"].seen == [Sound, Sound, Command]
    assert stages["classify"].seen == [Sound, Sound]
    assert stages["servo"].seen == [Gaze] * 3


def test_the_pipeline_ticks_at_the_workers_pace():
    stage = Echo()
    pipeline = Pipeline({"fusion": stage})
    for now in range(0, 3 * TICK, TICK // 5):
        pipeline.tick(now)
    assert stage.seen == [0, TICK, 2 * TICK]


def test_a_seed_gives_one_result_however_the_run_is_divided():
    def transcript(seed, *stretches):
        sim = Lockstep(parse_scene(f"seed = {seed}\n[[sources]]\nsound = 'speech'\ncolour = 'red'\nstart = 0.2"))
        return [hash(encode(message)) for seconds in stretches for message in sim.run(seconds)]

    assert transcript(1, 0.6) == transcript(1, 0.101, 0.499) != transcript(2, 0.6)


def test_topics_come_at_their_rates():
    counts = Counter(type(message) for message in Lockstep("quiet").run(2))
    assert counts[Truth] >= 40 and counts[Pose] >= 20 and counts[Sound] >= 20 and counts[Frames] in (59, 60)


def test_a_servos_errors_show_in_the_truth_and_not_in_the_pose():
    sim = Lockstep(parse_scene("[head.pan]\ngain = 0.9\noffset_deg = 2"), cameras=False)
    sim.collect(0.2, Pose)
    assert sim.request(Look(pan_deg=30, tilt_deg=0)).error is None
    last = {type(message): message for message in sim.run(1.5)}
    assert (last[Pose].pan_deg, last[Truth].pan_deg) == pytest.approx((30, 29), abs=0.1)
    with pytest.raises(RefusedError, match="send a Mode"):
        sim.request(Lease("pause", 1))


def test_calibrating_shortens_the_exposure():
    sim = Lockstep("stand")
    usual = sim.collect(0.1, Frames)[-1].left.array()[..., 0].mean()
    sim.send(Mode(t=sim.now, calibrating=True))
    assert sim.collect(0.1, Frames)[-1].left.array()[..., 0].mean() < usual / 3


def test_a_taught_head_names_voices_that_it_has_not_heard():
    visitors = "[visitors]\nstart = 0.5\nevery = 4\nstay = 1.5\nkinds = [{ sound = 'bark' }, { sound = 'speech' }]"
    sim, sounding, right = Lockstep(parse_scene(f"taught = true\n{visitors}"), cameras=False), None, Counter()
    for message in sim.run(6):
        if isinstance(message, Truth) and message.sources:
            sounding = message.sources[0].sound
        elif isinstance(message, Scores) and message.scores:
            right[sounding, max(message.scores, key=message.scores.get) == sounding] += 1
    assert all(right[sound, True] > 3 * right[sound, False] for sound in ("bark", "speech"))
