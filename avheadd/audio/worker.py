"""The audio worker."""

from avheadd.audio.microphones import Microphones
from avheadd.audio.stage import AudioStage
from avheadd.bus.link import Link, run_sensor


def main(link: Link) -> None:
    assert link.config.audio
    stage, microphones = AudioStage(link.config), Microphones(link.config.audio)
    link.beat(microphones)  # from here on, a read that never returns gets the worker replaced
    run_sensor(link, microphones, stage)
