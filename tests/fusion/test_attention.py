"""What gets the head, and what `objects` says of it."""

import numpy as np
import pytest

from avheadd.messages.attention import Gaze
from avheadd.messages.naming import Scores
from avheadd.messages.requests import Look
from tests.fusion.rig import Actor, Rig


def trained(config="", pairs=(("bark", "red"), ("bell", "blue"))):
    """A head that has met each pair until it trusts it."""
    rig = Rig(config)
    for visit in range(8):
        for index, (sound, look) in enumerate(pairs):
            rig.visit(Actor((-60, 60)[(visit * len(pairs) + index) % 2] + visit, sound=sound, look=look))
    rig.log[Gaze] = rig.log[Gaze][-1:]
    return rig


def out_of_view(rig):
    return rig.pan - 80 if rig.pan > 0 else rig.pan + 80


def first_turn_s(rig, actor):
    began, pan = rig.now, rig.pan
    rig.visit(actor, seconds=1, then=0)
    return next(((gaze.t - began) / 1e9 for gaze in rig.log[Gaze] if abs(gaze.pan_deg - pan) > 5), None)


def test_a_well_known_sound_is_named_by_ear_without_a_turn():
    rig = trained()
    assert rig.pairs == {("bark", "red"), ("bell", "blue")}

    assert first_turn_s(rig, Actor(out_of_view(rig), sound="bell", look="blue")) is None
    (heard,) = (found for found in rig.objects if found.sounding)
    assert (heard.audio, heard.visual, heard.inferred, heard.turn) == ("bell", "blue", "visual", False)
    assert heard.confidence > 0.7 and heard.reason


def test_a_head_that_loses_its_cameras_turns_to_every_sound_again():
    rig = trained()
    rig.cameras = False

    assert first_turn_s(rig.run(2), Actor(out_of_view(rig), sound="bell")) <= 0.01
    assert rig.objects[0].visual == "blue"


def test_speech_that_follows_a_known_sound_from_the_same_direction_still_gets_a_look():
    rig = trained()
    azimuth = out_of_view(rig)
    rig.visit(Actor(azimuth, sound="bell"), then=1)

    assert first_turn_s(rig, Actor(azimuth, sound="speech")) < 0.3


def test_a_silent_light_gets_its_likely_sound():
    rig = trained()
    rig.actors.append(Actor(0.7 * rig.pan, look="red"))

    (seen,) = (found for found in rig.run(1).objects if found.visible)
    assert (seen.audio, seen.visual, seen.inferred) == ("bark", "red", "audio")


@pytest.mark.parametrize("sound", ["", "speech", "drill"], ids=["never named", "always looked at", "new"])
def test_a_turn_that_waits_for_the_classifier_comes_within_300_ms(sound):
    rig = trained()

    assert first_turn_s(rig, Actor(out_of_view(rig), sound=sound)) < 0.3


@pytest.mark.parametrize(
    ("config", "turns"),
    [("", True), ("always_look = []", False), ("always_look = []\npolicy = 'always'", True)],
)
def test_speech_gets_a_look_however_well_it_is_known_unless_the_list_is_emptied(config, turns):
    rig = trained(f"[attention]\n{config}", pairs=[("speech", "face"), ("bell", "blue")])

    assert (first_turn_s(rig, Actor(out_of_view(rig), sound="speech", look="face")) is not None) == turns


def test_two_talkers_share_the_head_without_dithering():
    rig = Rig()
    rig.actors += [Actor(50, sound="speech", look="red"), Actor(-40, sound="speech", look="green")]
    pans = np.array(rig.run(20).pans)

    assert 5 <= len(rig.looks) <= 8
    assert set(rig.looks) == {found.id for found in rig.objects} and len(rig.objects) == 2
    assert np.mean(np.abs(pans - 50) < 1) > 0.35 and np.mean(np.abs(pans + 40) < 1) > 0.35


def test_with_no_classifier_the_head_follows_a_conversation():
    rig = Rig()
    rig.actors += [Actor(50, look="red"), Actor(-40, look="green")]

    faced = [rig.visit(Actor(azimuth, sound=""), seconds=1.6, then=0.1).pan for azimuth in (50, -40) * 4]
    assert faced == pytest.approx((50, -40) * 4, abs=1)


def test_an_echo_does_not_take_the_head_from_a_talker_but_a_new_sound_does():
    rig = Rig()
    rig.actors.append(Actor(40, sound="speech", look="red"))
    rig.run(3).visit(Actor(-20, sound=""), seconds=0.08, then=2)
    assert len(rig.looks) == 1

    assert rig.visit(Actor(-20, sound=""), seconds=0.8, then=0).pan == pytest.approx(-20, abs=2)


def test_a_look_that_finds_nothing_searches_up_and_down_once_and_teaches_nothing():
    rig = Rig()
    rig.visit(Actor(50, sound="bark"), seconds=8)

    tilts = [round(gaze.tilt_deg) for gaze in rig.log[Gaze]]
    assert [tilt for tilt, before in zip(tilts[1:], tilts, strict=False) if tilt != before] == [39, -39, 0]
    assert rig.pairs == set()


def test_the_search_can_be_switched_off():
    rig = Rig("[attention]\nsearch = false").visit(Actor(50, sound="bark"), seconds=4)

    assert {gaze.tilt_deg for gaze in rig.log[Gaze]} == {0}


