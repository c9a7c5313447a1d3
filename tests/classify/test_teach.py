import json
import subprocess
import sys

import numpy as np
import pytest
import soundfile
from scipy.signal import resample_poly

from avheadd.classify.examples import from_file, from_head, sound_files
from avheadd.classify.notebook import FILE_NAME, Notebook
from avheadd.classify.taught import TaughtSounds
from avheadd.cli.main import main
from avheadd.errors import AvheaddError
from avheadd.sim.sounds import SYNTHESISERS
from bench.sounds_accuracy import read_clips, trial
from tests.classify.support import one_source, scene_file
from tests.support import DATA, ROOT, avheadd, needs_data

RATE = 48_000


def samples(sound, seed=0, seconds=3):
    bursts, parts = SYNTHESISERS[sound](np.random.default_rng(seed), RATE), []
    while sum(map(len, parts)) < seconds * RATE:
        burst, pause = next(bursts)
        parts += [burst, np.zeros(int(pause * RATE))]
    whole = np.concatenate(parts)[: seconds * RATE]
    return 0.3 * whole / np.abs(whole).max() + np.random.default_rng(seed).normal(0, 1e-3, len(whole))


@pytest.fixture
def wav(tmp_path):
    def write(sound, seed=0):
        soundfile.write(path := tmp_path / f"{sound}{seed}.wav", samples(sound, seed), RATE)
        return path

    return write


@pytest.fixture
def teach(capsys):
    """The command, in this process: its JSON lines, or its error."""

    def run(*arguments):
        code = main(["teach", *map(str, arguments), "--json"])
        out, err = capsys.readouterr()
        return err if code else [json.loads(line) for line in out.splitlines()]

    return run


def test_files_are_taught_listed_tried_and_forgotten_without_a_daemon(teach, wav):
    teach("dog", wav("bark"), wav("bark", 1))
    teach("dog", wav("bark"))
    teach("smoke alarm", wav("alarm"), wav("alarm", 1))
    assert {label: each["clips"] for label, each in teach("--list")[0]["taught"].items()} == {
        "dog": 2,
        "smoke alarm": 2,
    }
    tried = teach("--try", wav("bark", 2), wav("alarm", 2), wav("white"), wav("speech"))
    assert [max(line["names"], key=line["names"].count) for line in tried] == ["dog", "smoke alarm", None, None]
    assert list(teach("--forget", "dog")[0]["taught"]) == ["smoke alarm"]
    assert "The labels are: smoke alarm" in teach("--forget", "dog")


@pytest.mark.parametrize(
    ("name", "subtype", "rate", "gain", "silent_channels"),
    [("a.flac", "PCM_24", 44_100, 1, 0), ("a.wav", "FLOAT", 96_000, 0.01, 0), ("a.WAV", "PCM_16", 16_000, 1, 3),
     ("a.ogg", "VORBIS", 48_000, 1, 1)],
)  # fmt: skip
def test_format_rate_level_and_spare_channels_dont_change_the_name(
    tmp_path, wav, name, subtype, rate, gain, silent_channels
):
    taught = TaughtSounds(
        {sound: [from_file(wav(sound, seed)) for seed in (0, 1)] for sound in ("bark", "clap", "knock")}
    )
    sound = gain * resample_poly(samples("bark"), rate, RATE)
    soundfile.write(tmp_path / name, np.column_stack([0 * sound] * silent_channels + [sound]), rate, subtype)
    assert set(taught.name_each_second(from_file(tmp_path / name))) == {"bark"}


