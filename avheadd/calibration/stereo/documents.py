"""Reads another tool's calibration file as plain tables, whichever way it was saved."""

import io
import json
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import yaml

from avheadd.calibration import CalibrationError
from avheadd.files import read_limited
from avheadd.geometry.axes import Array

MAX_BYTES = 1 << 20

_OPENCV_HEADER = re.compile(r"^\s*%YAML.*$", re.MULTILINE)  # "%YAML:1.0" is no YAML
_MOST_NUMBERS = 16
_UNPARSABLE = (
    ValueError,
    RuntimeError,
    EOFError,
    yaml.YAMLError,
    ElementTree.ParseError,
    zipfile.BadZipFile,
    zlib.error,
)
_ACCEPTED = "OpenCV's YAML, XML, JSON or .npz, ROS's left.yaml and right.yaml, or Kalibr's camchain"


class Table:
    """Names are found whatever their case and underscores. `origin` names the table in errors."""

    def __init__(self, entries: Mapping[Any, Any], origin: str) -> None:
        self.origin = origin
        self.entries = entries
        self._names = {_plain(str(name)): name for name in entries}

    def find(self, *names: str) -> str | None:
        """The first of the names that is there, as the file spells it."""
        return next((self._names[plain] for plain in map(_plain, names) if plain in self._names), None)

    def word(self, *names: str) -> str:
        value = self.entries.get(self.find(*names), "")
        return "" if isinstance(value, dict | list) else str(value).strip('" ').lower()

    def table(self, name: str) -> "Table":
        entries = self.entries[self.find(name)]
        if not isinstance(entries, dict):
            raise self.error(f"{name} is empty or cut short")
        return Table(entries, f"{self.origin}, {name}")

    def numbers(self, names: tuple[str, ...], *counts: int) -> Array:
        """Flat. A matrix may be rows, one list, or a table with `data`."""
        if not (name := self.find(*names)):
            raise self.error(f"{names[0]} is missing")
        words = _flat(self.entries[name])
        if len(words) not in counts:
            expected = " or ".join(map(str, counts))
            raise self.error(f"{name} should have {expected} numbers, not {len(words) or 'what it has'}")
        try:
            values = np.array(words, dtype=float)
        except (TypeError, ValueError):
            values = np.array([np.nan])
        if not (np.abs(values) < 1e9).all():
            raise self.error(f"{name} holds something other than ordinary numbers with a decimal point")
        return values

    def error(self, problem: str) -> CalibrationError:
        return CalibrationError(f"{self.origin}: {problem}. Correct the file, or calibrate with --chessboard.")


def _plain(name: str) -> str:
    return name.lower().replace("_", "")


def _flat(value: Any) -> list[Any]:
    """Empty if there is far too much."""
    value = value.get("data") if isinstance(value, dict) else value
    if isinstance(value, np.ndarray):
        return value.ravel().tolist() if value.size <= _MOST_NUMBERS else []
    if not isinstance(value, list):
        return value.split() if isinstance(value, str) else [value]
    rows = [row if isinstance(row, list) else [row] for row in value[: _MOST_NUMBERS + 1]]
    items = [item for row in rows for item in row]
    return [] if any(isinstance(item, list | dict) for item in items) else items


def read_table(path: Path) -> Table:
    content = read_limited(path, MAX_BYTES, "Save the camera matrices alone, without maps.", CalibrationError)
    suffix = path.suffix.lower()
    try:
        entries = _arrays(content) if suffix == ".npz" else _parse(content.decode("utf-8-sig"), suffix)
    except UnicodeDecodeError:
        raise CalibrationError(f"{path} is not UTF-8 text. Give {_ACCEPTED}, unpacked and saved as UTF-8.") from None
    except _UNPARSABLE as error:
        raise CalibrationError(f"{path} can't be parsed: {' '.join(str(error).split())}. Give {_ACCEPTED}.") from None
    if not entries or not isinstance(entries, dict):
        raise unknown_kind(str(path))
    return Table(entries, str(path))


def unknown_kind(origin: str) -> CalibrationError:
    return CalibrationError(f"{origin} holds no camera calibration that we know. Give {_ACCEPTED}.")


def _arrays(content: bytes) -> dict[str, Any]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        small = [member.filename for member in archive.infolist() if member.file_size < 1024]
        return {Path(name).stem: np.lib.format.read_array(archive.open(name)) for name in small}


def _parse(text: str, suffix: str) -> Any:
    text = "\n".join(unicodedata.normalize("NFKC", text).strip().splitlines())
    if text.startswith("<"):
        return _element(ElementTree.fromstring(text))
    if suffix == ".json":
        return json.loads(text, object_pairs_hook=_unique)
    documents = [each for each in yaml.load_all(_OPENCV_HEADER.sub("", text), _Loader) if isinstance(each, dict)]
    return _unique([entry for document in documents for entry in document.items()])  # OpenCV appends documents


def _element(element: ElementTree.Element) -> Any:
    return {child.tag: _element(child) for child in element} if len(element) else element.text or ""


def _unique(entries: list[tuple[Any, Any]]) -> dict[Any, Any]:
    table: dict[Any, Any] = {}
    for name, value in entries:
        if str(name) in table:
            raise ValueError(f"{name} is given twice")
        table[str(name)] = value
    return table


class _Loader(yaml.BaseLoader):
    """Leaves every value as text, and so ignores OpenCV's tags."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        return _unique([(name.value, self.construct_object(value, deep)) for name, value in node.value])
