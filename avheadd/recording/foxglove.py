"""JSON-encoded MCAP for Foxglove and Lichtblick, whose schemas may have no references, unions or nested lists."""

from typing import Any, BinaryIO

import msgspec
import numpy as np
from mcap.writer import Writer
from msgspec import inspect

from avheadd import __version__
from avheadd.config import Config
from avheadd.config.validation import unwrap
from avheadd.messages.base import Message
from avheadd.messages.hearing import Pcm
from avheadd.messages.seeing import Frames, Image
from avheadd.recording.reader import Entry
from avheadd.units import SECOND

CHUNK_BYTES = 4 * 2**20
JSON_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string"}
PLAIN = {inspect.BoolType: bool, inspect.IntType: int, inspect.FloatType: float, inspect.StrType: str}


class Time(msgspec.Struct):
    sec: int
    nsec: int


class CompressedImage(msgspec.Struct):
    """This and RawAudio are Foxglove's own types, which its panels show."""

    timestamp: Time
    frame_id: str
    data: bytes
    format: str


class RawAudio(msgspec.Struct):
    timestamp: Time
    data: bytes
    format: str
    sample_rate: int
    number_of_channels: int


def schema_of(annotated: inspect.Type) -> dict[str, Any] | None:
    """None for what the viewers can't be told of. They still decode and show such a field."""
    match kind := unwrap(annotated)[0]:
        case inspect.StructType():
            fields = {field.encode_name: schema_of(field.type) for field in kind.fields}
            return {"type": "object", "properties": {name: schema for name, schema in fields.items() if schema}}
        case inspect.DictType():
            return {"type": "object", "properties": {}}
        case inspect.ListType() | inspect.VarTupleType() | inspect.TupleType():
            items = schema_of(kind.item_types[0] if isinstance(kind, inspect.TupleType) else kind.item_type)
            return {"type": "array", "items": items} if items and items["type"] != "array" else None
        case inspect.BytesType():
            return {"type": "string", "contentEncoding": "base64"}
        case inspect.LiteralType():
            return {"type": JSON_TYPES[type(kind.values[0])]}
    return {"type": JSON_TYPES[PLAIN[type(kind)]]} if type(kind) in PLAIN else None


def _time(t: int) -> Time:
    return Time(*divmod(max(t, 0), SECOND))


def _picture(image: Image, side: str) -> CompressedImage:
    import cv2

    return CompressedImage(_time(image.t), side, cv2.imencode(".jpg", image.bgr())[1].tobytes(), "jpeg")


def _audio(pcm: Pcm) -> RawAudio:
    samples = np.nan_to_num(np.frombuffer(pcm.samples, np.float32)).clip(-1, 1)
    start = pcm.t - (len(samples) // 2 - 1) * SECOND // pcm.rate
    return RawAudio(_time(start), np.rint(samples * 32767).astype("<i2").tobytes(), "pcm-s16", pcm.rate, 2)


class FoxgloveFile:
    def __init__(self, file: BinaryIO, config: Config) -> None:
        self._mcap = Writer(file, CHUNK_BYTES)
        self._mcap.start(library=f"avheadd {__version__}")
        self._mcap.add_metadata("avheadd.export", {"config": msgspec.json.encode(config).decode()})
        self._channels: dict[str, int] = {}

    def write(self, entry: Entry) -> None:
        message = entry.message
        if isinstance(message, Frames):
            self._add("frames/left", _picture(message.left, "left"), entry)
            self._add("frames/right", _picture(message.right, "right"), entry)
        else:
            self._add(message.topic_name, _audio(message) if isinstance(message, Pcm) else message, entry)

    def close(self) -> None:
        self._mcap.finish()

    def _add(self, topic: str, value: msgspec.Struct, entry: Entry) -> None:
        if topic not in self._channels:
            name = f"{'avheadd' if isinstance(value, Message) else 'foxglove'}.{type(value).__name__}"
            schema = msgspec.json.encode(schema_of(inspect.type_info(type(value))))
            schema_id = self._mcap.register_schema(name, "jsonschema", schema)
            self._channels[topic] = self._mcap.register_channel(f"/{topic}", "json", schema_id)
        captured, sequence = max(entry.message.t, 0), entry.message.seq % 2**32
        self._mcap.add_message(self._channels[topic], entry.logged, msgspec.json.encode(value), captured, sequence)
