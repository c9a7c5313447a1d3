"""A topic as a CSV table. A message has a row for each of its sources, blobs, objects or scores, and at least one."""

import csv
import io
from collections.abc import Callable, Iterable
from typing import Any, BinaryIO

import msgspec
from msgspec import inspect

from avheadd.config.validation import unwrap
from avheadd.messages.base import Message
from avheadd.units import SECOND

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")

Cells = Callable[[Any], list[object]]


def _text(value: str | None) -> list[object]:
    """A spreadsheet would run a label that looks like a formula."""
    return [f"'{value}" if value and value.startswith(FORMULA_STARTS) else value]


def _joined(parts: list[tuple[list[str], Cells]], split: Callable[[Any], Iterable[Any]]) -> tuple[list[str], Cells]:
    names, makers = [name for names, _ in parts for name in names], [cells for _, cells in parts]

    def cells(value: Any) -> list[object]:
        if value is None:
            return [None] * len(names)
        return [cell for make, item in zip(makers, split(value), strict=True) for cell in make(item)]

    return names, cells


def _fields(fields: list[inspect.Field], prefix: str = "") -> tuple[list[str], Cells]:
    parts = [_columns(field.type, prefix + field.name) for field in fields]
    return _joined(parts, lambda record: [getattr(record, field.name) for field in fields])


def _columns(annotated: inspect.Type, name: str, outermost: bool = False) -> tuple[list[str], Cells]:
    """The columns of a value of that type, and the function that fills them."""
    match kind := unwrap(annotated)[0]:
        case inspect.StructType():
            return _fields(list(kind.fields), "" if outermost else f"{name}_")
        case inspect.TupleType():
            return _joined([_columns(item, f"{name}_{index}") for index, item in enumerate(kind.item_types)], iter)
        case inspect.StrType():
            return [name], _text
        case inspect.BoolType():
            return [name], lambda value: [None if value is None else int(value)]
        case inspect.IntType() | inspect.FloatType() | inspect.LiteralType():
            return [name], lambda value: [value]
    return [name], lambda value: [None if value is None else msgspec.json.encode(value).decode()]


class Table:
    """`time_s` counts from `start`."""

    def __init__(self, file: BinaryIO, kind: type[Message], start: int) -> None:
        self._text = io.TextIOWrapper(file, "utf-8", newline="")
        self._csv, self._start = csv.writer(self._text), start
        info = inspect.type_info(kind)
        assert isinstance(info, inspect.StructType)
        self._listed = next((f for f in info.fields if _holds_many(f.type)), None)
        shared, self._shared_cells = _fields([field for field in info.fields if field is not self._listed])
        own, self._own_cells = _item_columns(self._listed) if self._listed else _joined([], iter)
        self._csv.writerow(["time_s", *shared, *own])

    def write(self, message: Message) -> None:
        shared = [f"{(message.t - self._start) / SECOND:.6f}", *self._shared_cells(message)]
        many = getattr(message, self._listed.name) if self._listed else ()
        items: list[object] = list(many.items() if isinstance(many, dict) else enumerate(many))
        self._csv.writerows(shared + self._own_cells(item) for item in items or [None])

    def close(self) -> None:
        self._text.detach()


def _holds_many(annotated: inspect.Type) -> bool:
    return isinstance(unwrap(annotated)[0], inspect.ListType | inspect.DictType)


def _item_columns(field: inspect.Field) -> tuple[list[str], Cells]:
    """For an item of a list or map, with its `index` or `name`."""
    kind = unwrap(field.type)[0]
    if isinstance(kind, inspect.DictType):
        return _joined([(["name"], _text), _columns(kind.value_type, field.name, outermost=True)], iter)
    assert isinstance(kind, inspect.ListType)
    return _joined([_columns(inspect.IntType(), "index"), _columns(kind.item_type, field.name, outermost=True)], iter)
