"""Turns parsed TOML into sections, with errors that name the setting and suggest the right one."""

import difflib
import math
from collections.abc import Iterator
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from avheadd.config.section import Section
from avheadd.errors import ConfigError
from avheadd.units import SUFFIXES, parse_quantity

S = TypeVar("S", bound=Section)

_UNIT_NAMES = {"m": "metres", "s": "seconds", "deg": "degrees", "Hz": "hertz"}
_TOML_TYPES = {"`str`": "text", "`int`": "a whole number", "`float`": "a number", "`bool`": "true or false",
               "`array`": "a [list]", "`object`": "a [section]", " | null": ""}  # fmt: skip


def validate(document: dict[str, Any], kind: type[S]) -> S:
    root = inspect.type_info(kind)
    try:
        return msgspec.convert(_Checker(root).check(document, root, ""), kind)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at `$.")
        for python, toml in _TOML_TYPES.items():
            problem = problem.replace(python, toml)
        raise ConfigError(f"{place.rstrip('`')}: {problem}" if place else problem) from None


def unwrap(kind: inspect.Type) -> tuple[inspect.Type, str, str]:
    """The type without its annotation or `| None`, then the description and the unit that `about` gave it."""
    description = unit = ""
    while True:
        if isinstance(kind, inspect.Metadata):
            description = description or (kind.extra_json_schema or {}).get("description", "")
            unit = unit or (kind.extra or {}).get("unit", "")
            kind = kind.type
        elif isinstance(kind, inspect.UnionType) and kind.includes_none and len(kind.types) == 2:
            kind = next(member for member in kind.types if not isinstance(member, inspect.NoneType))
        else:
            return kind, description, unit


def settings(kind: inspect.Type, prefix: str = "") -> Iterator[tuple[str, inspect.Field]]:
    """Every section and setting below `kind`, by its dotted name."""
    section = unwrap(kind)[0]
    if isinstance(section, inspect.StructType):
        for field in section.fields:
            yield prefix + field.encode_name, field
            yield from settings(field.type, f"{prefix}{field.encode_name}.")


def describe_range(kind: inspect.IntType | inspect.FloatType) -> str:
    if kind.ge is not None and kind.le is not None:
        return f"{kind.ge:.10g} to {kind.le:.10g}"
    words = {"at least": kind.ge, "above": kind.gt, "at most": kind.le, "below": kind.lt}
    return " and ".join(f"{word} {limit:.10g}" for word, limit in words.items() if limit is not None)


def _within(value: float, kind: inspect.IntType | inspect.FloatType) -> bool:
    return (
        (kind.ge is None or value >= kind.ge)
        and (kind.gt is None or value > kind.gt)
        and (kind.le is None or value <= kind.le)
        and (kind.lt is None or value < kind.lt)
    )


def _closest(word: str, choices: list[str]) -> str | None:
    alike = difflib.get_close_matches(word.lower(), choices, n=1) or [c for c in choices if word.lower() in c]
    return alike[0] if alike else None


class _Checker:
    """Does what msgspec doesn't: units, and advice. Values of the wrong type pass through, for msgspec to refuse."""

    def __init__(self, root: inspect.Type) -> None:
        self._root = root

    def check(self, value: Any, annotated: inspect.Type, name: str) -> Any:
        kind, _, unit = unwrap(annotated)
        match kind:
            case inspect.StructType() if isinstance(value, dict):
                return self._section(value, kind, f"{name}." if name else "")
            case inspect.TupleType() if isinstance(value, list) and len(value) == len(kind.item_types):
                return [self.check(item, of, name) for item, of in zip(value, kind.item_types, strict=True)]
            case inspect.VarTupleType() | inspect.ListType() if isinstance(value, list):
                return [self.check(item, kind.item_type, f"{name}[{index}]") for index, item in enumerate(value)]
            case inspect.IntType() | inspect.FloatType():
                return self._number(value, kind, unit, name)
            case inspect.LiteralType() if value not in kind.values:
                choices = [str(choice) for choice in kind.values]
                guess = _closest(str(value), choices)
                advice = f' Did you mean "{guess}"?' if guess else ""
                raise ConfigError(f"{name} = {value!r} is not one of {', '.join(choices)}.{advice}")
        return value

    def _section(self, table: dict[str, Any], kind: inspect.StructType, prefix: str) -> dict[str, Any]:
        fields = {field.encode_name: field for field in kind.fields}
        for key in table:
            if key not in fields:
                raise ConfigError(f"{prefix}{key} is not a setting. {self._advice(key, list(fields), prefix)}")
        for key, field in fields.items():
            if field.required and key not in table:
                raise ConfigError(f"{prefix}{key} is missing, and has no default. Add it: {unwrap(field.type)[1]}")
        return {key: self.check(value, fields[key].type, prefix + key) for key, value in table.items()}

    def _advice(self, key: str, siblings: list[str], prefix: str) -> str:
        if guess := _closest(key, siblings):
            return f"Did you mean {prefix}{guess}?"
        if homes := [name.rpartition(".")[0] for name, field in settings(self._root) if field.encode_name == key]:
            return f"It belongs {' or '.join(f'under [{home}]' if home else 'at the top' for home in homes)}."
        return f"The choices there are {', '.join(siblings)}."

    def _number(self, value: Any, kind: inspect.IntType | inspect.FloatType, unit: str, name: str) -> Any:
        typed = value
        if isinstance(value, str) and unit in SUFFIXES:
            try:
                value = parse_quantity(value, unit)
            except ValueError as error:
                raise ConfigError(f"{name}: {error}.") from None
        if isinstance(value, bool) or not isinstance(value, int | float):
            return value
        if abs(value) > 2**63 or math.isnan(value):
            raise ConfigError(f"{name} must be an ordinary, finite number.")
        if not _within(value, kind):
            advice = f" It is in {_UNIT_NAMES[unit]}." if unit in _UNIT_NAMES else ""
            for suffix, scale in SUFFIXES.get(unit, {}).items():
                if typed is value and _within(value * scale, kind):
                    advice += f' For {value:g} {suffix}, write {value * scale:g} or "{value:g}{suffix}".'
                    break
            raise ConfigError(f"{name} = {typed!r} is out of range: it must be {describe_range(kind)}.{advice}")
        return int(value) if isinstance(kind, inspect.IntType) and value == int(value) else value
