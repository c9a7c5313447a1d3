"""Where things live by default, for the service and for a user's own daemon."""

import os
import tempfile
from pathlib import Path

from avheadd.errors import AvheaddError

SERVICE_CONFIG = Path("/etc/avheadd/avheadd.toml")
SERVICE_STATE = Path("/var/lib/avheadd")
SERVICE_RUNTIME = Path("/run/avheadd")


def _xdg(variable: str, usual: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / usual) / "avheadd"


def default_config() -> Path:
    """The service's config once it is installed, otherwise the user's."""
    return SERVICE_CONFIG if SERVICE_CONFIG.parent.is_dir() else _xdg("XDG_CONFIG_HOME", ".config") / "avheadd.toml"


def default_state(config: Path) -> Path:
    """Where the head that `config` describes keeps what it has learnt."""
    return SERVICE_STATE if config.resolve() == SERVICE_CONFIG.resolve() else _xdg("XDG_STATE_HOME", ".local/state")


def user_data() -> Path:
    return _xdg("XDG_DATA_HOME", ".local/share")


def user_runtime() -> Path:
    """The folder for this user's sockets, made if need be."""
    base = os.environ.get("XDG_RUNTIME_DIR")
    folder = Path(base, "avheadd") if base else Path(tempfile.gettempdir(), f"avheadd-{os.getuid()}")
    folder.mkdir(mode=0o750, parents=True, exist_ok=True)
    if folder.lstat().st_uid != os.getuid():
        raise AvheaddError(f"{folder} belongs to another user. Remove it, or set XDG_RUNTIME_DIR to a folder of yours.")
    return folder
