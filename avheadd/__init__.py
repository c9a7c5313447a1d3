"""Audio-visual attention for a robot head."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from avheadd.audio.locator import Locator
    from avheadd.client import Client
    from avheadd.fusion.mfi import MFI
    from avheadd.fusion.msom import MSOM
    from avheadd.video.blobs import find_blobs

__version__ = "0.1.0"
__all__ = ["MFI", "MSOM", "Client", "Locator", "find_blobs"]

_HOMES = {
    "Client": "avheadd.client",
    "Locator": "avheadd.audio.locator",
    "MFI": "avheadd.fusion.mfi",
    "MSOM": "avheadd.fusion.msom",
    "find_blobs": "avheadd.video.blobs",
}


def __getattr__(name: str) -> object:
    """Imports on first use, so that each worker and command loads only what it needs."""
    if name not in _HOMES:
        raise AttributeError(f"module 'avheadd' has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(_HOMES[name]), name)
    return value
