from collections import Counter

import numpy as np
import pytest

from avheadd.classify import listener
from avheadd.classify.notebook import Notebook, unpack
from avheadd.classify.stage import ClassifyStage
from avheadd.config import Config
from avheadd.messages.hearing import Pcm, Sound, Source
from avheadd.messages.naming import Scores
from avheadd.messages.requests import Teach
from avheadd.units import SECOND
from tests.classify.support import lesson, one_source

SOUNDS = ("bark", "alarm", "speech")


@pytest.fixture(scope="module")
def notebook():
    notebook = Notebook()
    for sound in SOUNDS:
        notebook.teach(sound, unpack(lesson(sound).examples)[sound])
    return notebook


def names(scores):
    return Counter(max(message.scores, key=message.scores.get, default=None) for message in scores)


def test_with_nothing_taught_a_new_source_is_unknown_at_once():
    messages = list(one_source("speech").run(1.5))
    first = next(message for message in messages if isinstance(message, Sound) and message.sources)
    scores = [message for message in messages if isinstance(message, Scores)]
    assert [(message.t, message.source, message.scores) for message in scores] == [(first.t, first.sources[0].id, {})]


@pytest.mark.parametrize("sound", SOUNDS)
def test_a_taught_sound_is_named_soon_and_for_its_source(notebook, sound):
    messages = list(one_source(sound, classify=ClassifyStage(Config(), notebook)).run(4))
    first = next(message for message in messages if isinstance(message, Sound) and message.sources)
    scores = [message for message in messages if isinstance(message, Scores)]
    assert names(scores)[sound] > 0.8 * len(scores)
    assert scores[0].source == first.sources[0].id and scores[0].t_start < first.t < scores[0].t
    assert scores[1].t - first.t < 0.25 * SECOND


def test_silence_is_not_analysed(notebook, monkeypatch):
    monkeypatch.delattr(listener.Episode, "extend")
    assert not one_source("bark", start=99, classify=ClassifyStage(Config(), notebook)).collect(2, Scores)


def test_teaching_and_forgetting_take_effect_while_running():
    sim = one_source("alarm")
    assert sim.request(lesson("alarm")).result["taught"]["alarm"]["clips"] == 1
    assert names(sim.collect(2, Scores)).most_common(1)[0][0] == "alarm"
    assert sim.request(Teach("alarm", forget=True)).result == {"taught": {}}
    assert not any(message.scores for message in sim.collect(2, Scores))


@pytest.mark.parametrize(
    ("request_", "words"), [(Teach("bark", b"noise"), "damaged"), (Teach("bark", forget=True), "never taught")]
)
def test_a_bad_lesson_is_refused_with_the_reason(request_, words):
    assert words in one_source("bark").request(request_).error


def test_the_room_is_not_named_while_a_source_that_has_stopped_stays_listed(notebook):
    rate, block, stage = 16_000, 640, ClassifyStage(Config(), notebook)
    samples = np.random.default_rng(0).normal(0, 0.001, (4 * rate, 2)).astype(np.float32)
    samples[rate : rate + rate // 5] *= 6
    times = []
    for end in range(block, len(samples), block):
        t = end * SECOND // rate
        stage.handle(Sound(t=t, sources=[Source(1, 0.0, 0.0, 1.0)] * (t > SECOND)), t)
        pcm = Pcm(t=t, rate=rate, first=end - block, samples=samples[end - block : end].tobytes())
        times += [scores.t / SECOND for scores in stage.handle(pcm, t)]
    assert times and max(times) < 1.4
