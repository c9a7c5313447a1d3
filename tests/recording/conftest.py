import pytest

from avheadd.config import Config
from avheadd.config.reading import parse
from avheadd.fusion.stage import FusionStage
from avheadd.fusion.tracing import TracedStage
from avheadd.messages.seeing import Frames
from avheadd.recording.writer import RecordingWriter
from avheadd.sim.head import config_defaults
from avheadd.sim.lockstep import Lockstep
from avheadd.sim.scene import parse_scene

SCENE = """
[[sources]]
azimuth_deg = -40
end = 0.8
start = 0.2
sound = "bark"
colour = "green"

[[sources]]
azimuth_deg = 50
start = 6
sound = "speech"
colour = "red"
"""
SMALL = "[video]\nwidth = 320\nheight = 240\n"


def record_simulation(path, frames=False, seconds=3.0):
    """Starts in the quiet after a first visit, so that fusion has a past."""
    scene, tracing = parse_scene(SCENE), []
    config = parse(SMALL, Config, "test", config_defaults(scene.head))
    sim = Lockstep(scene, config, stages={"fusion": TracedStage(FusionStage(config), lambda: bool(tracing))})
    sim.collect(5.5, Frames)
    tracing.append(True)
    messages = [message for message in sim.run(seconds) if frames or not isinstance(message, Frames)]
    with RecordingWriter(path, config, "simulator", notes={"phone": "upright"}) as writer:
        for message in messages:
            writer.write(message)
    return messages


@pytest.fixture(scope="session")
def recorded(tmp_path_factory):
    """A recording's path, and the messages in it."""
    path = tmp_path_factory.mktemp("recorded") / "run.mcap"
    return path, record_simulation(path)


@pytest.fixture(scope="session")
def filmed(tmp_path_factory):
    path = tmp_path_factory.mktemp("filmed") / "run.mcap"
    return path, record_simulation(path, frames=True, seconds=1.8)
