"""The table of topics, and their form on the wire: the topic's name, then a msgpack map."""

from collections import Counter
from typing import Literal, NamedTuple

import msgspec

from avheadd.messages.attention import Belief, Gaze, Objects, Trace
from avheadd.messages.base import Message
from avheadd.messages.health import Health, Mode, Status
from avheadd.messages.hearing import Pcm, Sound
from avheadd.messages.motion import Pose
from avheadd.messages.naming import Faces, Scores
from avheadd.messages.requests import Command, Reply
from avheadd.messages.seeing import Blobs, Frames
from avheadd.messages.truth import Truth

SUPERVISOR = "supervisor"
EVERY_WORKER = "*"

# Only "public" reaches the public endpoint. "bulk" is private too, and queues two messages at most.
Channel = Literal["public", "private", "bulk"]


class Topic(NamedTuple):
    name: str
    kind: type[Message]
    channel: Channel
    publishers: tuple[str, ...]


TOPICS = (
    Topic("sound", Sound, "public", ("audio",)),
    Topic("blobs", Blobs, "public", ("video",)),
    Topic("faces", Faces, "public", ("classify",)),
    Topic("scores", Scores, "public", ("classify", SUPERVISOR)),
    Topic("objects", Objects, "public", ("fusion",)),
    Topic("belief", Belief, "public", ("fusion",)),
    Topic("gaze", Gaze, "public", ("fusion",)),
    Topic("pose", Pose, "public", ("servo",)),
    Topic("status", Status, "public", (SUPERVISOR,)),
    Topic("mode", Mode, "public", (SUPERVISOR,)),
    Topic("truth", Truth, "public", ("sim",)),
    Topic("pcm", Pcm, "private", ("audio",)),
    Topic("frames", Frames, "bulk", ("video",)),
    Topic("trace", Trace, "private", ("fusion",)),
    Topic("health", Health, "private", (EVERY_WORKER,)),
    Topic("command", Command, "private", (SUPERVISOR,)),
    Topic("reply", Reply, "private", (EVERY_WORKER,)),
)
for _topic in TOPICS:
    _topic.kind.topic_name = _topic.name
BY_NAME = {topic.name: topic for topic in TOPICS}
BY_KIND = {topic.kind: topic for topic in TOPICS}
PUBLIC_NAMES = tuple(topic.name for topic in TOPICS if topic.channel == "public")

_DECODERS = {topic.name.encode(): msgspec.msgpack.Decoder(topic.kind).decode for topic in TOPICS}

encode = msgspec.msgpack.Encoder().encode


class MalformedError(ValueError):
    """Bytes that are no message of their topic."""


def decode(topic: bytes, payload: bytes) -> Message:
    if topic not in _DECODERS:
        raise MalformedError(f"unknown topic {topic[:32]!r}")
    try:
        return _DECODERS[topic](payload)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise MalformedError(str(error)) from None


class Numbering:
    """Gives one publisher's messages their `seq` and `run`."""

    def __init__(self, run: int) -> None:
        self._run = run
        self._counts: Counter[type[Message]] = Counter()

    def stamp(self, message: Message) -> None:
        kind = type(message)
        message.seq, message.run = self._counts[kind], self._run
        self._counts[kind] = message.seq + 1