def test_a_single_short_clap_can_be_taught(tmp_path):
    soundfile.write(tmp_path / "clap.wav", samples("clap")[: RATE // 50], RATE)
    clip = from_file(tmp_path / "clap.wav")
    assert set(TaughtSounds({"clap": [clip]}).name_each_second(clip)) == {"clap"}


@pytest.mark.parametrize(
    ("content", "words"),
    [(np.zeros(8000), "silent"), (np.zeros(0), "silent"), (np.full(8000, np.nan), "not sound"),
     (b"RIFF and no more", "not readable"), (None, "Can't read"), (np.zeros(8000 * 601), "over 600 s")],
)  # fmt: skip
def test_one_bad_file_is_named_and_nothing_is_taught(teach, wav, tmp_path, content, words):
    bad = tmp_path / "bad.wav"
    if isinstance(content, bytes):
        bad.write_bytes(content)
    elif content is not None:
        soundfile.write(bad, content, 8000, "FLOAT")
    error = teach("dog", wav("bark"), bad)
    assert words in error and "bad.wav" in error
    assert teach("--list") == [{"taught": {}}]


def test_a_forgotten_label_and_a_missing_daemon_are_explained(teach, wav):
    assert "label comes first" in avheadd("teach", wav("bark")).stderr
    assert "give files" in teach("dog")


def test_a_damaged_file_of_sounds_is_set_aside(tmp_path, wav):
    Notebook(tmp_path).teach("dog", [from_file(wav("bark"))])
    damaged = (tmp_path / FILE_NAME).read_bytes()[:-9]
    (tmp_path / FILE_NAME).write_bytes(damaged)
    notebook = Notebook(tmp_path)
    notebook.teach("alarm", [from_file(wav("alarm"))])
    assert "set aside" in notebook.fault and list(Notebook(tmp_path).lessons) == ["alarm"]
    assert [path.read_bytes() for path in tmp_path.glob("*.damaged-*")] == [damaged]


def test_two_writers_keep_each_others_sounds(tmp_path, wav):
    first, second = Notebook(tmp_path), Notebook(tmp_path)
    first.teach("dog", [from_file(wav("bark"))])
    second.teach("alarm", [from_file(wav("alarm"))])
    assert first.refresh() and list(first.lessons) == ["dog", "alarm"] and not first.refresh()


def test_only_what_the_head_heard_becomes_an_example():
    assert 1 < len(from_head(one_source("speech", start=3, classify=None).run(5))) * 0.016 < 2.3
    with pytest.raises(AvheaddError, match="heard too little"):
        from_head(one_source("speech", start=99, classify=None).run(2))


@needs_data
def test_five_clips_a_class_name_three_quarters_of_the_held_out_windows():
    figures = trial(read_clips(DATA), [from_file(path) for path in sound_files([DATA / "speech"])], classes=10)
    assert figures["right"] >= 75 and figures["speech unknown"] > 70


@pytest.mark.realtime
def test_a_running_head_is_taught_through_its_ears_and_from_a_file_and_remembers(start_daemon, tmp_path, wav):
    arguments = "--sim", scene_file(tmp_path, "speech"), "--state-dir", tmp_path / "state"
    daemon = start_daemon(*arguments)
    assert "talker" in avheadd("teach", "talker", "--for", "4s", "--endpoint", daemon.endpoint).stdout
    daemon.wait("objects", lambda message: any(thing.audio == "talker" for thing in message.objects))
    assert avheadd("teach", "dog", wav("bark"), "--state-dir", tmp_path / "state").returncode == 0
    daemon.wait("status", lambda status: status.workers["classify"].details.get("taught") == ["dog", "talker"])
    daemon.stop()
    start_daemon(*arguments).wait("scores", lambda message: message.scores.get("talker", 0) > 0.5)


@pytest.mark.realtime
def test_the_example_classifier_names_the_heads_objects(start_daemon, tmp_path):
    daemon = start_daemon("--sim", scene_file(tmp_path, "speech"))
    with subprocess.Popen([sys.executable, ROOT / "examples" / "classifier.py", daemon.endpoint]) as example:
        try:
            daemon.wait("objects", lambda message: any(thing.audio in ("low", "high") for thing in message.objects))
        finally:
            example.terminate()
