"""The neural models' files: what they are, where they are kept, and fetching them."""

import hashlib
import http.client
import urllib.request
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from avheadd.config.classify import Classify
from avheadd.errors import AvheaddError
from avheadd.files import write_atomically

TIMEOUT_S = 30
CHUNK_BYTES = 1 << 16
READABLE_BY_ALL = 0o664


class Model(NamedTuple):
    name: str
    what: str
    file: str
    url: str
    size: int
    sha256: str

    def is_in(self, content: bytes) -> bool:
        return hashlib.sha256(content).hexdigest() == self.sha256

    def is_at(self, path: Path) -> bool:
        return path.is_file() and path.stat().st_size == self.size and self.is_in(path.read_bytes())


YAMNET = Model(
    "yamnet",
    "everyday sounds (Google, Apache-2.0)",
    "yamnet.tflite",
    "https://tfhub.dev/google/lite-model/yamnet/classification/tflite/1?lite-format=tflite",
    4_126_810,
    "10c95ea3eb9a7bb4cb8bddf6feb023250381008177ac162ce169694d05c317de",
)
YUNET = Model(
    "yunet",
    "faces (OpenCV, MIT)",
    "yunet.onnx",
    "https://huggingface.co/opencv/face_detection_yunet/resolve/main/face_detection_yunet_2023mar.onnx",
    232_589,
    "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
)
MODELS = (YAMNET, YUNET)


def models_folder(settings: Classify, state_dir: Path) -> Path:
    return state_dir / Path(settings.models).expanduser()


def installed(model: Model, folder: Path) -> Path | None:
    """The model's file, or None if it hasn't been fetched."""
    path = folder / model.file
    try:
        if not path.exists():
            return None
        if model.is_at(path):
            return path
    except OSError as error:
        raise AvheaddError(f"Can't read {path}: {error.strerror}. Mend its permissions.") from None
    raise AvheaddError(f"{path} is damaged. Run `avheadd models fetch`.")


def fetch(model: Model, folder: Path, source: str | None, advance: Callable[[int], None]) -> None:
    """From its maker, or from `source`: a folder that holds it under any name, or the address of a mirror."""
    folder.mkdir(parents=True, exist_ok=True)
    if source is None:
        content = _download(model, model.url, advance)
    elif urlsplit(source).scheme in ("http", "https"):
        content = _download(model, f"{source.rstrip('/')}/{model.file}", advance)
    else:
        content = _find(model, Path(source))
    write_atomically(folder / model.file, content, READABLE_BY_ALL)


def _download(model: Model, url: str, advance: Callable[[int], None]) -> bytes:
    advice = f"Try again, or download {model.url} elsewhere and use --from FOLDER."
    content = bytearray()
    try:
        with urllib.request.urlopen(url, timeout=TIMEOUT_S) as response:
            while len(content) <= model.size and (chunk := response.read(CHUNK_BYTES)):
                content += chunk
                advance(len(chunk))
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise AvheaddError(f"Can't download {url}: {getattr(error, 'reason', error)}. {advice}") from None
    if not model.is_in(bytes(content)):
        raise AvheaddError(f"{url} didn't give the expected file, so nothing was saved. {advice}")
    return bytes(content)


def _find(model: Model, source: Path) -> bytes:
    for path in source.iterdir() if source.is_dir() else [source]:
        if model.is_at(path):
            return path.read_bytes()
    raise AvheaddError(f"{source} holds no file with {model.name}'s SHA-256. Download it from {model.url}")
