from typing import Annotated

from avheadd.config.section import Section, about


class Classify(Section, frozen=True, kw_only=True):
    """The built-in classifiers."""

    enabled: Annotated[bool, about("Whether they run.")] = True
