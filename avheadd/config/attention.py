from typing import Annotated, Literal

from avheadd.config.section import Section, about


class Attention(Section, frozen=True, kw_only=True):
    """When a look is worth it."""

    policy: Annotated[Literal["curious", "paper", "always"], about("The turn rule.")] = "curious"
