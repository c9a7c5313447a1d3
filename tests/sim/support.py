"""Runs the world alone, with the head's angles given."""

import numpy as np

from avheadd.config import Config
from avheadd.config.reading import parse
from avheadd.messages.hearing import Pcm
from avheadd.sim.head import config_defaults
from avheadd.sim.scene import parse_scene
from avheadd.sim.world import World

RATE = 48_000
NOISELESS = "hiss_db = -100\nfan_db = -100\nmotor_db = -100\ngrain = 0\n"


def still(t):
    return 0.0, 0.0


def config_of(scene, text="", without=()):
    defaults = {name: section for name, section in config_defaults(scene.head).items() if name not in without}
    return parse(text, Config, "test", defaults)


def deliveries(scene_text, seconds, angles=still, config="", without=(), short_exposure=False):
    """Each message, after the time of its delivery."""
    scene = parse_scene(scene_text)
    world = World(scene, config_of(scene, config, without))
    world.short_exposure = short_exposure
    while (now := world.next_event) <= seconds * 1e9:
        if now == world.next_step:
            world.step(*angles(now / 1e9))
        yield from ((now, message) for message in world.due(now))


def listen(scene_text, seconds, angles=still, config=""):
    blocks = [m.samples for _, m in deliveries(scene_text, seconds, angles, config, ["video"]) if isinstance(m, Pcm)]
    return np.frombuffer(b"".join(blocks), np.float32).reshape(-1, 2).astype(float)


def delay_s(samples, rate=RATE):
    """How much later the right channel is, by GCC-PHAT up to 16 kHz on a fine grid."""
    left, right = np.fft.rfft(samples.T * np.hanning(len(samples)))
    hz = np.fft.rfftfreq(len(samples), 1 / rate)
    cross = np.exp(1j * np.angle(right * left.conj())) * (hz < min(16_000, rate / 3))
    fine = 64 * len(samples)
    return ((np.fft.irfft(cross, fine).argmax() + fine // 2) % fine - fine // 2) / 64 / rate


def level_db(samples):
    return 100 + 10 * np.log10(np.mean(np.square(samples)))
