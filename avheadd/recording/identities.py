"""Recorded scores name a sound or blob by its id. A stage that runs again counts its ids afresh."""

import math
from collections.abc import Collection

from msgspec.structs import replace

from avheadd.messages.base import Message
from avheadd.messages.hearing import Sound
from avheadd.messages.naming import Scores
from avheadd.messages.seeing import Blobs

IDS_KEPT = 64
STAGE_OF = {"audio": "audio", "visual": "video"}

Places = dict[int, tuple[float, ...]]


def _places(message: Message) -> tuple[str, Places]:
    if isinstance(message, Sound):
        return "audio", {source.id: (source.itd_s,) for source in message.sources}
    if isinstance(message, Blobs):
        return "visual", {blob.id: blob.uvd[:2] for blob in message.blobs}
    return "", {}


class Identities:
    """Takes a recorded id to mean the replayed source that is nearest to where that one last was."""

    def __init__(self) -> None:
        self._recorded: dict[tuple[str, int], tuple[float, ...]] = {}
        self._replayed: dict[str, Places] = {}

    def note_recorded(self, message: Message) -> None:
        modality, places = _places(message)
        for number, place in places.items():
            self._recorded.pop((modality, number), None)
            self._recorded[modality, number] = place
        while len(self._recorded) > IDS_KEPT:
            del self._recorded[next(iter(self._recorded))]

    def note_replayed(self, message: Message) -> None:
        modality, places = _places(message)
        if places:
            self._replayed[modality] = places

    def renamed(self, message: Message, running: Collection[str]) -> Message:
        """`running` names the stages that run again."""
        if not isinstance(message, Scores) or message.source is None or STAGE_OF[message.modality] not in running:
            return message
        was, now = self._recorded.get((message.modality, message.source)), self._replayed.get(message.modality)
        return replace(message, source=min(now, key=lambda n: math.dist(now[n], was)) if was and now else None)
