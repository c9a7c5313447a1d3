"""Frames in, blobs out."""

from collections.abc import Sequence

import numpy as np

from avheadd.config import Config
from avheadd.geometry.axes import from_uvd
from avheadd.geometry.cameras import StereoRig
from avheadd.messages.base import Message
from avheadd.messages.seeing import Blob, Blobs, Frames
from avheadd.stage import Stage
from avheadd.video.blobs import find_blobs


class VideoStage(Stage):
    def __init__(self, config: Config) -> None:
        self._rig = StereoRig.from_config(config)

    def handle(self, message: Message, now: int) -> Sequence[Message]:
        if not isinstance(message, Frames):
            return ()
        eyes = [
            find_blobs(np.frombuffer(i.pixels, np.uint8).reshape(i.height, i.width, -1))
            for i in (message.left, message.right)
        ]
        blobs = []
        for left, right in zip(eyes[0][:1], eyes[1][:1], strict=False):
            uvd = self._rig.triangulate((left.x, left.y), (right.x, right.y))
            if uvd[2] > 0:
                colour = max((left.red, "red"), (left.green, "green"), (left.blue, "blue"))[1]
                blobs.append(
                    Blob(
                        1,
                        tuple(uvd.tolist()),
                        tuple(from_uvd(uvd).tolist()),
                        colour,
                        (left.x, left.y),
                        (right.x, right.y),
                    )
                )
        return Blobs(t=message.t, arrived=message.arrived, blobs=blobs), message
