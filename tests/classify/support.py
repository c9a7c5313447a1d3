import os
from pathlib import Path

import numpy as np
import pytest

from avheadd.classify.notebook import pack
from avheadd.classify.spectra import Analyser
from avheadd.messages.hearing import Pcm
from avheadd.messages.requests import Teach
from avheadd.sim.lockstep import Lockstep
from avheadd.sim.scene import parse_scene


def one_source(sound, seed=1, start=0.5, config="", **stages):
    """A head that keeps still, and hears one source."""
    scene = parse_scene(f'seed = {seed}\n[[sources]]\nazimuth_deg = 40\nstart = {start}\nsound = "{sound}"')
    return Lockstep(scene, config, cameras=False, stages={"fusion": None, **stages})


def lesson(sound, seconds=5):
    """A Teach request, from the simulated head's own microphones."""
    blocks = one_source(sound, seed=7, classify=None).collect(seconds, Pcm)
    samples = np.frombuffer(b"".join(block.samples for block in blocks), np.float32)[::2]
    return Teach(sound, pack({sound: [Analyser(blocks[0].rate).feed(samples)]}))


def model_file(model):
    """The real model, from the folder that AVHEADD_TEST_MODELS names."""
    path = Path(os.environ.get("AVHEADD_TEST_MODELS", "/nonexistent"), model.file)
    if not model.is_at(path):
        pytest.skip(f"needs {model.name}: `avheadd models fetch --to FOLDER`, and set AVHEADD_TEST_MODELS=FOLDER")
    return path


def scene_file(folder, sound, extra=""):
    path = folder / f"{sound}.toml"
    path.write_text(f'[[sources]]\nazimuth_deg = 40\nstart = 0.5\nsound = "{sound}"\n{extra}')
    return path
