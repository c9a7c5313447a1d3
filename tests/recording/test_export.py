import base64
import csv
import io
import json

import cv2
import mcap.reader
import numpy as np
import pytest
import soundfile
from msgspec import inspect, to_builtins

from avheadd.config import Config
from avheadd.messages.hearing import Pcm, Sound
from avheadd.messages.naming import Scores
from avheadd.messages.seeing import Blobs, Frames
from avheadd.messages.topics import BY_NAME, PUBLIC_NAMES
from avheadd.recording.foxglove import schema_of
from avheadd.recording.tables import Table
from avheadd.recording.writer import RecordingWriter
from avheadd.units import SECOND
from tests.support import avheadd

SCALARS = {"boolean", "string", "number", "integer"}


def check_viewable(schema):
    """Lichtblick's parser takes one plain type for a field, `properties` in each object, and no list of lists."""
    assert schema["type"] == "object"
    for field in schema["properties"].values():
        item = field["items"] if field["type"] == "array" else field
        if item["type"] not in SCALARS:
            check_viewable(item)


def rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def write(path, messages):
    with RecordingWriter(path, Config()) as writer:
        for message in messages:
            writer.write(message)
    return path


@pytest.mark.parametrize("topic", PUBLIC_NAMES)
def test_every_topic_has_a_whole_schema_and_distinct_columns(topic):
    kind, file = BY_NAME[topic].kind, io.BytesIO()
    schema = schema_of(inspect.type_info(kind))
    check_viewable(schema)
    assert set(schema["properties"]) == set(kind.__struct_fields__)
    Table(file, kind, 0).close()
    columns = file.getvalue().split()[0].split(b",")
    assert len(set(columns)) == len(columns)


def test_the_json_mcap_holds_the_messages_pictures_and_sound(filmed, tmp_path):
    path, live = filmed
    assert avheadd("export", path, "--mcap", tmp_path / "out.mcap").returncode == 0
    found = {}
    with (tmp_path / "out.mcap").open("rb") as file:
        for schema, channel, message in mcap.reader.make_reader(file, validate_crcs=True).iter_messages():
            assert (channel.message_encoding, schema.encoding) == ("json", "jsonschema")
            check_viewable(json.loads(schema.data))
            found.setdefault(channel.topic, []).append(json.loads(message.data))
    assert found["/sound"] == [to_builtins(m) for m in live if isinstance(m, Sound)]
    assert len(found["/frames/left"]) == len(found["/frames/right"]) == sum(isinstance(m, Frames) for m in live)
    picture = cv2.imdecode(np.frombuffer(base64.b64decode(found["/frames/left"][-1]["data"]), np.uint8), 1)
    x, y = np.round([m for m in live if isinstance(m, Blobs)][-1].blobs[0].left_px).astype(int)
    assert picture.shape == (240, 320, 3) and picture[y, x, 2] > 200
    first = np.frombuffer(next(m for m in live if isinstance(m, Pcm)).samples, np.float32)
    assert np.frombuffer(base64.b64decode(found["/pcm"][0]["data"]), "<i2") == pytest.approx(first * 32767, abs=0.51)


def test_tables_have_a_row_for_each_source_and_the_sound_is_exact(recorded, tmp_path):
    path, live = recorded
    result = avheadd("export", path, "--csv", tmp_path / "t", "--audio", tmp_path / "a.wav", "--json")
    assert str(tmp_path / "t" / "gaze.csv") in json.loads(result.stdout)["files"]
    expected = [(m.t, s and s.azimuth_deg) for m in live if isinstance(m, Sound) for s in m.sources or [None]]
    table = rows(tmp_path / "t" / "sound.csv")
    assert [(int(r["t"]), float(r["azimuth_deg"]) if r["id"] else None) for r in table] == expected
    assert float(table[-1]["time_s"]) == pytest.approx(3, abs=0.1)
    assert float(rows(tmp_path / "t" / "blobs.csv")[-1]["position_0"]) == pytest.approx(1.5, abs=0.1)
    samples, rate = soundfile.read(tmp_path / "a.wav", dtype="float32")
    assert (rate, samples.tobytes()) == (48000, b"".join(m.samples for m in live if isinstance(m, Pcm)))


def test_labels_stay_text_in_a_spreadsheet(tmp_path):
    labels = ["=1+1", '@x,"y"\nz', "chat ü"]
    scores = Scores(t=1, t_start=0, modality="audio", scores=dict.fromkeys(labels, 0.5), classifier="-cmd")
    avheadd("export", write(tmp_path / "a", [Sound(t=1, sources=[]), scores]), "--csv", tmp_path)
    table = rows(tmp_path / "scores.csv")
    assert [row["name"] for row in table] == ["'=1+1", "'" + labels[1], "chat ü"]
    assert table[0]["classifier"] == "'-cmd"


def test_lost_samples_become_silence(tmp_path):
    tenth = np.full(1600, 0.5, np.float32).tobytes()
    blocks = [Pcm(t=(n + 1) * SECOND // 10, rate=8000, first=800 * n, samples=tenth) for n in (0, 1, 25)]
    avheadd("export", write(tmp_path / "a", blocks), "--audio", tmp_path / "a.flac")
    assert soundfile.read(tmp_path / "a.flac")[0][::800, 0].tolist() == [0.5] * 2 + [0] * 23 + [0.5]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "Say what to write"),
        (["--mcap", "old"], "--force"),
        (["--csv", "."], "sound.csv already exists"),
        (["--csv", "old"], "takes a folder"),
        (["--mcap", "a", "--force"], "the recording itself"),
        (["--mcap", "absent/new"], "absent: No such file"),
        (["--force", "--mcap", "old", "--audio", "new.wav"], "no raw sound"),
        (["--force", "--mcap", "."], "is a folder"),
        (["--audio", "new.mp3"], ".wav or .flac"),
        (["--audio", "new.wav", "--mcap", "new"], "no raw sound"),
        (["--mcap", "new", "--topics", "gaze"], "no messages of those topics"),
    ],
)
def test_a_refusal_changes_nothing(tmp_path, arguments, words):
    write(tmp_path / "a", [Sound(t=1, sources=[])])
    for name in ("old", "sound.csv"):
        (tmp_path / name).write_text("precious")
    before = {path: path.read_bytes() for path in tmp_path.iterdir() if path.is_file()}
    result = avheadd("export", "a", *arguments, cwd=tmp_path)
    assert result.returncode == 1 and words in result.stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir() if path.is_file()} == before
