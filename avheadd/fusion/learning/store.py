"""Learnt state as named tables. Starting afresh, adding a class and restoring all build the learners from a Store."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field

import msgspec
import numpy as np

from avheadd.errors import AvheaddError
from avheadd.fusion.learning.labels import Floats, Labels

MAGIC = b"avheadd memory\n"
VERSION = 1
MAX_BYTES = 1 << 27  # unpacked; twice what the most labels need
LARGEST = 1e12


class StateError(AvheaddError, ValueError):
    """Bytes that are not the learnt state of this version."""


def damaged(why: object) -> StateError:
    return StateError(f"The learnt state is damaged ({why}). Restore a saved copy, or reset it.")


@dataclass(frozen=True)
class Store:
    """Tables laid out for `audio` and `visual`, the labels that there were when they were made."""

    audio: Labels
    visual: Labels
    tables: Mapping[str, Floats] = field(default_factory=dict)

    def take(self, name: str, *axes: Labels | int, fill: float | Floats = 0.0) -> Floats:
        """A table laid out for `axes`: what was stored follows its label, and whatever is new holds `fill`."""
        table = np.full([len(axis) if isinstance(axis, Labels) else axis for axis in axes], fill, np.float64)
        if name in self.tables:
            stored = self.tables[name]
            if stored.ndim != len(axes):
                raise damaged(f"{name} has the wrong shape")
            places = [self._places(name, axis, size) for axis, size in zip(axes, stored.shape, strict=True)]
            table[np.ix_(*places)] = stored
        return table

    def _places(self, name: str, axis: Labels | int, size: int) -> list[int]:
        if isinstance(axis, Labels):
            before = self.audio if axis.modality == "audio" else self.visual
            places = [axis.index[label] for label in before.names if label in axis.index]
        else:
            places = list(range(min(size, axis)))
        if len(places) != size:
            raise damaged(f"{name} doesn't fit its labels")
        return places


class _Packed(msgspec.Struct):
    audio_labels: list[str]
    visual_labels: list[str]
    tables: dict[str, tuple[tuple[int, ...], bytes]]  # shape, and little-endian float64


def pack(store: Store) -> bytes:
    """The magic line, a version byte, then msgpack in a zlib stream, whose checksum shows damage."""
    tables = {name: (table.shape, table.astype("<f8").tobytes()) for name, table in store.tables.items()}
    packed = _Packed(list(store.audio.names), list(store.visual.names), tables)
    return MAGIC + bytes([VERSION]) + zlib.compress(msgspec.msgpack.encode(packed), level=1)


def unpack(data: bytes) -> Store:
    if not data.startswith(MAGIC) or len(data) == len(MAGIC):
        raise StateError("This is not a head's learnt state. Use a file that `avheadd memory save` wrote.")
    if (version := data[len(MAGIC)]) != VERSION:
        raise StateError(f"The learnt state has format {version}, and this avheadd reads {VERSION}. Upgrade avheadd.")
    try:
        stream = zlib.decompressobj()
        content = stream.decompress(data[len(MAGIC) + 1 :], MAX_BYTES)
        if not stream.eof or stream.unused_data:
            raise ValueError("its length is wrong")
        packed = msgspec.msgpack.decode(content, type=_Packed)
        tables = {name: np.frombuffer(raw, "<f8").reshape(shape) for name, (shape, raw) in packed.tables.items()}
        if not all(((table >= 0) & (table <= LARGEST)).all() for table in tables.values()):
            raise ValueError("a number is out of range")
        return Store(Labels("audio", packed.audio_labels), Labels("visual", packed.visual_labels), tables)
    except (zlib.error, msgspec.DecodeError, ValueError, RecursionError) as error:
        raise damaged(error) from None
