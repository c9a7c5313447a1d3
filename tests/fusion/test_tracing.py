import pytest

from avheadd.config import Config
from avheadd.config.reading import parse
from avheadd.errors import AvheaddError
from avheadd.fusion.tracing import TracedStage, retrace
from avheadd.messages.attention import Gaze, Objects, Trace
from avheadd.messages.requests import Heading, Look, Retrace
from tests.fusion.rig import HEAD, Actor, Rig

CONFIG = parse("", Config, "a config", HEAD)


def test_a_trace_begun_midway_gives_the_same_gazes_and_objects_again():
    rig, wanted = Rig(), False
    rig.stage = TracedStage(rig.stage, lambda: wanted)
    rig.visit(Actor(60, elevation=35, sound="speech", look="face")).visit(Actor(-50, sound="bark", look="red"))
    rig.ask(Heading(heading_deg=100))
    rig.ask(Heading(heading_deg=105))
    rig.heading = 5
    assert not rig.run(1).log[Trace]

    wanted = True
    rig.run(0.05).log[Gaze] = rig.log[Gaze][-1:]
    rig.log[Objects].clear()
    rig.visit(Actor(60, elevation=35, sound="speech", look="face")).visit(Actor(-20, sound="bark", look="red"))
    rig.ask(Retrace())
    rig.ask(Look(pan_deg=-30, tilt_deg=5))
    rig.visit(Actor(30, sound="bell"), seconds=4)

    again = list(retrace(CONFIG, rig.log[Trace]))
    assert [trace.topic for trace in rig.log[Trace]].count("start") == 2
    assert len(rig.looks) >= 2
    assert [message for message in again if isinstance(message, Gaze)] == rig.log[Gaze][1:]
    assert [message for message in again if isinstance(message, Objects)] == rig.log[Objects]


def test_a_damaged_start_is_refused():
    with pytest.raises(AvheaddError, match="starting state is damaged"):
        list(retrace(CONFIG, [Trace(t=0, topic="start", payload=b"\x81\xa7version\x02")]))
