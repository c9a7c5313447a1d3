"""Changes settings in a config file, and leaves everything else in it as the user typed it."""

import codecs
import os
import re
import tomllib
from collections.abc import Iterator, Mapping, MutableMapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import Comment, Table, Whitespace

from avheadd.config import Config
from avheadd.config.reading import parse, read_text
from avheadd.errors import ConfigError
from avheadd.files import dated_path, write_atomically

# By dotted name. A Section or a mapping replaces the whole table, and None removes the setting or table.
Changes = Mapping[str, Any]

NEW_FILE_MODE = 0o664


def check_writable(path: Path) -> None:
    """Call this before the user spends time on something that could then not be saved."""
    path = path.resolve()
    folder = next(parent for parent in path.parents if parent.exists())
    for place in (folder, path) if path.exists() else (folder,):
        if not os.access(place, os.W_OK):
            raise ConfigError(
                f"You may not write to {place}. If the service owns it, join its group with `sudo usermod -aG avheadd "
                "$USER` and log in again. Otherwise change its permissions, or name another file with --config."
            )
    if path.exists() and os.geteuid() != 0 and _only_the_group_shares(path.stat()):
        raise ConfigError(f"Saving {path} would shut its group out, as you are not a member. Join it, or use sudo.")


def _only_the_group_shares(file: os.stat_result) -> bool:
    group_may_do_more = (file.st_mode >> 3) & ~file.st_mode & 0o6
    return bool(group_may_do_more) and file.st_gid not in (os.getegid(), *os.getgroups())


def preview(path: Path, changes: Changes, defaults: Mapping[str, Any] | None = None) -> str:
    """The text that `write_settings` would save, checked as the daemon would check it."""
    text = read_text(path) if path.exists() else ""
    if not _is_toml(text):
        parse(text, Config, path)  # raises, with the line
    changed = edited(text, changes, path)
    parse(changed, Config, f"{path} is unchanged, because the new settings don't fit it", defaults)
    return changed


def _is_toml(text: str) -> bool:
    try:
        tomllib.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def write_settings(path: Path, changes: Changes, defaults: Mapping[str, Any] | None = None) -> Path | None:
    """Saves the changes in one step, making the file if need be. Returns the backup, if there was a file to keep."""
    check_writable(path)
    content = preview(path, changes, defaults).encode()
    if path.exists() and path.read_bytes().startswith(codecs.BOM_UTF8):
        content = codecs.BOM_UTF8 + content
    return replace_config(path, content)


def replace_config(path: Path, content: bytes) -> Path | None:
    """Saves a whole new text in one step. Returns the backup, if there was a file to keep."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    backup = None
    if path.exists():
        backup = dated_path(path.with_name(f"{path.name}.bak"))
        write_atomically(backup, path.read_bytes(), path.stat().st_mode & 0o777)
    write_atomically(path, content, NEW_FILE_MODE)
    return backup


def edited(text: str, changes: Changes, origin: Path | str = "The config") -> str:
    """A new table goes at the end. A table that exists keeps its place, and its comments."""
    crlf = "\n" in text and text.count("\n") == text.count("\r\n")
    text = text.replace("\r\n", "\n") if crlf else text
    for name, value in changes.items():
        keys, plain = name.split("."), _plain(value)
        wanted = _with(tomllib.loads(text), keys, plain)
        result = next((result for result in _attempts(text, keys, plain) if _means(result, wanted)), None)
        if result is None:
            table = ".".join(keys if isinstance(plain, dict) else keys[:-1])
            raise ConfigError(f"{origin} is laid out so that {name} can't be set. Give [{table}] a heading of its own.")
        text = result
    return text.replace("\n", "\r\n") if crlf else text


def _plain(value: Any) -> Any:
    """Lists, tables and scalars, as tomllib would give them."""
    value = msgspec.to_builtins(value, enc_hook=lambda number: number.tolist())
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items() if item is not None}
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value


def _with(table: dict[str, Any], keys: list[str], value: Any) -> dict[str, Any]:
    if len(keys) > 1:
        value = _with(table.get(keys[0], {}), keys[1:], value)
    return {key: item for key, item in (table | {keys[0]: value}).items() if item is not None}


def _means(text: str, wanted: dict[str, Any]) -> bool:
    return _is_toml(text) and _pruned(tomllib.loads(text)) == _pruned(wanted)


def _pruned(table: dict[str, Any]) -> dict[str, Any]:
    pruned = {key: _pruned(item) if isinstance(item, dict) else item for key, item in table.items()}
    return {key: item for key, item in pruned.items() if item != {}}


def _attempts(text: str, keys: list[str], value: Any) -> Iterator[str]:
    """TOML has several ways to spell a table, and each forbids some ways of adding to it. The tidiest comes first."""
    yield text
    if value is not None:
        yield "\n\n".join(filter(None, (text.rstrip("\n"), tomlkit.dumps(_with({}, keys, value)))))
    try:
        document = tomlkit.parse(text)
        _set(document, keys, value)
    except TOMLKitError:
        return
    heading = rf"^[ \t]*\[\s*{re.escape('.'.join(keys))}(\.[\w.]+)?\s*\].*\n?"
    yield re.sub(heading, "", document.as_string(), flags=re.MULTILINE) if value is None else document.as_string()


def _set(table: MutableMapping[str, Any], keys: list[str], value: Any) -> None:
    key, old = keys[0], table.get(keys[0])
    if isinstance(old, MutableMapping) and len(keys) > 1:
        _set(old, keys[1:], value)
    elif isinstance(old, MutableMapping) and isinstance(value, dict):
        for inner in dict.fromkeys([*value, *old]):
            _set(table[key], [inner], value.get(inner))
    elif value is None and isinstance(old, Table):  # emptied, as removing it would take the next table's comments
        for inner in list(old):
            _set(old, [inner], None)
    elif value is None:
        table.pop(key, None)
    elif old is None:
        with _before_closing_comments(table):
            table[key] = _with({}, keys, value)[key]
    elif old != value:
        table[key] = value


@contextmanager
def _before_closing_comments(table: object) -> Iterator[None]:
    """The comments that end a table usually introduce the next one, so a new setting goes above them."""
    body = table.value.body if isinstance(table, Table) else []
    closing = []
    while body and isinstance(body[-1][1], Comment | Whitespace):
        closing.append(body.pop())
    yield
    body.extend(reversed(closing))
