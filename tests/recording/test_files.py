import resource
import tracemalloc
from pathlib import Path

import mcap.reader
import mcap.writer
import msgpack
import numpy as np
import pytest

from avheadd.config import Config
from avheadd.errors import AvheaddError
from avheadd.messages.hearing import Pcm, Sound
from avheadd.messages.motion import Pose
from avheadd.messages.naming import Scores
from avheadd.messages.topics import encode
from avheadd.recording.reader import Recording
from avheadd.recording.replay import Replay
from avheadd.recording.writer import RecordingWriter
from avheadd.units import SECOND
from tests.support import ROOT


def test_what_is_written_is_read_back(recorded):
    path, messages = recorded
    recording = Recording(path)
    assert list(recording.messages()) == messages
    assert list(recording.messages(Sound)) == [m for m in messages if isinstance(m, Sound)]
    assert (recording.config.video.width, recording.source, recording.notes) == (320, "simulator", {"phone": "upright"})
    assert (recording.warning, recording.progress) == (None, pytest.approx(1, abs=0.001))
    assert path.stat().st_mode & 0o007 == 0


def test_plain_mcap_and_msgpack_read_it(recorded):
    path, messages = recorded
    with path.open("rb") as file:
        found = list(mcap.reader.make_reader(file, validate_crcs=True).iter_messages(["pose"]))
    assert [m.data for _, _, m in found] == [encode(m) for m in messages if isinstance(m, Pose)]
    assert all(c.message_encoding == "msgpack" and msgpack.unpackb(m.data)["t"] == m.publish_time for _, c, m in found)


def test_a_file_cut_anywhere_gives_what_came_before(recorded, tmp_path):
    path, messages = recorded
    content, cut = path.read_bytes(), tmp_path / "cut.mcap"
    bytes_a_second = len(content) / 3
    for size in [*np.random.default_rng(0).integers(4000, len(content), 25), len(content) - 1, len(content) - 30]:
        cut.write_bytes(content[:size])
        recording = Recording(cut)
        found = list(recording.messages())
        assert found == messages[: len(found)]
        assert (found[-1].t if found else messages[0].t) - messages[0].t > (size / bytes_a_second - 0.8) * SECOND
        assert "cut off" in recording.warning and "damaged" not in recording.warning


def test_a_flipped_bit_loses_its_chunk_and_never_makes_a_wrong_message(recorded, tmp_path):
    path, messages = recorded
    content, known, rng = path.read_bytes(), set(map(encode, messages)), np.random.default_rng(1)
    losses = 0
    for place in rng.integers(len(content) // 3, len(content) * 3 // 4, 12):
        changed = bytearray(content)
        changed[place] ^= 1 << rng.integers(8)
        (tmp_path / "bad.mcap").write_bytes(changed)
        recording = Recording(tmp_path / "bad.mcap")
        found = list(recording.messages())
        assert known.issuperset(map(encode, found)) and found[-1] == messages[-1]
        assert found == messages or "damaged" in recording.warning
        losses += found != messages
    assert losses > 6


def test_a_full_disk_is_named_and_keeps_all_but_the_last_second(recorded, tmp_path):
    path, written = tmp_path / "full.mcap", []
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (700_000, limits[1]))
    try:
        with pytest.raises(AvheaddError, match="Free some space"), RecordingWriter(path, Config()) as writer:
            for message in recorded[1]:
                writer.write(message)
                written.append(message)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert written[-1].t - list(Recording(path).messages())[-1].t < 0.6 * SECOND


def test_a_disk_that_is_full_from_the_start_is_named():
    with pytest.raises(AvheaddError, match="No space left"):
        RecordingWriter(Path("/dev/full"), Config(), overwrite=True)


def test_an_existing_file_or_a_link_is_overwritten_only_when_asked(tmp_path):
    (tmp_path / "old").write_text("precious")
    (tmp_path / "link").symlink_to("nowhere")
    for name in ("old", "link"):
        with pytest.raises(AvheaddError, match="--force"):
            RecordingWriter(tmp_path / name, Config())
    assert (tmp_path / "old").read_text() == "precious"
    RecordingWriter(tmp_path / "old", Config(), overwrite=True).close()
    assert list(Recording(tmp_path / "old").messages()) == []


def test_an_outside_classifiers_time_doesnt_move_the_log(tmp_path):
    stale = Scores(t=0, t_start=0, modality="audio", scores={})
    with RecordingWriter(tmp_path / "a", Config()) as writer:
        for message in (stale, Sound(t=50 * SECOND, sources=[]), stale, Sound(t=51 * SECOND, sources=[])):
            writer.write(message)
    assert [entry.logged // SECOND for entry in Recording(tmp_path / "a").entries()] == [50, 50, 51]
    assert writer.seconds == 1


def foreign(path, **heading):
    writer = mcap.writer.Writer(str(path))
    writer.start()
    if heading:
        writer.add_metadata("avheadd", heading)
    writer.finish()


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda path: None, "No such file"),
        (Path.mkdir, "Is a directory"),
        (Path.touch, "is empty"),
        (lambda path: path.write_text("t,azimuth\n1,2\n"), "is not MCAP"),
        (foreign, "no avheadd config"),
        (lambda path: foreign(path, version="2"), "newer avheadd"),
        (lambda path: foreign(path, version="1", config='{"colour": 1}'), "config in .* is damaged"),
    ],
)
def test_what_is_no_recording_is_named(tmp_path, make, words):
    make(tmp_path / "file")
    with pytest.raises(AvheaddError, match=words):
        Recording(tmp_path / "file")


def test_replaying_ten_times_as_much_takes_no_more_memory(tmp_path):
    noise = np.random.default_rng(0).normal(0, 1e-3, 2 * 640).astype(np.float32).tobytes()

    def peak(seconds):
        with RecordingWriter(tmp_path / "a", Config(), overwrite=True) as writer:
            for block in range(25 * seconds):
                writer.write(Pcm(t=block * SECOND // 25, rate=16000, first=640 * block, samples=noise))
        tracemalloc.start()
        try:
            assert sum(1 for _ in Replay(Recording(tmp_path / "a"))) > 100 * seconds
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    short = peak(4)
    assert peak(40) < 1.2 * short


def test_the_manuals_example_reads_a_recording(recorded, capsys):
    example = (ROOT / "docs" / "recording.md").read_text().split("```python")[1].split("```")[0]
    exec(example.replace("kitchen.mcap", str(recorded[0])))
    assert len(capsys.readouterr().out.splitlines()) == sum(isinstance(m, Sound) for m in recorded[1])
