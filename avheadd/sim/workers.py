"""The workers of `avheadd run --sim`: the world, and the real stages on its devices. Each imports only its own."""

from avheadd.bus.link import Link, run_sensor, run_stage
from avheadd.sim.devices import PORT, SimulatedCameras, SimulatedMicrophones, wait_for_world


def world(link: Link) -> None:
    from avheadd.sim.realtime import RealTimeWorld
    from avheadd.sim.scene import load_scene

    assert link.scene
    RealTimeWorld(link, load_scene(link.scene)).run()


def audio(link: Link) -> None:
    from avheadd.audio.stage import AudioStage

    stage = AudioStage(link.config)
    run_sensor(link, SimulatedMicrophones(link), stage)


def video(link: Link) -> None:
    from avheadd.video.stage import VideoStage

    stage = VideoStage(link.config)
    run_sensor(link, SimulatedCameras(link), stage)


def servo(link: Link) -> None:
    from avheadd.servo.worker import serve

    serve(link, str(wait_for_world(link, PORT)))


def classify(link: Link) -> None:
    from avheadd.classify.worker import Watcher
    from avheadd.sim.pupil import run_with_tutor
    from avheadd.sim.scene import load_scene

    assert link.scene
    scene, watcher = load_scene(link.scene), Watcher(link)
    if scene.taught and link.config.audio and not watcher.stage.notebook.lessons:
        run_with_tutor(link, watcher, scene.built_in_sounds)
    else:
        run_stage(link, watcher.stage, watcher.look)
