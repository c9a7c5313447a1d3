"""Reads the config, and other TOML files declared as sections."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from avheadd.config import FORMAT_VERSION, Config
from avheadd.config.validation import S, validate
from avheadd.errors import ConfigError
from avheadd.files import read_limited

MAX_BYTES = 256 * 1024
QUOTED_CHARACTERS = 80


def read_text(path: Path) -> str:
    try:
        return read_limited(path, MAX_BYTES, "Check the path.", ConfigError).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise ConfigError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None


def merged(under: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    result = dict(under)
    for key, value in over.items():
        both_tables = isinstance(value, Mapping) and isinstance(under.get(key), Mapping)
        result[key] = merged(under[key], value) if both_tables else value
    return result


def _advice(line: str) -> str:
    if stray := next((character for character in line if not character.isprintable() and character != "\t"), None):
        return f"{stray!r} is an invisible character. Type the line again, in a plain text editor."
    return 'Each line is a [section] or name = value. Text needs straight quotes, as in "60s", and decimals a point.'


def parse(text: str, kind: type[S], origin: Path | str, defaults: Mapping[str, Any] | None = None) -> S:
    """`defaults` lie under the text's settings, table by table. `origin` names the text in errors."""
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        place = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1].rstrip()[:QUOTED_CHARACTERS] if place else ""
        raise ConfigError(f"{origin} is not valid TOML: {error}{line and f' in {line!r}'}. {_advice(line)}") from None
    version = document.get("version")
    if kind is Config and isinstance(version, int) and version > FORMAT_VERSION:
        raise ConfigError(f"{origin} is in format {version}, from a newer avheadd. Upgrade avheadd.")
    try:
        return validate(merged(defaults or {}, document), kind)
    except ConfigError as error:
        raise ConfigError(f"{origin}: {error}") from None


def load_config(path: Path, defaults: Mapping[str, Any] | None = None) -> Config:
    if not path.exists():
        raise ConfigError(f"There is no config at {path}. Run `avheadd init` to write one, or try `avheadd run --sim`.")
    return parse(read_text(path), Config, path, defaults)
