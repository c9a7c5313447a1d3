"""The closed loop, on rendered samples and pixels."""

import numpy as np
import pytest

from avheadd.messages.attention import Belief, Gaze, Objects
from avheadd.messages.hearing import Sound
from tests.fusion.rig import Actor, Rig
from tests.fusion.stories import Story, source

STANDING_DEG = 36  # a face 1.1 m above the head and 1.5 m away: above the cameras' view


@pytest.mark.parametrize(
    ("azimuth", "elevation", "delay"),
    [(70, 0, 0), (-70, 0, 0.1), (70, STANDING_DEG, 0.1), (-70, STANDING_DEG, 0), (70, 20, 0.1), (-70, -32, 0.1)],
)
def test_a_source_out_of_view_is_heard_turned_to_seen_and_held(azimuth, elevation, delay):
    talker = source(azimuth_deg=azimuth, elevation_deg=elevation, start=0.5, sound="speech", colour="red")
    story = Story(talker, head=f"sensor_delay = {delay}").run(4.5)

    assert (np.sign(azimuth) * story.pans()).max() < abs(azimuth) + 3
    assert np.abs(story.pans(since=3.5) - azimuth).max() < 2
    assert np.abs(story.tilts(since=3.5) - elevation).max() < 2
    (found,) = story.objects
    assert found.visible and found.turn and found.visual == "red"
    assert found.azimuth_deg == pytest.approx(azimuth, abs=1)


@pytest.mark.parametrize("cameras", [False, True], ids=["heard", "seen"])
def test_a_fixed_source_keeps_its_bearing_while_the_head_turns_with_late_sensors(cameras):
    """Joining a late detection to the pose of the moment, and not of its capture, makes a head overshoot."""
    thing = source(azimuth_deg=30, start=0.5, **({"colour": "red"} if cameras else {"sound": "speech"}))
    story = Story(thing, head="sensor_delay = 0.1", cameras=cameras).run(2)

    bearings = np.array([message.objects[0].azimuth_deg for message in story.log[Objects] if message.objects])
    assert len(bearings) > 20
    assert np.ptp(bearings) < 3
    assert story.pans().max() - story.pans()[-1] < 3
    assert story.pans()[-1] == pytest.approx(30, abs=4)


def test_an_echo_heard_in_mid_turn_does_not_lengthen_the_turn():
    rig = Rig(ears=lambda azimuth: azimuth + 12 * (20 < azimuth < 35))
    rig.visit(Actor(azimuth=60, sound=""), then=0)
    assert max(rig.pans) == pytest.approx(60, abs=2)


def test_the_first_bearing_of_a_sound_moves_the_gaze_at_once():
    story = Story(source(azimuth_deg=-50, start=0.5, sound="knock"), cameras=False).run(1)

    first_heard = next(sound for sound in story.log[Sound] if sound.sources)
    first_turn = next(gaze for gaze in story.log[Gaze] if gaze.object)
    assert first_turn.arrived == first_heard.arrived
    assert first_turn.pan_deg == pytest.approx(-50, abs=8)


def test_without_cameras_the_head_turns_to_every_sound():
    azimuths = [40, -30, 10, -60]
    barks = [source(azimuth_deg=at, start=0.5 + 2 * n, end=1.7 + 2 * n, sound="bark") for n, at in enumerate(azimuths)]
    story = Story(*barks, cameras=False)

    assert [story.run(2).pans()[-1] for _ in azimuths] == pytest.approx(azimuths, abs=5)


def test_a_walking_talker_is_followed():
    story = Story(source(path=[[1, 50, 10, 1.5], [5, -40, 10, 1.5]], start=0.5, sound="speech", colour="green")).run(6)

    assert story.pans(since=3)[0] == pytest.approx(5, abs=5)
    assert story.pans()[-1] == pytest.approx(-40, abs=2)


def test_in_a_quiet_room_the_head_comes_to_rest_despite_its_own_motors():
    clap = source(azimuth_deg=60, start=0.5, end=0.9, sound="clap", level_db=75)
    story = Story(clap, head="motor_db = 62\nfan_db = 42").run(7)

    assert np.ptp(story.pans(since=5)) < 0.1 and np.ptp(story.tilts(since=5)) < 0.1
    assert story.pans()[-1] == pytest.approx(60, abs=15)
    assert story.tilts()[-1] == pytest.approx(0, abs=1)


@pytest.mark.parametrize("azimuth", [125, -150, 178, 3])
def test_one_turn_tells_front_from_back(azimuth):
    story = Story(source(azimuth_deg=azimuth, start=0.5, sound="speech"), cameras=False).run(4)

    probability = np.array(story.log[Belief][-1].probability)
    off = (np.linspace(-180, 180, len(probability), endpoint=False) - azimuth + 180) % 360 - 180
    assert probability.sum() == pytest.approx(1, abs=1e-3)
    assert probability[np.abs(off) < 40].sum() > 0.8


def test_a_source_beyond_the_pan_limit_is_reported_and_followed_again_when_it_returns():
    path = [[0, 130, 0, 1.5], [4, 130, 0, 1.5], [6, 60, 0, 1.5]]
    story = Story(source(path=path, start=0.5, sound="speech"), cameras=False).run(4)

    assert np.abs(story.pans(since=2) - 90).max() < 0.5
    assert not story.objects[0].reachable
    assert "beyond the pan limit" in story.objects[0].reason
    assert "beyond the pan limit, to the left" in story.fusion.faults()[0]

    assert story.run(4).pans()[-1] == pytest.approx(60, abs=5)
    assert story.fusion.faults() == []


def test_two_talkers_at_once_share_the_head():
    talkers = [
        source(azimuth_deg=at, start=0.5, sound="speech", colour=colour) for at, colour in [(35, "red"), (-30, "green")]
    ]
    story = Story(*talkers).run(14)

    pans = story.pans()
    assert min(np.mean(np.abs(pans - 35) < 2), np.mean(np.abs(pans + 30) < 2)) > 0.2
    assert np.count_nonzero(np.diff(pans[np.abs(pans) > 20] > 0)) <= 8
