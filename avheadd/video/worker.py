"""The video process."""

import cv2

from avheadd.bus.link import Link, run_sensor
from avheadd.video.sensor import Cameras
from avheadd.video.stage import VideoStage


def main(link: Link) -> None:
    assert link.config.video
    cv2.setNumThreads(0)  # its pool would only wake more cores
    stage = VideoStage(link.config)
    run_sensor(link, Cameras(link.config.video), stage)
