import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest
import soundfile

from avheadd.errors import ConfigError
from avheadd.sim.cast import Actor, Cast
from avheadd.sim.head import config_defaults
from avheadd.sim.scene import load_scene, parse_scene, shipped_scenes
from tests.sim.support import deliveries, listen


@pytest.mark.parametrize("name", shipped_scenes())
def test_every_shipped_scene_has_the_same_head(name):
    assert load_scene(name).head == load_scene("default").head
    assert config_defaults(load_scene(name).head).keys() == {"audio", "video", "servo", "calibration"}


def test_the_default_scene_starts_soon_and_out_of_view():
    first = load_scene("default").sources[0]
    assert first.start < 2 and abs(first.azimuth_deg) > 45 and first.sound and first.colour


def test_visitors_keep_coming_in_every_kind_to_new_places_and_leave():
    cast, met = Cast(load_scene("default")), {}
    for t in range(3609):
        cast.advance(t)
        assert len(cast.actors) <= 2
        met |= {actor.id: actor.truth(t) for actor in cast.actors if actor.present(t) and actor.id not in met}
    visits = list(met.values())
    assert len(visits) == 601 and len({(v.sound, v.colour) for v in visits[-5:]}) == 5
    assert all(abs(v.azimuth_deg) <= 80 for v in visits)
    assert min(abs(a.azimuth_deg - b.azimuth_deg) for a, b in pairwise(visits)) > 35


def test_a_phones_loudspeaker_swings_round_its_torch():
    phone = Actor(0, load_scene("calibration").sources[0], 0)
    offsets = np.array([np.subtract(phone.loudspeaker_at(t), phone.light_at(t)) for t in range(60)])
    assert np.linalg.norm(offsets, axis=1) == pytest.approx(0.14)
    assert offsets[:, 2].max() < -0.11 and offsets[:, 1].std() > 0.01


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[[sources]]\nsound = 'barks'", 'Did you mean "bark"'),
        ("[[sources]]\ncolor = 'red'", r"Did you mean sources\[0\].colour"),
        ("[[sources]]\n[[sources]]\nelevation_deg = 99", r"sources\[1\].elevation_deg = 99"),
        ("[[sources]]\ndistance = 9", "room ends at 3.90 m"),
        ("[[sources]]\ndistance = 150", 'write 1.5 or "150cm"'),
        ("[[sources]]\nstart = 5\nend = '2s'", "end must come after start"),
        ("[[sources]]\npath = [[2, 0, 0, 1], [1, 0, 0, 1]]", "times in path must rise"),
        ("[[sources]]\nlit = [[0, 5], [3, 6]]", "times in lit must rise"),
        ("[[sources]]\nwave = [0, 0, 1.4]", "within 0.2 m"),
        ("[[sources]]\nfile = 'absent.wav'", "no sound file"),
        ("[[sources]]\nfile = 'a.wav'\nsound = 'bark'", "keep one"),
        ("room.size = [3, 3, 3]", "head_at must lie inside"),
        ("[head]\nleft = [0, 0, 0]\nright = [0, 0, 0]", "apart"),
        ("version = 2", "version"),
    ],
)
def test_a_mistake_is_named(text, words):
    with pytest.raises(ConfigError, match=words):
        parse_scene(text)


def test_an_unknown_scene_lists_the_shipped_ones():
    with pytest.raises(ConfigError, match="default, party"):
        load_scene("defualt")


def test_a_sound_file_is_found_beside_its_scene_and_a_broken_one_is_refused(tmp_path):
    soundfile.write(tmp_path / "a.flac", np.zeros(8000), 8000)
    (tmp_path / "scene.toml").write_text("[[sources]]\nfile = 'a.flac'")
    assert load_scene(tmp_path / "scene.toml").sources[0].file == str(tmp_path / "a.flac")
    assert np.isfinite(listen(f"[[sources]]\nfile = '{tmp_path}/a.flac'", 0.1)).all()
    with pytest.raises(ConfigError, match="Use a WAV"):
        listen(f"[[sources]]\nfile = '{tmp_path}/scene.toml'", 0.1)


def test_a_config_that_the_simulated_devices_cant_meet_is_refused():
    with pytest.raises(ConfigError, match="two channels"):
        next(deliveries("", 1, config="audio.channels = [2, 4]"))


def test_what_the_supervisor_and_the_servo_worker_import_is_light():
    code = "import sys, avheadd.sim.scene, avheadd.sim.workers; print({'numpy', 'cv2'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