def test_someone_met_before_is_looked_for_at_their_height_and_keeps_their_id():
    rig = Rig()
    tall = Actor(60, elevation=40, sound="speech", look="face")
    rig.visit(tall, seconds=3).visit(Actor(-40, sound="speech", look="face"))
    rig.visit(Actor(60, elevation=40, sound="speech", look="face"), seconds=0.9, then=0)

    assert (rig.pan, rig.tilt) == pytest.approx((60, 40), abs=1)
    assert rig.objects[0].id == rig.looks[0] and len(rig.objects) == 2


def test_objects_that_have_gone_stay_on_the_map_until_they_are_forgotten():
    rig = Rig("[attention]\nforget_after = '20s'")
    rig.visit(Actor(60, elevation=10, sound="bark", look="red")).visit(Actor(-30, sound="bell"))

    assert [
        (round(found.azimuth_deg), found.elevation_deg and round(found.elevation_deg), found.audio, found.reason)
        for found in rig.objects
    ] == [(60, 10, "bark", "remembered"), (-30, None, "bell", "remembered")]
    assert len(rig.run(14).objects) == 1
    assert rig.run(6).objects == []


def test_a_face_is_followed_like_a_light_and_preferred_for_speech():
    rig = Rig()
    talker = Actor(53, elevation=15, look="face")
    rig.actors += [talker, Actor(50, elevation=-10, look="red"), Actor(50, sound="speech")]
    assert (rig.run(2).pan, rig.tilt) == pytest.approx((53, 15), abs=1)

    del rig.actors[1:]
    for _ in range(60):
        talker.azimuth -= 1
        rig.run(0.1)
    assert rig.pan == pytest.approx(-7, abs=1)
    assert rig.pairs == {("speech", "face")}


def test_a_waved_light_is_followed_even_when_it_is_well_known():
    rig = trained()
    light, inward = Actor(rig.pan, look="red"), -np.sign(rig.pan)
    rig.actors.append(light)
    for _ in range(40):
        light.azimuth += inward
        rig.run(0.05)

    assert rig.run(0.3).pan == pytest.approx(light.azimuth, abs=1)


def test_a_lamp_that_was_silent_before_a_sound_is_not_paired_with_it():
    rig = Rig()
    rig.actors.append(Actor(20, look="yellow"))
    for _ in range(5):
        rig.run(2).visit(Actor(20, sound="speech"))

    assert rig.pairs == set()


@pytest.mark.parametrize(("sound", "times"), [("speech", 4), ("bark", 2)])
def test_a_lamp_that_a_turn_finds_behind_an_unseen_source_is_not_paired_with_it(sound, times):
    rig = Rig()
    rig.actors.append(Actor(65, look="yellow"))
    for _ in range(times):
        rig.ask(Look(pan_deg=0, tilt_deg=0, hold_s=1))
        assert rig.run(2).visit(Actor(65, sound=sound)).pan == pytest.approx(65, abs=1)

    assert rig.pairs == set()


def test_lights_that_stay_are_paired_once_the_same_sound_has_come_from_two_of_them():
    rig = Rig()
    rig.actors += [Actor(65, look="green"), Actor(-50, look="green")]

    assert [rig.visit(Actor(azimuth, sound="speech")).pairs for azimuth in (65, -50)] == [set(), {("speech", "green")}]


def test_a_lamp_behind_a_glowing_talker_is_not_paired_with_them():
    rig = Rig()
    rig.actors.append(Actor(61, elevation=8, look="yellow"))
    rig.visit(Actor(60, sound="bark", look="red"))

    assert ("bark", "yellow") not in rig.pairs


def test_a_lamp_beside_an_unseen_talker_is_not_paired_with_them():
    rig = Rig()
    rig.actors.append(Actor(66, look="yellow"))

    assert rig.visit(Actor(60, sound="bark")).pairs == set()


def test_a_fixed_device_is_learnt_once_it_has_sounded_time_and_again():
    rig = Rig()
    rig.actors.append(Actor(20, look="blue"))

    learnt = [rig.run(2).visit(Actor(20, sound="bell")).pairs for _ in range(3)]
    assert learnt == [set(), set(), {("bell", "blue")}]


def outside(rig, modality, label, **where):
    rig.send(Scores(t=rig.now, t_start=rig.now - 10**8, modality=modality, scores={label: 0.9}, **where))


def test_scores_that_mostly_cover_a_later_sound_do_not_rename_an_earlier_one():
    rig = Rig()
    first = Actor(20, sound="bark")
    rig.visit(first, seconds=0.3, then=0.5).actors.append(Actor(-30, sound="bell"))
    for _ in range(10):
        outside(rig.run(0.1), "audio", "bell", source=rig.id_of(first))

    assert {round(found.azimuth_deg): found.audio for found in rig.objects} == {20: "bark", -30: "bell"}


@pytest.mark.parametrize("look", ["red", None], ids=["instead of a colour", "with no light at all"])
def test_another_program_can_name_what_is_heard_and_seen(look):
    rig = Rig()
    dog = Actor(60, sound="", look=look)
    rig.actors.append(dog)
    for step in range(20):
        outside(rig.run(0.1), "audio", "woof")
        if step > 5:
            outside(rig, "visual", "dog", source=rig.id_of(dog) if look else None)
    assert (rig.objects[0].audio, rig.objects[0].visual) == ("woof", "dog")

    rig.actors.clear()
    assert rig.run(4).pairs == {("woof", "dog")}
