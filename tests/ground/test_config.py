import contextlib
import tomllib

import hypothesis
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import inspect

from avheadd.config import Config
from avheadd.config.reading import MAX_BYTES, load_config
from avheadd.config.validation import settings, validate
from avheadd.errors import ConfigError
from tests.support import avheadd

CLEAN = """\
[audio]
device = "mic"
channels = [0, 1]   # left, right
mic_spacing = 0.16

[servo]
driver = "avhead"
port = "/dev/ttyUSB0"

[daemon]
frozen_after = 60.0
"""


@pytest.fixture
def load(tmp_path):
    def load(content):
        path = tmp_path / "head.toml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_config(path)

    return load


def test_an_absent_section_is_a_device_that_is_off(load):
    config = load(CLEAN)
    assert (config.audio.mic_spacing, config.audio.rate, config.video) == (0.16, 48_000, None)


@pytest.mark.parametrize(
    "typed",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("60.0", "60"),
        CLEAN.replace("60.0", '"60s"'),
        CLEAN.replace("60.0", '"1m"'),
        CLEAN.replace("60.0", '"1 min"'),
        CLEAN.replace("0.16", '"16cm"'),
        CLEAN.replace("0.16", '0.16\nrate = "48kHz"'),
        CLEAN.replace("0.16", "0.16\nrate = 48000.0"),
    ],
)
def test_a_config_as_people_type_it_means_the_same(load, typed):
    assert load(typed) == load(CLEAN)


def test_a_camera_goes_by_number_or_path(load):
    video = load('[video]\nleft = 0\nright = "/dev/video2"').video
    assert (video.left, video.right) == (0, "/dev/video2")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (CLEAN.replace("0.16", "16"), ["audio.mic_spacing = 16", "metres", "0.16"]),
        (CLEAN.replace("0.16", "160"), ["metres", "160 mm"]),
        (CLEAN.replace("0.16", "nan"), ["audio.mic_spacing", "finite"]),
        (CLEAN.replace("0.16", '"wide"'), ["audio.mic_spacing", "cm"]),
        (CLEAN.replace("0.16", "0,16"), ["line 4", "mic_spacing = 0,16", "point"]),
        (CLEAN.replace(" 0.16", "\xa00.16"), ["line 4", "\\xa0", "invisible"]),
        (CLEAN.replace("mic_spacing", "mic_spaceing"), ["audio.mic_spaceing", "Did you mean audio.mic_spacing?"]),
        (CLEAN.replace("mic_spacing = 0.16", ""), ["audio.mic_spacing is missing"]),
        (CLEAN.replace("[audio]", "[Audio]"), ["Did you mean audio?"]),
        (CLEAN.replace("[audio]", ""), ["device", "under [audio]"]),
        (CLEAN.replace('"avhead"', '"avheadd"'), ["servo.driver", 'Did you mean "avhead"?']),
        (CLEAN.replace("[0, 1]", "[1, 1]"), ["audio", "two different"]),
        (CLEAN.replace("[0, 1]", "[0, 99]"), ["audio.channels = 99", "0 to 63"]),
        (CLEAN.replace('"/dev/ttyUSB0"', "3"), ["servo.port", "Expected text"]),
        ("version = 99\nnovelty = 1", ["newer avheadd"]),
        (CLEAN.encode("utf-16"), ["UTF-8"]),
        ("#" * (MAX_BYTES + 1), ["too large"]),
        ("a = " + "[" * 100_000, ["not valid TOML"]),
    ],
    ids=range(18),
)
def test_a_mistake_is_named_with_its_mend(load, text, said):
    with pytest.raises(ConfigError) as error:
        load(text)
    for words in ["head.toml", *said]:
        assert words in str(error.value)


VALUES = st.recursive(
    st.booleans() | st.integers() | st.floats() | st.text(max_size=6) | st.sampled_from(["1m", "1e999s", "open"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=5,
)


@hypothesis.settings(max_examples=25)
@given(VALUES)
def test_any_value_in_any_setting_is_a_config_or_a_config_error(value):
    for name, _ in settings(inspect.type_info(Config)):
        table = document = tomllib.loads(CLEAN)
        *sections, key = name.split(".")
        for section in sections:
            table = table.setdefault(section, {})
        table[key] = value
        with contextlib.suppress(ConfigError):
            assert isinstance(validate(document, Config), Config)


def test_run_refuses_a_bad_or_missing_config_in_a_way_that_systemd_wont_retry(tmp_path):
    (tmp_path / "bad.toml").write_text("[audoi]")
    bad, missing = avheadd("run", "--config", tmp_path / "bad.toml"), avheadd("run", "--config", tmp_path / "no.toml")
    assert (bad.returncode, missing.returncode) == (78, 78)
    assert "Did you mean audio?" in bad.stderr
    assert "avheadd init" in missing.stderr
