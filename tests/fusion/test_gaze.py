"""Limits, requests, modes and restarts."""

import math
import random

import numpy as np
import pytest

from avheadd.config import Config
from avheadd.config.reading import parse
from avheadd.fusion.stage import FusionStage
from avheadd.geometry.axes import clamp, wrap_deg
from avheadd.messages.attention import Belief, Gaze, Objects
from avheadd.messages.health import Mode
from avheadd.messages.hearing import Sound, Source
from avheadd.messages.motion import Pose
from avheadd.messages.requests import Heading, Look
from avheadd.messages.seeing import Blob, Blobs
from tests.fusion.rig import HEAD, Actor, Rig

EARS_ONLY = {key: HEAD[key] for key in ("audio", "servo")}


@pytest.mark.parametrize("limit", [20, 90, 150])
@pytest.mark.parametrize("bearing", [-80, -45, -10, 6, 30, 60])
def test_a_bearing_that_ignores_the_turn_takes_the_head_to_its_limit_and_no_further(bearing, limit):
    """As when a recording is played into the microphones: it plays in bursts, each under a new id."""
    rig = Rig(f"[servo.pan]\ntravel_deg = [-{limit}, {limit}]\nscale = 0.5", head=EARS_ONLY)
    for _ in range(4):
        rig.visit(Actor(bearing, sound="", on_the_head=True), seconds=1.5, then=0.5)

    toward = np.sign(bearing) * np.array(rig.pans)
    assert toward[-1] == pytest.approx(limit, abs=1)
    assert np.diff(toward).min() >= 0


def test_look_points_the_head_within_its_limits_and_holds_it_there():
    rig = Rig()
    assert rig.ask(Look(pan_deg=-200, tilt_deg=10, hold_s=2)).result == {"pan_deg": -90, "tilt_deg": 10}
    rig.actors.append(Actor(-40, sound=""))

    assert (rig.run(1.9).pan, rig.tilt) == (-90, 10)
    assert rig.objects[0].reason == "told to look elsewhere" and not rig.objects[0].turn
    assert rig.run(0.6).pan == pytest.approx(-40, abs=1)


@pytest.mark.parametrize("lease", ["controlled", "paused", "calibrating"])
def test_a_lease_holds_the_head_still_but_look_still_works(lease):
    rig = Rig()
    rig.send(Mode(t=rig.now, **{lease: True}))
    rig.actors.append(Actor(50, sound="", look="red"))
    assert rig.run(1).pan == 0

    rig.ask(Look(pan_deg=-15, tilt_deg=0, hold_s=0))
    assert rig.run(1).pan == -15

    rig.send(Mode(t=rig.now))
    assert rig.run(1.5).pan == pytest.approx(50, abs=1)


def test_what_was_heard_only_during_a_pause_gets_no_turn_afterwards():
    rig = Rig()
    rig.send(Mode(t=rig.now, paused=True))
    rig.visit(Actor(50, sound=""), then=0)
    rig.send(Mode(t=rig.now))

    assert rig.run(4).pan == 0
    assert rig.objects == []


def test_a_restarted_stage_leaves_the_head_where_it_stands():
    rig = Rig(pan=55).run(1)

    assert {(gaze.pan_deg, gaze.tilt_deg) for gaze in rig.log[Gaze]} == {(55, 0)}


def test_nothing_is_commanded_before_the_pose_is_known():
    stage = FusionStage(parse("", Config, "a config", HEAD))
    heard = Sound(t=1, sources=[Source(1, 0.0, 30.0, 1.0)])
    assert not any(isinstance(message, Gaze) for message in [*stage.handle(heard, 1), *stage.tick(2)])

    stage.handle(Pose(t=3, pan_deg=40, tilt_deg=0), 3)
    (gaze,) = stage.handle(Sound(t=4, sources=heard.sources), 4)
    assert gaze.pan_deg == pytest.approx(70)


def test_a_restarted_worker_waits_to_hear_whether_a_client_has_control():
    rig = Rig()
    rig.stage = FusionStage(parse("", Config, "a config", HEAD), mode_due=rig.now + 10**9)
    rig.actors.append(Actor(50, sound=""))
    assert rig.run(0.5).pan == 0

    rig.send(Mode(t=rig.now))
    assert rig.run(0.4).pan == pytest.approx(50, abs=2)


