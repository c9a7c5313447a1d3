"""The servo process."""

import time
from contextlib import closing

from avheadd.bus.link import Link
from avheadd.errors import DeviceError
from avheadd.messages.base import Message
from avheadd.servo.last_pose import LastPose
from avheadd.servo.port import SerialPort
from avheadd.servo.stage import ServoStage
from avheadd.units import SECOND

PARKING_TIME = SECOND * 5 // 2


def main(link: Link) -> None:
    assert link.config.servo
    serve(link, link.config.servo.port)


def serve(link: Link, path: str) -> None:
    """Drives the controller at `path` until the worker is stopped, then parks the head."""
    assert link.config.servo
    last_pose = LastPose(link.state_dir, link.config.servo.driver)
    with closing(SerialPort(path, link.config.servo.line_baud)) as port:
        stage = ServoStage(link.config, port, last_pose.angles)
        watched = [port.descriptor] if stage.driver.streams else []
        try:
            while not link.stopping:
                for gaze in link.receive(stage.due, *watched):
                    _obey(link, stage, gaze)
                _report(link, stage, last_pose)
            _park(link, stage, last_pose)
        except DeviceError:
            if stage.pose:
                last_pose.save(stage.driver.last_known)
            raise


def _obey(link: Link, stage: ServoStage, gaze: Message) -> None:
    sent = stage.sent
    stage.handle(gaze, time.monotonic_ns())
    if gaze.arrived and stage.sent > sent:
        link.latency["serial"].add(time.monotonic_ns() - gaze.arrived)


def _report(link: Link, stage: ServoStage, last_pose: LastPose) -> None:
    now = time.monotonic_ns()
    if poses := stage.tick(now):
        link.publish(poses)
        link.beat(stage, last_pose)
        if stage.pose and not stage.pose.moving:
            last_pose.update(stage.driver.last_known, now)


def _park(link: Link, stage: ServoStage, last_pose: LastPose) -> None:
    stage.park(time.monotonic_ns())
    deadline = time.monotonic_ns() + PARKING_TIME
    while stage.driver.ready and not stage.parked and (now := time.monotonic_ns()) < deadline:
        time.sleep(max(stage.due - now, 0) / SECOND)
        _report(link, stage, last_pose)
    if stage.parked and stage.driver.settings.release:
        stage.driver.release()
    if stage.pose:  # a slow head arrives after we have gone
        last_pose.save(stage.driver.rest if stage.driver.ready else stage.driver.last_known)
