import json

import numpy as np
import pytest
from msgspec.structs import replace

from avheadd.fusion.tracing import START
from avheadd.messages.attention import Gaze, Objects, Trace
from avheadd.messages.hearing import Pcm, Sound
from avheadd.messages.naming import Scores
from avheadd.messages.seeing import Blobs
from avheadd.recording.reader import Recording
from avheadd.recording.replay import Replay
from avheadd.recording.writer import RecordingWriter
from avheadd.units import SECOND
from tests.support import avheadd


def replayed(path, *arguments, **options):
    return [message for _, message in Replay(Recording(path), *arguments, **options)]


def only(kind, messages):
    return [replace(m, seq=0, run=0) for m in messages if isinstance(m, kind)]


def rewritten(recorded, path, keep):
    with RecordingWriter(path, Recording(recorded[0]).config) as writer:
        for message in filter(keep, recorded[1]):
            writer.write(message)
    return path


def bearings(messages):
    return {round(m.t / 1e6): m.sources[0].azimuth_deg for m in only(Sound, messages) if m.sources}


def test_fusion_alone_decides_exactly_as_it_did(recorded):
    path, live = recorded
    start = next(m.t for m in live if isinstance(m, Trace) and m.topic == START)
    again = replayed(path, fusion_only=True)
    for kind in (Gaze, Objects):
        assert only(kind, again) == [m for m in only(kind, live) if m.t > start]
    assert only(Gaze, again)[-1].pan_deg == pytest.approx(50, abs=1)


def test_the_raw_sound_gives_the_same_bearings_and_the_same_turn(recorded):
    path, live = recorded
    again = replayed(path)
    was, now = bearings(live), bearings(again)
    assert len(now) == pytest.approx(len(was), rel=0.2)
    assert len(was) > 50
    assert np.median(abs(np.interp(list(was), list(now), list(now.values())) - list(was.values()))) < 0.5
    turns = [
        next(m.t for m in only(Gaze, messages) if m.t > 6 * SECOND and m.object is not None)
        for messages in (live, again)
    ]
    assert turns[1] == pytest.approx(turns[0], abs=0.02 * SECOND)
    assert only(Gaze, again)[-1].pan_deg == pytest.approx(50, abs=1)


def test_recorded_scores_name_the_replayed_source(recorded, tmp_path):
    def renumbered(message):
        if isinstance(message, Sound):
            return replace(message, sources=[replace(source, id=source.id + 100) for source in message.sources])
        return replace(message, source=message.source + 100) if isinstance(message, Scores) else message

    path = rewritten((recorded[0], map(renumbered, recorded[1])), tmp_path / "a", lambda m: not isinstance(m, Trace))
    again = replayed(path)
    assert only(Scores, again)[0].source == next(m.sources[0].id for m in only(Sound, again) if m.sources) < 100


def test_recorded_frames_are_looked_at_again(filmed, tmp_path):
    path, live = filmed
    (tmp_path / "c.toml").write_text("[calibration.stereo]\ntranslation = [-0.12, 0, 0]")
    distance = only(Blobs, live)[-1].blobs[0].position[0]
    assert only(Blobs, replayed(path))[-1].blobs[0].position[0] == pytest.approx(distance, rel=0.001)
    wider = only(Blobs, replayed(path, tmp_path / "c.toml"))
    assert wider[-1].blobs[0].position[0] == pytest.approx(2 * distance, rel=0.1)


def test_a_recording_of_the_public_topics_alone_is_replayed(recorded, tmp_path):
    path = rewritten(recorded, tmp_path / "a", lambda message: not isinstance(message, Trace | Pcm))
    again = replayed(path)
    assert only(Sound, again) == only(Sound, recorded[1])
    assert only(Gaze, again)[-1].pan_deg == pytest.approx(50, abs=1)


def test_a_break_in_the_trace_is_reported(recorded, tmp_path):
    path = rewritten(recorded, tmp_path / "a", lambda m: not (isinstance(m, Trace) and 40 < m.seq < 50))
    assert "lost some of fusion's inputs" in avheadd("replay", path, "--fast").stderr


def test_nothing_is_decided_before_the_recorded_state_comes(recorded, tmp_path):
    start = next(m for m in recorded[1] if isinstance(m, Trace))
    early = Trace(t=start.t - 1000, topic="tick", run=start.run, seq=start.seq - 1)
    path = rewritten((recorded[0], [early, *recorded[1]]), tmp_path / "a", bool)
    assert only(Objects, replayed(path))[0] == next(m for m in only(Objects, recorded[1]) if m.t > start.t)


def test_a_reload_takes_effect_when_it_did(recorded, tmp_path):
    config, path = Recording(recorded[0]).config, tmp_path / "a"
    with RecordingWriter(path, config) as writer:
        for index, message in enumerate(recorded[1]):
            writer.write(message)
            if index == len(recorded[1]) // 2:
                writer.write_config(replace(config, audio=replace(config.audio, mic_spacing=0.2)))
                when = message.t
    replay = Replay(Recording(path))
    spacings = {(now > when, replay.config.audio.mic_spacing) for now, _ in replay if abs(now - when) > SECOND / 10}
    assert spacings == {(False, 0.16), (True, 0.2)}


def test_the_command_gives_the_same_lines_each_time_and_saves_them(recorded, tmp_path):
    first = avheadd("replay", recorded[0], "--fast", "--json", "--output", tmp_path / "out.mcap")
    second = avheadd("replay", recorded[0], "--fast", "--json")
    assert (first.returncode, first.stdout, first.stderr) == (0, second.stdout, second.stderr)
    lines = [json.loads(line) for line in first.stdout.splitlines()]
    saved = Recording(tmp_path / "out.mcap")
    assert [(line["topic"], line["t"]) for line in lines] == [(m.topic_name, m.t) for m in saved.messages()]
    assert {"sound", "blobs", "gaze", "objects", "pose", "truth"} <= {line["topic"] for line in lines}


def test_another_config_or_classifier_changes_the_result(recorded, tmp_path):
    (tmp_path / "c.toml").write_text("audio.mic_spacing = 0.32")
    wide = bearings(replayed(recorded[0], tmp_path / "c.toml"))
    assert abs(wide[min(wide)]) < 31 < abs(bearings(recorded[1])[min(wide)])
    silent = rewritten(recorded, tmp_path / "a", lambda m: not isinstance(m, Scores))
    assert " scores" not in avheadd("replay", silent, "--fast").stdout
    assert " scores" in avheadd("replay", silent, "--fast", "--classify", tmp_path).stdout


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--fast", "--drive"], "need real time"),
        (["--drive"], "No daemon"),
        (["--config", "absent.toml"], "no config at absent.toml"),
        (["--classify", "absent"], "no folder"),
        (["--force", "--output"], "the recording itself"),
    ],
)
def test_a_mistaken_command_is_explained(recorded, arguments, words):
    result = avheadd("replay", recorded[0], *arguments, *[recorded[0]] * (arguments[-1] == "--output"))
    assert result.returncode and words in result.stderr
