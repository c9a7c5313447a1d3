"""What every part of the config is declared with."""

from typing import Any

import msgspec


class Section(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A table in a TOML file. Rules that span settings go in `__post_init__`, which raises ValueError."""


def about(description: str, unit: str = "", **limits: Any) -> msgspec.Meta:
    """One setting's row in the table that validation, errors and the reference docs are made from.

    With a `unit` of `units.SUFFIXES`, users may also write "60s" or "16cm". `limits` are msgspec's: ge, le, ...
    """
    return msgspec.Meta(description=description, extra={"unit": unit} if unit else None, **limits)


Point = tuple[float, float, float]
