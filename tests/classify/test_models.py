import hashlib
import json
import threading
import tomllib
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
import soundfile

from avheadd.classify import models
from avheadd.classify.everyday import CLASSES, EverydaySounds, yamnet, yamnet_names
from avheadd.classify.models import YAMNET, YUNET, Model
from avheadd.classify.networks import Networks
from avheadd.classify.notebook import Notebook, unpack
from avheadd.classify.stage import ClassifyStage
from avheadd.cli import models as command
from avheadd.cli.main import main
from avheadd.config import Config
from avheadd.config.audio import Audio
from avheadd.config.reading import parse
from avheadd.errors import AvheaddError
from avheadd.messages.naming import Scores
from avheadd.sim.lockstep import Lockstep
from avheadd.sim.scene import parse_scene
from tests.classify.support import lesson, model_file, one_source, scene_file
from tests.support import DATA, avheadd, needs_data

CONTENT = bytes(range(256)) * 1000
NAMES = [name for names in CLASSES.values() for name in names]


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A small stand-in for a model, on a local server. Gives the model and its file there."""
    (folder := tmp_path / "served").mkdir()
    (folder / "small.bin").write_bytes(CONTENT)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/small.bin"
        model = Model("small", "a test", "small.bin", url, len(CONTENT), hashlib.sha256(CONTENT).hexdigest())
        monkeypatch.setattr(command, "MODELS", (model,))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield model, folder / "small.bin"
        server.shutdown()


def fetch(state, *arguments):
    return main(["models", "fetch", "--state-dir", str(state), *map(str, arguments)])


def test_a_model_is_fetched_once_for_the_group_and_again_if_damaged(served, tmp_path, capsys):
    path = tmp_path / "models" / "small.bin"
    assert fetch(tmp_path, "--json") == 0 and json.loads(capsys.readouterr().out)["models"] == {"small": "ready"}
    assert path.read_bytes() == CONTENT and path.stat().st_mode & 0o777 == 0o664
    path.write_bytes(CONTENT[:9])
    assert fetch(tmp_path) == 0 and path.read_bytes() == CONTENT
    served[1].unlink()
    assert fetch(tmp_path) == 0


def test_progress_is_reported_in_bytes(served, tmp_path):
    steps = []
    models.fetch(served[0], tmp_path, None, steps.append)
    assert len(steps) > 1 and sum(steps) == len(CONTENT)


@pytest.mark.parametrize(
    "content", [CONTENT[:-1], CONTENT[::-1], CONTENT * 3, None], ids=["cut", "other", "long", "404"]
)
def test_a_wrong_or_missing_download_saves_nothing(served, tmp_path, capsys, content):
    served[1].unlink() if content is None else served[1].write_bytes(content)
    assert fetch(tmp_path) == 1 and "--from FOLDER" in capsys.readouterr().err
    assert not list((tmp_path / "models").iterdir())


def test_a_mirror_or_a_folder_of_the_users_serves_too(served, tmp_path, capsys):
    assert fetch(tmp_path / "a", "--from", served[0].url.removesuffix("small.bin")) == 0
    served[1].rename(served[1].with_name("download (1)"))
    assert fetch(tmp_path / "b", "--from", served[1].parent, "--to", tmp_path / "mine") == 0
    assert (tmp_path / "mine" / "small.bin").read_bytes() == (tmp_path / "a" / "models" / "small.bin").read_bytes()
    assert fetch(tmp_path / "c", "--from", tmp_path / "a") == 1 and "holds no file" in capsys.readouterr().err


def test_the_printed_classes_are_valid_settings(capsys):
    assert main(["models", "classes"]) == 0
    text = capsys.readouterr().out
    assert (
        parse(text, Config, "the list").classify.classes == CLASSES
        and "speech" in tomllib.loads(text)["classify"]["classes"]
    )


def test_a_damaged_model_is_a_fault_and_is_not_loaded(tmp_path):
    (tmp_path / YAMNET.file).write_bytes(b"half a download")
    networks = Networks.load(Config(audio=Audio(mic_spacing=0.16)), tmp_path)
    assert not networks.names and "avheadd models fetch" in networks.faults[0]


def hearing(changes=None, **scores):
    every = np.array([scores.get(name, 0.0) for name in NAMES])
    return EverydaySounds(lambda waveform: every, NAMES, changes or {})


def test_classes_are_folded_and_can_be_edited():
    def best(everyday):
        scores = everyday.name(np.ones(100), 16_000)
        return [label for label, score in scores.items() if score == max(scores.values())]

    assert best(hearing(Rain=0.7, Dog=0.3)) == ["water"]
    assert best(hearing({"weather": ["rain"]}, Rain=0.7)) == ["weather"]
    assert best(hearing({"water": []}, Rain=0.7)) == best(hearing(Rain=0.1)) == []
    with pytest.raises(AvheaddError, match=r'classify\.classes\.pet.*Did you mean "Bark"'):
        hearing({"pet": ["Barks"]})


@pytest.mark.parametrize(("scores", "label"), [({"Dog": 0.9}, "bark"), ({"Speech": 0.95}, "speech")])
def test_a_taught_label_comes_first_unless_it_is_clearly_speech(scores, label):
    notebook = Notebook()
    notebook.teach("bark", unpack(lesson("bark").examples)["bark"])
    stage = ClassifyStage(Config(), notebook, Networks(hearing(**scores)))
    last = one_source("bark", classify=stage).collect(2, Scores)[-1].scores
    assert max(last, key=last.get) == label


@needs_data
@pytest.mark.parametrize("rate", [8000, 16_000, 44_100, 48_000])
def test_real_yamnet_hears_quiet_speech_at_any_rate(rate):
    from scipy.signal import resample_poly

    path = model_file(YAMNET)
    samples, original = soundfile.read(next((DATA / "speech").glob("*.wav")), dtype="float32")
    quiet = 0.003 * resample_poly(samples, rate, original)[: 2 * rate]
    assert EverydaySounds(yamnet(path), yamnet_names(path), {}).name(quiet, rate)["speech"] > 0.8


@needs_data
@pytest.mark.parametrize(("folder", "label"), [("speech", "speech"), ("sounds/dog_bark", "dog")])
def test_real_yamnet_names_what_the_simulated_head_hears(folder, label):
    config = Config(audio=Audio(mic_spacing=0.16))
    stage = ClassifyStage(config, networks=Networks.load(config, model_file(YAMNET).parent))
    names = []
    for path in sorted((DATA / folder).glob("*.[wo]*")):
        scene = parse_scene(f'[[sources]]\nazimuth_deg = 40\nstart = 0.5\nfile = "{path}"')
        heard = Lockstep(scene, cameras=False, stages={"classify": stage, "fusion": None}).collect(4, Scores)
        names += [max(message.scores, key=message.scores.get, default=None) for message in heard]
    assert names.count(label) > 0.6 * len(names)


@pytest.mark.realtime
def test_a_running_daemon_takes_up_the_real_models(start_daemon, tmp_path):
    source = model_file(YAMNET) and model_file(YUNET).parent
    daemon = start_daemon("--sim", scene_file(tmp_path, "speech"), "--state-dir", tmp_path)
    assert avheadd("models", "fetch", "--from", source, "--state-dir", tmp_path).returncode == 0
    daemon.wait("status", lambda status: status.workers["classify"].details.get("models") == ["yamnet", "yunet"])
    assert daemon.wait("faces").faces == []
