"""What every message has."""

from typing import Any, ClassVar

import msgspec

Vector = tuple[float, float, float]


class Record(msgspec.Struct, gc=False):
    """A msgpack map. Reads as `source.itd_s`, or as `source["itd_s"]` like the map that a bare subscriber gets."""

    def __getitem__(self, key: str) -> Any:
        if key not in self.__struct_fields__:
            raise KeyError(key)
        return getattr(self, key)


class Message(Record, kw_only=True):
    """All times are integer nanoseconds of the daemon's CLOCK_MONOTONIC."""

    topic_name: ClassVar[str]  # from the table of topics

    t: int  # when the sound or light behind the message was captured
    seq: int = 0  # counts the topic's messages from 0; set on publishing
    run: int = 0  # changes when the publisher restarts, and `seq` and ids begin again; set on publishing
    arrived: int = 0  # when the sensor data behind the message reached the daemon, or 0; latency counts from here
