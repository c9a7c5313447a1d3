import json
import subprocess
import tracemalloc

import numpy as np
import pytest
import soundfile

from avheadd.audio.sound_file import SoundFile
from avheadd.audio.summary import Summary
from avheadd.cli.main import main
from avheadd.geometry.ears import Ears
from tests.audio.sounds import SPACING, bursts, delayed, recording, with_hiss
from tests.support import BIN, avheadd


@pytest.fixture
def talk(tmp_path):
    soundfile.write(tmp_path / "talk.wav", recording(40), 16_000)
    return tmp_path / "talk.wav"


@pytest.fixture
def locate(capsys):
    def run(*arguments):
        code = main(["locate", *map(str, arguments), "--mic-spacing", "16cm"])
        return code, *capsys.readouterr()

    return run


def median_bearing(output):
    rows = [json.loads(line) for line in output.splitlines()]
    return np.median([row["sources"][0]["azimuth_deg"] for row in rows if row["sources"]])


def test_json_has_a_line_for_each_hop_of_each_file(talk):
    result = avheadd("locate", talk, talk, "--mic-spacing", SPACING, "--json", check=True)
    rows = [json.loads(line) for line in result.stdout.splitlines()]
    assert [row["t"] for row in rows] == pytest.approx(2 * [0.008 * hop for hop in range(1, 251)])
    assert rows[0] == {"file": str(talk), "t": 0.008, "sources": []}
    assert rows[-1]["sources"][0].keys() >= {"id", "itd_s", "azimuth_deg", "confidence"}
    assert result.stderr == ""


def test_a_pipe_can_be_read(talk):
    command = [BIN / "avheadd", "locate", "/dev/stdin", "--mic-spacing", "0.16", "--json"]
    assert median_bearing(subprocess.check_output(command, input=talk.read_bytes())) == pytest.approx(40, abs=1)


@pytest.mark.parametrize(
    ("name", "subtype", "rate"),
    [
        ("a.wav", "PCM_U8", 8000),
        ("a.wav", "PCM_24", 96_000),
        ("a.wav", "PCM_32", 44_100),
        ("a.wav", "DOUBLE", 22_050),
        ("a.wav", "ULAW", 8000),
        ("Ünï côde.WAV", "FLOAT", 48_000),
        ("a.flac", "PCM_16", 32_000),
        ("a.ogg", "VORBIS", 44_100),
        ("a.aiff", "PCM_16", 48_000),
    ],
)
def test_formats_depths_and_rates(locate, tmp_path, name, subtype, rate):
    soundfile.write(tmp_path / name, recording(-25, rate), rate, subtype)
    code, output, _ = locate(tmp_path / name, "--json")
    assert code == 0
    assert median_bearing(output) == pytest.approx(-25, abs=1)


def test_channels_are_chosen_from_a_wide_file(locate, tmp_path):
    soundfile.write(tmp_path / "wide.wav", np.hstack([recording(10), recording(60, seed=1)]), 16_000)
    assert median_bearing(locate(tmp_path / "wide.wav", "--json", "--channels", "3,2")[1]) == pytest.approx(-60, abs=1)
    assert "channels 0 and 1 of 4" in locate(tmp_path / "wide.wav")[2]
    code, _, errors = locate(tmp_path / "wide.wav", "--channels", "1,4")
    assert (code, "numbered 0 to 3" in errors) == (1, True)


def test_a_config_gives_the_microphones(talk, tmp_path):
    (tmp_path / "head.toml").write_text("[audio]\nmic_spacing = 0.16\nchannels = [1, 0]\n")
    result = avheadd("locate", talk, "--config", tmp_path / "head.toml", "--json", check=True)
    assert median_bearing(result.stdout) == pytest.approx(-40, abs=1)


def test_the_summary_lists_each_direction_and_the_plot_is_drawn(locate, tmp_path):
    soundfile.write(tmp_path / "$two^.wav", np.vstack([recording(40, seconds=3), recording(-20)]), 16_000)
    code, output, _ = locate(tmp_path / "$two^.wav", "--plot", tmp_path / "plot.png")
    assert code == 0
    rows = [line.split() for line in output.splitlines()[2:]]
    assert [(round(float(row[0])), row[2]) for row in rows] == [(40, "left"), (-20, "right")]
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_a_sound_file_is_never_taken_for_the_picture(talk):
    before = talk.read_bytes()
    assert avheadd("locate", "--plot", talk, talk, "--mic-spacing", SPACING).returncode == 2
    assert talk.read_bytes() == before


def test_a_solid_head_is_noticed(locate, tmp_path):
    soundfile.write(tmp_path / "head.wav", with_hiss(delayed(bursts(16_000), 560e-6, 16_000)), 16_000)
    assert "--head solid" in locate(tmp_path / "head.wav")[2]
    _, output, errors = locate(tmp_path / "head.wav", "--head", "solid", "--json")
    assert (errors, 75 < median_bearing(output) < 85) == ("", True)


def test_dual_mono_is_named(locate, tmp_path):
    soundfile.write(tmp_path / "twins.wav", recording(40)[:, [0, 0]], 16_000)
    _, output, errors = locate(tmp_path / "twins.wav")
    assert "no source" in output
    assert "identical" in errors


def damaged_flac(path):
    soundfile.write(path, recording(0, seconds=8), 16_000, format="FLAC")
    path.write_bytes(path.read_bytes()[:200_000] + bytes(20_000))


BAD_FILES = {
    "mono": lambda path: soundfile.write(path, np.zeros(999), 16_000),
    "no samples": lambda path: soundfile.write(path, np.zeros((0, 2)), 16_000),
    "finite": lambda path: soundfile.write(path, np.full((999, 2), np.nan), 16_000, "FLOAT"),
    "sample rate": lambda path: soundfile.write(path, np.zeros((999, 2)), 100),
    "not a readable sound file": lambda path: path.write_text("minutes of the meeting"),
    "damaged after": damaged_flac,
    "No such file": lambda path: None,
    "directory": lambda path: path.mkdir(),
}


@pytest.mark.parametrize("words", BAD_FILES)
def test_a_bad_file_is_named_and_the_rest_are_still_read(locate, talk, words):
    BAD_FILES[words](talk.with_name("bad.wav"))
    code, output, errors = locate(talk.with_name("bad.wav"), talk)
    assert code == 1
    assert "bad.wav" in errors
    assert words in errors
    assert "deg left" in output


def test_a_spacing_in_the_wrong_unit_is_explained(talk):
    assert "16cm" in avheadd("locate", talk, "--mic-spacing", "16").stderr


def test_memory_does_not_grow_with_the_file(tmp_path):
    def peak(minutes):
        with soundfile.SoundFile(tmp_path / "long.wav", "w", 8000, 2) as file:
            for _ in range(minutes):
                file.write(recording(30, 8000, seconds=60))
        ears = Ears.spaced(SPACING)
        summary = Summary(ears.max_itd_s)
        tracemalloc.start()
        for sounds in SoundFile(tmp_path / "long.wav", ears):
            summary.add(sounds)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert summary.heard_s == pytest.approx(60 * minutes, rel=0.03)
        return most

    assert peak(8) < 1.2 * peak(1)
