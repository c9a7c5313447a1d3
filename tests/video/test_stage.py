import math
from typing import get_args

import numpy as np
import pytest
from msgspec.structs import replace

from avheadd.config import Config
from avheadd.config.calibration import Calibration
from avheadd.geometry.axes import angles_deg, to_uvd
from avheadd.geometry.neck import Neck
from avheadd.messages.seeing import Colour, Frames, Image
from avheadd.sim.head import Head, true_stereo
from avheadd.sim.scene import Clutter, Scene, Source, point_at
from avheadd.stage import TICK
from avheadd.units import SECOND
from avheadd.video.stage import VideoStage
from bench.seeing_accuracy import percent, rms, score
from bench.seeing_scenes import CALIBRATED, KINDS, Shot, film, glancing, watch

RED = Source(colour="red", azimuth_deg=12, elevation_deg=-6, distance=1.2)


def shot(*sources, **scene):
    return Shot(Scene(sources=sources, **scene))


def blobs_of(shot, seconds, stage=None):
    return [found.blobs for _, found, _ in watch(shot, seconds, stage)]


def feed(stage, shot, seconds, change=lambda frames: frames):
    return [stage.handle(change(frames), frames.t)[0].blobs for _, frames, _ in film(shot, seconds)]


def swapped(frames):
    return replace(frames, left=frames.right, right=frames.left)


def test_the_first_frame_gives_the_place_and_is_passed_on():
    ((_, frames, _),) = film(shot(RED), 1 / 30)
    frames.arrived = 12345
    found, passed_on = VideoStage(CALIBRATED).handle(frames, frames.t)
    (blob,) = found.blobs
    assert blob.position == pytest.approx(point_at(12, -6, 1.2), abs=0.01)
    assert blob.uvd == pytest.approx(to_uvd(blob.position))
    assert (found.t, found.arrived, passed_on) == (frames.t, 12345, frames)


def test_uncalibrated_cameras_give_a_bearing_and_no_fault():
    stage = VideoStage(Config())
    (blob,) = blobs_of(shot(RED), 1, stage)[-1]
    assert angles_deg(blob.position) == pytest.approx((12, -6), abs=0.5)
    assert stage.faults() == []


def test_each_colour_is_named():
    sources = [Source(colour=colour, azimuth_deg=28 - 8 * number) for number, colour in enumerate(get_args(Colour))]
    blobs = blobs_of(shot(*sources), 0.2)[-1]
    assert tuple(blob.colour for blob in sorted(blobs, key=lambda blob: blob.uvd[0])) == get_args(Colour)


@pytest.mark.parametrize("kind", KINDS)
def test_cluttered_rooms(kind):
    tallies = [score(KINDS[kind](np.random.default_rng(seed)), 2) for seed in (11, 12)]
    tally = tallies[0]
    tally.extend(tallies[1])
    assert len(tally.right) > 40
    assert percent(tally.right) >= (100 if kind.startswith("no LED") else 88)
    assert rms([0, *tally.errors_px]) < 0.2


@pytest.mark.parametrize("skew", [-0.017, 0.017])
def test_a_turning_head_with_unsynchronised_cameras_makes_no_false_depth(skew):
    scene = Scene(sources=(replace(RED, azimuth_deg=0, distance=1.5),), head=Head(camera_skew=skew))
    distances = [math.hypot(*blob.position) for (blob,) in blobs_of(Shot(scene, glancing), 2)]
    # Uncorrected, the fastest frames would be at 0.6 m one way, and behind the head the other.
    assert distances == pytest.approx([1.5] * 60, rel=0.08)


def test_a_waved_light_with_unsynchronised_cameras_makes_no_false_depth():
    passing = replace(RED, path=((0, 25, 0, 1.0), (1, -25, 0, 1.0)))
    distances = [math.hypot(*blob.position) for (blob,) in blobs_of(shot(passing, head=Head(camera_skew=0.016)), 0.9)]
    assert distances[1:] == pytest.approx([1.0] * 26, rel=0.02)


def test_late_frames_are_joined_to_the_pose_at_their_capture():
    stage, waiting, ids, azimuths = VideoStage(CALIBRATED), [], set(), []
    for poses, frames, _ in film(Shot(Scene(sources=(replace(RED, azimuth_deg=0),)), glancing), 2):
        for pose in poses:
            stage.handle(pose, pose.t)
        waiting.append(frames)
        if len(waiting) > 3:  # 100 ms
            found = stage.handle(waiting.pop(0), frames.t)[0]
            (blob,) = found.blobs
            ids.add(blob.id)
            azimuths.append(angles_deg(Neck().to_base(blob.position, *glancing(found.t / SECOND)))[0])
    assert len(ids) == 1
    assert np.abs(azimuths).max() < 0.2


