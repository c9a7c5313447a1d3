"""Short scenes for the lockstep simulator, and what the head did in them."""

import numpy as np

from avheadd.messages.hearing import Pcm
from avheadd.messages.seeing import Frames
from avheadd.messages.truth import Truth
from avheadd.sim.lockstep import Lockstep
from avheadd.sim.scene import parse_scene
from tests.fusion.rig import Log


def source(**settings):
    return "[[sources]]\n" + "".join(f"{key} = {value!r}\n" for key, value in settings.items())


class Story(Log):
    """The real stages on rendered samples and pixels. No sound is named."""

    def __init__(self, *sources, head="", seed=0, config="", cameras=True):
        super().__init__()
        scene = parse_scene(f"seed = {seed}\n[head]\n{head}\n" + "".join(sources))
        self.sim = Lockstep(scene, config, cameras=cameras, stages={"classify": None})
        self.fusion = self.sim.stages["fusion"]

    def run(self, seconds):
        for message in self.sim.run(seconds):
            if not isinstance(message, Pcm | Frames):
                self.log[type(message)].append(message)
        return self

    def pans(self, since=0.0):
        return np.array([truth.pan_deg for truth in self.log[Truth] if truth.t >= since * 1e9])

    def tilts(self, since=0.0):
        return np.array([truth.tilt_deg for truth in self.log[Truth] if truth.t >= since * 1e9])
