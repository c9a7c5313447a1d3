from typing import Annotated

import msgspec

from avheadd.config.section import Section, about


class Classify(Section, frozen=True, kw_only=True):
    """The built-in classifiers."""

    enabled: Annotated[bool, about("Whether they run.")] = True
    models: Annotated[
        str, about("The folder that `avheadd models fetch` fills. A relative path starts at the state folder.")
    ] = "models"
    yamnet: Annotated[bool, about("Name everyday sounds, once that model has been fetched.")] = True
    faces: Annotated[bool, about("Find faces, once that model has been fetched.")] = True
    face_detail: Annotated[
        int,
        about(
            "The picture's width in pixels when looking for faces. More sees further, and costs more.", ge=160, le=1920
        ),
    ] = 480
    classes: Annotated[
        dict[Annotated[str, about("", min_length=1, max_length=64)], tuple[str, ...]],
        about(
            "Changes to the list that `avheadd models classes` prints: a label, and the names of YAMNet's that count "
            "as it. An empty list removes the label.",
            max_length=500,
        ),
    ] = msgspec.field(default_factory=dict)