def test_a_head_without_servos_still_says_where_it_would_look():
    stage = FusionStage(parse("", Config, "a config", {"audio": HEAD["audio"]}))

    (gaze,) = stage.handle(Sound(t=1, arrived=7, sources=[Source(1, 0.0, -30.0, 1.0)]), 1)
    assert (gaze.pan_deg, gaze.arrived) == (pytest.approx(-30), 7)


def test_gaze_objects_and_belief_repeat_in_silence():
    rig = Rig().run(3)

    assert np.diff([gaze.t for gaze in rig.log[Gaze]]).max() <= 0.25e9
    assert np.diff([message.t for message in rig.log[Objects]]).max() <= 0.1e9
    assert not any(gaze.arrived for gaze in rig.log[Gaze])
    assert sum(rig.log[Belief][-1].probability) == pytest.approx(1)


@pytest.mark.parametrize("bad", [math.nan, math.inf])
def test_numbers_that_are_not_finite_are_ignored(bad):
    rig = Rig()
    rig.send(Pose(t=rig.now + 1, pan_deg=bad, tilt_deg=0))
    rig.send(Sound(t=rig.now, sources=[Source(9, 0.0, bad, 1.0)]))
    rig.send(Blobs(t=rig.now, blobs=[Blob(9, (bad, 0, 1), (1, 0, 0), "red", (0, 0), (0, 0))]))

    assert rig.run(0.2).objects == []
    assert rig.visit(Actor(20, sound="", look="red")).pan == pytest.approx(20, abs=1)


def test_the_map_and_the_gaze_stay_with_the_room_when_the_base_turns():
    rig = Rig()
    rig.visit(Actor(-50, sound="", look="blue"))
    rig.actors.append(Actor(40, sound="", look="red"))
    rig.run(2)

    compass = 170
    rig.ask(Heading(heading_deg=compass))
    assert rig.run(0.5).pan == pytest.approx(40, abs=1)

    for _ in range(20):
        rig.heading += 1.5
        rig.ask(Heading(heading_deg=wrap_deg(compass + rig.heading)))
        rig.run(0.05)

    assert rig.run(0.5).pan == pytest.approx(10, abs=1)
    assert {found.visual: round(found.azimuth_deg) for found in rig.objects} == {"red": 10, "blue": -80}


def test_the_calibrated_clock_offset_and_microphones_place_a_sound():
    """The microphones are turned 10 degrees, and the audio's stamps are 100 ms late."""
    calibration = "[calibration.microphones]\nleft = [-0.0139, 0.0788, 0]\nright = [0.0139, -0.0788, 0]\n"
    stage = FusionStage(parse(calibration + "clock_offset_s = 0.1", Config, "a config", HEAD))
    for tenths, pan in enumerate([0, 0, 0, 0, 0, 30, 30]):
        stage.handle(Pose(t=tenths * 10**8, pan_deg=pan, tilt_deg=0), 0)

    (gaze,) = stage.handle(Sound(t=45 * 10**7 - 1, sources=[Source(1, 0.0, 25.0, 1.0)]), 6 * 10**8)
    assert gaze.pan_deg == pytest.approx(25, abs=0.1)


def test_with_nothing_to_look_at_the_head_returns_to_rest():
    rig = Rig("[attention]\nrest_after = 5\n[servo.pan]\nrest_deg = 10").visit(Actor(70, sound="", look="red"))

    assert rig.run(4).pan == pytest.approx(70, abs=1)
    assert rig.run(2).pan == 10


@pytest.mark.parametrize("seed", range(12))
def test_from_any_pose_noisy_bearings_bring_the_head_to_rest_as_near_to_the_source_as_it_can_get(seed):
    rng = random.Random(seed)
    start, azimuth = rng.choice([-1, 1]) * rng.uniform(20, 80), rng.uniform(-180, 180)
    rig = Rig(head=EARS_ONLY, pan=start, ears=lambda bearing: clamp(bearing + rng.gauss(0, 1), -90, 90))
    pans = np.array(rig.visit(Actor(azimuth, rng.uniform(0, 35), sound=""), seconds=4, then=0).pans)

    assert np.ptp(pans[-100:]) < 3
    assert abs(pans[-1]) > 89 if abs(azimuth) > 110 else pans[-1] == pytest.approx(clamp(azimuth, -90, 90), abs=3)
