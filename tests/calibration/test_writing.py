import codecs
import os
import tomllib

import pytest

from avheadd.config.calibration import Microphones
from avheadd.config.reading import load_config
from avheadd.config.writing import check_writable, edited, write_settings
from avheadd.errors import ConfigError

FOUND = Microphones(left=(0.01, 0.08, 0.0), right=(0.0, -0.08, 0.0))
CHANGES = {"calibration.microphones": FOUND, "servo.pan.lag": 0.07, "servo.tilt.reversed": True}
TYPED = """# My head
[audio]
mic_spacing = "16cm"   # by ruler

[calibration.microphones]  # from March
# before the new case
left = [0, 0.07, 0]  # the red wire
right = [0, -0.07, 0]

[calibration.delays]
angle_deg = [-90, 90]
itd_s = [-5e-4, 5e-4]

# The neck
[servo]
port = '/dev/ttyUSB0'

[servo.pan]
travel_deg = [-80, 80]

# Habits
[attention]
search = false"""


def comments(text):
    return [line[line.index("#") :] for line in text.splitlines() if "#" in line]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("mark", [b"", codecs.BOM_UTF8])
def test_everything_else_stays_as_typed(tmp_path, newline, mark):
    path, before = tmp_path / "head.toml", mark + TYPED.replace("\n", newline).encode()
    path.write_bytes(before)
    path.chmod(0o640)
    backup = write_settings(path, CHANGES)
    config, after = load_config(path), path.read_bytes()
    assert (config.calibration.microphones, config.servo.pan.lag, config.servo.tilt.reversed) == (FOUND, 0.07, True)
    text = after.decode("utf-8-sig")
    assert [line for line in text.splitlines() if line in TYPED.splitlines() and line] == [
        line for line in TYPED.splitlines() if line and not line.startswith(("left", "right"))
    ]
    assert comments(text) == comments(TYPED)
    assert f"# Habits{newline}[attention]" in text
    assert text.count("\n") == text.count(newline)
    assert after.startswith(mark + b"# My head")
    assert backup.read_bytes() == before
    assert path.stat().st_mode & 0o777 == backup.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    "text",
    [
        "",
        'servo.port = "x"\nservo.pan.lag = 0.01\n',
        '[servo]\nport = "x"\npan = { lag = 0.01 }\ntilt = {}\n',
        '[servo]\nport = "x"\npan.scale = 1.1\ntilt.scale = 1.1\n[calibration]\n',
        '[servo.pan]\nscale = 1.1\n[audio]\n[servo]\nport = "x"\n[video]\n[servo.tilt]\n',
        "calibration = { microphones = { left = [0, 1, 0], right = [0, -1, 0] } }",
        "[calibration]\nmicrophones.left = [0, 1, 0]\nmicrophones.right = [0, -1, 0]\n",
    ],
)
def test_every_spelling_of_a_table(text):
    document = tomllib.loads(edited(text, CHANGES))
    assert document["calibration"]["microphones"]["left"] == [0.01, 0.08, 0]
    assert (document["servo"]["pan"]["lag"], document["servo"]["tilt"]["reversed"]) == (0.07, True)


def test_removing_a_table_keeps_the_comments_after_it():
    text = edited(TYPED, {"calibration.delays": None, "calibration.stereo": None})
    assert list(tomllib.loads(text)["calibration"]) == ["microphones"]
    assert comments(text) == comments(TYPED)


@pytest.mark.parametrize(("text", "cause"), [(TYPED, "out of range"), ("[audio", "not valid TOML")])
def test_a_bad_result_changes_nothing(tmp_path, text, cause):
    path = tmp_path / "head.toml"
    path.write_text(text)
    with pytest.raises(ConfigError, match=cause):
        write_settings(path, {"servo.pan.lag": 9})
    assert [file.read_text() for file in tmp_path.iterdir()] == [text]


def test_a_link_stays_a_link_and_no_backup_is_overwritten(tmp_path):
    link, path = tmp_path / "link.toml", tmp_path / "head.toml"
    path.write_text(TYPED)
    link.symlink_to(path)
    backups = [write_settings(link, {"servo.pan.lag": lag}) for lag in (0.01, 0.02, 0.03)]
    assert link.is_symlink()
    assert [load_config(file).servo.pan.lag for file in (*backups, path)] == [0.04, 0.01, 0.02, 0.03]


def test_owner_or_refusal(tmp_path):
    """Root keeps another user's ownership, and anyone else is stopped by a read-only file."""
    path = tmp_path / "head.toml"
    path.write_text(TYPED)
    path.chmod(0o440)
    if os.geteuid() == 0:
        os.chown(path, 1234, 5678)
        write_settings(path, CHANGES)
        assert (path.stat().st_uid, path.stat().st_gid) == (1234, 5678)
    else:
        with pytest.raises(ConfigError, match="may not write"):
            check_writable(path)
