"""What the MFI asks of a learner, and what a learner answers."""

from abc import ABC, abstractmethod
from typing import Generic, NamedTuple, TypeVar

from avheadd.fusion.learning.labels import Floats
from avheadd.fusion.learning.maps import LabelledMap

Notes = TypeVar("Notes")


class Frame(NamedTuple):
    """One classifier's scores, of which at least one stands out."""

    scores: Floats
    t: float  # seconds


class Verdict(NamedTuple):
    audio: int | None
    visual: int | None
    confidence: float
    turn: bool = False
    reason: str = ""


class Learner(ABC, Generic[Notes]):
    """Holds what has been learnt. What it knows of one encounter is in that encounter's Notes, which outlive the
    learner when a new class has it rebuilt."""

    map: LabelledMap

    @property
    @abstractmethod
    def blank(self) -> bool:
        """Whether no pair has been learnt."""

    @abstractmethod
    def begin(self) -> Notes: ...

    @abstractmethod
    def note(self, notes: Notes, audio: Frame | None, visual: Frame | None, learning: bool) -> None: ...

    @abstractmethod
    def unsee(self, notes: Notes) -> None: ...

    @abstractmethod
    def judge(self, notes: Notes, first: bool) -> Verdict:
        """Needs a frame to have been noted. `turn` and `reason` are set for an object that was only heard.
        `first` says that this is the first verdict on its sound."""

    @abstractmethod
    def learn(self, notes: Notes) -> None: ...

    @abstractmethod
    def looks(self) -> Floats:
        """For each node, how many looks it stands for."""

    @abstractmethod
    def shares(self) -> Floats:
        """For each sound, the chance of each look."""

    @abstractmethod
    def tables(self) -> dict[str, Floats]: ...
