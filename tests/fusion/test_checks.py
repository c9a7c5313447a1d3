"""What fusion says about the hardware."""

import pytest

from avheadd.messages.health import Mode
from tests.fusion.rig import Actor, Rig
from tests.fusion.stories import Story, source


@pytest.mark.parametrize(("joint", "wiring"), [("pan", (-1, 1)), ("tilt", (1, -1))])
def test_the_head_stops_and_says_so_when_turning_increases_the_error(joint, wiring):
    rig = Rig(wiring=wiring)
    rig.actors.append(Actor(8, elevation=6, look="red"))

    assert abs(getattr(rig.run(5), joint)) < 30
    (fault,) = rig.stage.faults()
    assert f"the {joint} servo seems to be reversed" in fault


def test_a_reversed_servo_is_caught_on_rendered_pixels():
    story = Story(source(azimuth_deg=10, colour="red"), head="[head.pan]\nreversed = true").run(3)

    assert abs(story.pans()[-1]) < 45
    assert "the pan servo seems to be reversed" in story.fusion.faults()[0]


def test_a_light_that_outruns_the_head_is_no_fault():
    story = Story(source(wave=[30, 15, 0.3], colour="green")).run(10)

    assert story.pans().max() > 15
    assert story.fusion.faults() == []


def meet(rig, offsets=(20, -15, 25, -22, 12, -18)):
    for offset in offsets:
        rig.visit(Actor(rig.pan + offset, sound="", look="red"))
    return rig.stage.faults()


def test_swapped_microphones_are_named_on_a_head_that_is_held_still():
    rig = Rig(ears=lambda azimuth: -azimuth)
    rig.send(Mode(t=rig.now, controlled=True))
    (fault,) = meet(rig)

    assert "microphones seem to be swapped" in fault


def test_swapped_microphones_are_named_after_one_turn_the_wrong_way():
    swapped = "left = [0, -0.08, 0]\nright = [0, 0.08, 0]"
    story = Story(source(azimuth_deg=20, start=0.5, sound="speech", colour="red"), head=swapped).run(4)

    assert "microphones seem to be swapped" in story.fusion.faults()[0]


def test_by_ear_alone_a_reversed_servo_stops_at_the_limit_and_is_suspected():
    rig = Rig(wiring=(-1, 1))
    rig.actors.append(Actor(30, sound=""))

    assert set(rig.run(6).pans[-400:]) == {90}
    assert "the pan servo is reversed" in rig.stage.faults()[0]


def test_a_lasting_offset_between_ears_and_eyes_is_named_until_it_is_mended():
    error = [14]
    rig = Rig(ears=lambda azimuth: azimuth + error[0])
    (fault,) = meet(rig)
    assert "Ears and eyes keep disagreeing" in fault

    error[0] = 0
    assert meet(rig) == []


def test_unseen_sounds_near_a_lamp_are_no_disagreement():
    rig = Rig()
    rig.actors.append(Actor(0, look="yellow"))
    for azimuth in [20] * 8 + [-25, 15, 28, -12] * 2:
        rig.visit(Actor(azimuth, sound=""), then=4)
        assert rig.stage.faults() == []