def test_leds_keep_their_ids_when_they_cross_and_blink():
    one = Source(colour="green", path=((0, 15, 0, 1.0), (2, -15, 0, 1.0)), lit=((0, 0.3), (0.7, 2)))
    other = Source(colour="blue", path=((0, -15, 0.3, 1.6), (2, 15, 0.3, 1.6)))
    frames = blobs_of(shot(one, other), 1.9)
    first, last = ({blob.colour: blob.id for blob in blobs} for blobs in (frames[0], frames[-1]))
    assert first == last and len(set(first.values())) == 2
    assert [blob.colour for blob in frames[14]] == ["blue"]


def test_like_leds_on_one_row_are_paired_in_order():
    row = [Source(colour="red", azimuth_deg=azimuth, distance=1.0) for azimuth in (-2.5, 0, 2.5)]
    assert [math.hypot(*blob.position) for blob in blobs_of(shot(*row), 0.2)[-1]] == pytest.approx([1, 1, 1], rel=0.02)


def test_a_reflection_is_dropped_once_it_lights_or_moves_with_its_source_and_is_never_first():
    mirror = (Clutter(kind="mirror", azimuth_deg=5, distance=2.2, size=(1.5, 1.5)),)

    def distances(source):
        return [round(math.hypot(*blob.position)) for blob in blobs_of(shot(source, clutter=mirror), 1)[-1]]

    assert distances(RED) == [1, 3]
    assert distances(replace(RED, start=0.3)) == [1]
    assert distances(replace(RED, wave=(15, 10, 0))) == [1]


def test_a_reflection_of_a_waved_led_is_dropped_from_the_first_frame():
    mirror = (Clutter(kind="mirror", azimuth_deg=5, distance=2.2, size=(1.5, 1.5)),)
    assert {len(blobs) for blobs in blobs_of(shot(replace(RED, wave=(15, 10, 0)), clutter=mirror), 0.3)} == {1}


def test_a_second_led_of_the_same_colour_is_no_reflection():
    near, far = replace(RED, path=((0, 20, 0, 1.0), (1, 0, 0, 1.0))), replace(RED, azimuth_deg=-15, distance=2.5)
    assert {len(blobs) for blobs in blobs_of(shot(near, far), 1)[10:]} == {2}


def test_a_torch_held_high_counts_once_it_moves():
    torch = Source(colour="white", brightness=5, path=((0.5, 0, 24, 3.0), (1, 5, 24, 3.0)))
    frames = blobs_of(shot(torch), 1)
    assert (len(frames[10]), len(frames[-1])) == (0, 1)


@pytest.mark.parametrize("config", [CALIBRATED, Config()])
def test_swapped_cameras_are_named_and_give_no_blobs(config):
    stage = VideoStage(config)
    assert not any(feed(stage, shot(RED), 1, swapped))
    assert ["swapped" in fault for fault in stage.faults()] == [True]
    assert feed(stage, shot(RED), 1)[-1] and not stage.faults()


def test_a_stale_calibration_is_named_and_the_bearing_survives():
    knocked = replace(true_stereo(), rotation=(0.04, -0.005, 0.002))
    stage = VideoStage(Config(calibration=Calibration(stereo=knocked)))
    (blob,) = feed(stage, shot(RED), 1)[-1]
    assert ["calibration is stale" in fault for fault in stage.faults()] == [True]
    assert stage.details()["row_error_px"] == pytest.approx(17, abs=2)
    assert angles_deg(blob.position)[0] == pytest.approx(12, abs=0.5)


def test_a_calibration_of_another_shape_is_named_and_gives_no_blobs():
    stage = VideoStage(Config(calibration=Calibration(stereo=true_stereo((1280, 720)))))
    assert not any(feed(stage, shot(RED), 0.1))
    assert ["calibrated at 1280x720" in fault for fault in stage.faults()] == [True]


def test_a_frozen_camera_is_named_and_its_target_expires():
    stage, first = VideoStage(CALIBRATED), next(film(shot(RED), 1))[1].right
    blobs = feed(stage, shot(RED), 1.3, lambda frames: replace(frames, right=replace(first, t=frames.right.t)))
    assert blobs[0] and not blobs[-1]
    assert ["right camera is frozen" in fault for fault in stage.faults()] == [True]
    assert feed(stage, shot(RED), 0.1)[-1] and not stage.faults()


def test_a_dark_room_is_no_frozen_camera():
    stage, black = VideoStage(Config()), np.tile(np.uint8([16, 128]), (480, 640, 1))
    for t in range(0, 3 * SECOND, SECOND // 10):
        stage.handle(Frames(t=t, left=Image.of(t, black), right=Image.of(t, black)), t)
    assert stage.faults() == []


def test_without_frames_blobs_repeat_and_then_expire():
    stage = VideoStage(CALIBRATED)
    feed(stage, shot(RED), 0.1)
    repeats = [message for now in range(SECOND // 10 + TICK, SECOND + 1, TICK) for message in stage.tick(now)]
    assert [len(message.blobs) for message in repeats] == [1] * 10 + [0] * 8
    assert [message.t for message in repeats] == sorted(message.t for message in repeats)
    assert not any(message.arrived for message in repeats)
