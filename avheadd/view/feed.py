"""What one open page is sent. Nothing is asked of the daemon while no page is open."""

import base64
import time
from collections.abc import Generator
from contextlib import ExitStack, suppress
from typing import Any

import msgspec

from avheadd.client import Client
from avheadd.config import Config
from avheadd.errors import AvheaddError
from avheadd.geometry.field_of_view import field_of_view_deg
from avheadd.messages.health import Status
from avheadd.messages.requests import Describe, Inspect
from avheadd.messages.seeing import Frames, Image
from avheadd.messages.topics import PUBLIC_NAMES

UPDATE_S = 1 / 15
ASK_EVERY_S = 1.0
SILENCE_S = 2.0
PICTURE_WIDTH = 640
JPEG_QUALITY = 75


def updates(client: Client) -> Generator[dict[str, Any]]:
    """Each has the newest message of the topics that had one since the last, and what the daemon was asked."""
    messages = client.messages(*PUBLIC_NAMES, Frames)
    heard = next_question = time.monotonic()
    leased = False
    with ExitStack() as leases:
        while True:
            newest: dict[str, Any] = {}
            deadline = time.monotonic() + UPDATE_S
            while (remaining := deadline - time.monotonic()) > 0:
                if message := messages.get(remaining):
                    newest[message.topic_name], heard = message, time.monotonic()
            if frames := newest.get("frames"):
                newest["frames"] = {"left": picture(frames.left), "right": picture(frames.right)}
            if isinstance(newest.get("status"), Status) and deadline >= next_question:
                next_question = deadline + ASK_EVERY_S
                with suppress(AvheaddError):  # a worker may be restarting; the page keeps what it had
                    newest["head"] = head(msgspec.convert(client.request(Describe())["config"], Config))
                    newest["memory"] = client.request(Inspect())
                with suppress(AvheaddError):  # or the key doesn't allow pictures
                    if not leased:
                        leases.enter_context(client.lease("frames"))
                        leased = True
            yield {**newest, "connected": time.monotonic() - heard < SILENCE_S}


def head(config: Config) -> dict[str, Any]:
    return {
        "fov_deg": config.video and field_of_view_deg(config)[0],
        "pan_limits_deg": config.servo and config.servo.pan.limits_deg,
    }


def picture(image: Image) -> dict[str, Any]:
    import cv2

    pixels: Any = image.bgr()
    if image.width > PICTURE_WIDTH:
        pixels = cv2.resize(pixels, (PICTURE_WIDTH, image.height * PICTURE_WIDTH // image.width))
    jpeg = cv2.imencode(".jpg", pixels, (cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY))[1]
    return {"width": image.width, "height": image.height, "jpeg": base64.b64encode(jpeg.data).decode()}
