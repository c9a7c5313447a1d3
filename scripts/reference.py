"""Writes the reference tables of docs/ from the declarations in the code: `make docs`. A test checks them.

Each page keeps whatever stands above its marker.
"""

import inspect
import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, get_args

import msgspec
from msgspec import inspect as types

import avheadd
from avheadd.config import Config
from avheadd.config.validation import describe_range, unwrap
from avheadd.messages.base import Message
from avheadd.messages.requests import AnyRequest
from avheadd.messages.topics import TOPICS
from avheadd.sim.scene import Scene

DOCS = Path(__file__).resolve().parent.parent / "docs"
MARKER = "<!-- Written by `make docs` from here on. -->"
PLAIN = {
    types.StrType: "text",
    types.BoolType: "true or false",
    types.BytesType: "bytes",
    types.MemoryViewType: "bytes",
    types.AnyType: "anything",
}


def prose(thing: Any) -> str:
    return " ".join((thing.__doc__ or "").split())


def table(heads: list[str], rows: list[list[str]]) -> str:
    lines = [heads, ["---"] * len(heads), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines) + "\n"


def values(annotated: types.Type) -> str:
    kind, _, unit = unwrap(annotated)
    match kind:
        case types.IntType() | types.FloatType():
            words = describe_range(kind) or ("integer" if isinstance(kind, types.IntType) else "number")
            return f"{words} {unit}".strip()
        case types.LiteralType():
            return ", ".join(f"`{value}`" for value in kind.values)
        case types.UnionType():
            return " or ".join(values(member) for member in kind.types if not isinstance(member, types.NoneType))
        case types.TupleType():
            parts = [values(item) for item in kind.item_types]
            return f"{len(parts)} of: {parts[0]}" if len(set(parts)) == 1 else f"[{'; '.join(parts)}]"
        case types.VarTupleType() | types.ListType():
            return f"list of: {values(kind.item_type)}"
        case types.DictType():
            return f"map by name of: {values(kind.value_type)}"
        case types.StructType():
            return kind.cls.__name__
    return PLAIN[type(kind)]


def inner_struct(annotated: types.Type) -> types.StructType | None:
    kind = unwrap(annotated)[0]
    inner = getattr(kind, "item_type", None) or getattr(kind, "value_type", None)
    return kind if isinstance(kind, types.StructType) else inner and inner_struct(inner)


def default_of(field: types.Field) -> str:
    if field.required:
        return "required"
    value = field.default if field.default_factory is msgspec.NODEFAULT else field.default_factory()
    return "" if value is None else f"`{json.dumps(msgspec.to_builtins(value))}`"


def sections(kind: types.StructType, name: str, heading: str, written: dict[type, str]) -> Iterator[str]:
    yield f"## {heading}\n"
    if kind.cls in written:
        yield f"As {written[kind.cls]}.\n"
        return
    written[kind.cls] = heading
    plain = [field for field in kind.fields if not inner_struct(field.type)]
    yield f"{prose(kind.cls)}\n"
    if plain:
        rows = [[f"`{f.encode_name}`", default_of(f), values(f.type), unwrap(f.type)[1]] for f in plain]
        yield table(["Setting", "Default", "Values", "Meaning"], rows)
    for field in kind.fields:
        if inner := inner_struct(field.type):
            dotted = f"{name}.{field.encode_name}".lstrip(".")
            brackets = f"[{dotted}]" if unwrap(field.type)[0] is inner else f"[[{dotted}]]"
            yield from sections(inner, dotted, f"`{brackets}`", written)


def settings_page(root: type) -> Iterator[str]:
    return sections(types.type_info(root), "", "At the top", {})


def fields_of(struct: type, skipped: tuple[str, ...], written: set[type]) -> Iterator[str]:
    """A field's meaning is the comment beside it."""
    written.add(struct)
    comments = dict(re.findall(r"^    (\w+):.*?  # (.*)$", inspect.getsource(struct), re.MULTILINE))
    fields = [field for field in types.type_info(struct).fields if field.name not in skipped]
    if fields:
        rows = [[f"`{field.name}`", values(field.type) + nil(field), comments.get(field.name, "")] for field in fields]
        yield table(["Field", "Values", "Meaning"], rows)
    for field in fields:
        if (inner := inner_struct(field.type)) and inner.cls not in written:
            yield f"**{inner.cls.__name__}** {prose(inner.cls)}".strip() + "\n"
            yield from fields_of(inner.cls, (), written)


def nil(field: types.Field) -> str:
    return ", or nil" if getattr(field.type, "includes_none", False) else ""


def messages_page() -> Iterator[str]:
    written: set[type] = set()
    yield f"## Every message\n\n{prose(Message)}\n"
    yield from fields_of(Message, (), written)
    for topic in TOPICS:
        if topic.channel == "public" or topic.name in ("pcm", "frames", "trace"):
            access = "" if topic.channel == "public" else " Sent only under a lease."
            yield (
                f"## `{topic.name}`\n\nFrom {' and '.join(topic.publishers)}. {prose(topic.kind)}{access}".strip()
                + "\n"
            )
            yield from fields_of(topic.kind, Message.__struct_fields__, written)
    yield "## Requests\n"
    for request in get_args(AnyRequest):
        yield f"### `{request.__struct_config__.tag}`\n\n{prose(request)} Permission: `{request.permission}`.\n"
        yield from fields_of(request, (), written)


def signature(function: Callable[..., Any]) -> str:
    parameters = [p.replace(annotation=p.empty) for p in inspect.signature(function).parameters.values()]
    return str(inspect.Signature([parameter for parameter in parameters if parameter.name != "self"]))


def python_page() -> Iterator[str]:
    for name in sorted(avheadd.__all__, key=str.lower):
        thing = getattr(avheadd, name)
        yield f"## `avheadd.{name}`\n\n`{name}{signature(thing)}`\n\n{inspect.getdoc(thing)}\n"
        members = {key: member for key, member in vars(thing).items() if not key.startswith("_")}
        rows = [
            [
                f"`{key}{signature(member) if inspect.isfunction(member) else ''}`",
                " ".join((member.__doc__ or "").split()),
            ]
            for key, member in members.items()
            if inspect.isfunction(member) or isinstance(member, property)
        ]
        if rows:
            yield table(["Member", "Does"], rows)


def pages() -> dict[Path, str]:
    bodies = {
        "config.md": settings_page(Config),
        "scenes.md": settings_page(Scene),
        "messages.md": messages_page(),
        "python.md": python_page(),
    }
    return {
        DOCS / name: "\n".join([(DOCS / name).read_text().partition(MARKER)[0] + MARKER + "\n", *body])
        for name, body in bodies.items()
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text)
