"""What classifiers publish."""

from typing import Annotated, Literal

from msgspec import Meta

from avheadd.messages.base import Message, Record, Vector

Label = Annotated[str, Meta(min_length=1, max_length=64)]
ClassScores = Annotated[dict[Label, Annotated[float, Meta(ge=0, le=1)]], Meta(max_length=600)]


class Scores(Message, kw_only=True):
    """A classifier's opinion of what was captured from `t_start` to `t`."""

    modality: Literal["audio", "visual"]
    scores: ClassScores  # empty for "unknown"
    t_start: int
    source: int | None = None  # the id of a sound source or blob; without it, the foremost one in that interval
    classifier: Label = "outside"


class Face(Record):
    id: int
    uvd: Vector
    position: Vector  # head frame
    score: float
    left_box: tuple[float, float, float, float]  # x, y, width and height in each picture
    right_box: tuple[float, float, float, float]


class Faces(Message, kw_only=True):
    faces: list[Face]
