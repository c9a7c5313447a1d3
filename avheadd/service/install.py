"""`avheadd install` and its undoing. Both can be repeated, and both yield a line for the user at each step."""

import os
import shlex
import shutil
import site
import sys
from collections.abc import Iterator
from pathlib import Path

from avheadd import paths
from avheadd.errors import AvheaddError
from avheadd.files import write_atomically
from avheadd.service import system
from avheadd.service.copying import Track
from avheadd.service.layout import AT_BOOT, NAME, PACKAGE, SYSTEM_FILES, SYSUSERS, TMPFILES, UNIT, shipped, under
from avheadd.service.program import place_program, remove_program

LIVE = Path("/")
KEPT = (paths.SERVICE_CONFIG.parent, paths.SERVICE_STATE)


def install(root: Path, track: Track) -> Iterator[str]:
    """Under any other `root` than /, only the files are placed. They make the user and the folders at boot."""
    if root == LIVE:
        _require_root("install")
        system.call("systemctl", "--version")
    os.umask(0o022)
    yield from place_program(root, track)
    yield from _place_system_files(root)
    if root == LIVE:
        yield from _activate()


def uninstall(root: Path, purge: bool) -> Iterator[str]:
    unit = under(root, SYSTEM_FILES[UNIT])
    if root == LIVE:
        _require_root("install", "--purge" if purge else "--undo")
        if system.systemd_is_running() and unit.exists():
            system.call("systemctl", "stop", UNIT)
    for path in (AT_BOOT, *SYSTEM_FILES.values()):
        under(root, path).unlink(missing_ok=True)
    if root == LIVE:
        system.reread_definitions()
    if purge:
        for folder in filter(Path.exists, (under(root, path) for path in KEPT)):
            shutil.rmtree(folder)
        if root == LIVE:
            system.remove_account()
    remove_program(root)  # last, since it may be what is running
    yield "Removed the service."
    if purge:
        yield f"Deleted {KEPT[0]}, {KEPT[1]} and the user {NAME}."
    else:
        yield f"Kept {KEPT[0]}, {KEPT[1]} and the user {NAME}. --purge deletes them."


def _require_root(*arguments: str) -> None:
    """sudo has its own PATH and home, so the command is spelt out."""
    if os.geteuid():
        in_user_site = PACKAGE.is_relative_to(Path(site.getusersitepackages()).resolve())
        setting = ["env", f"PYTHONUSERBASE={site.getuserbase()}"] if in_user_site else []
        command = shlex.join(["sudo", *setting, sys.executable, "-m", NAME, *arguments])
        raise AvheaddError(f"This changes the system, so it needs root. Run: {command}")


def _place_system_files(root: Path) -> Iterator[str]:
    first_time = not os.path.lexists(under(root, SYSTEM_FILES[UNIT]))
    for name, path in SYSTEM_FILES.items():
        under(root, path).parent.mkdir(parents=True, exist_ok=True)
        if under(root, path).is_symlink():  # to /dev/null, by `systemctl mask` or by hand
            yield f"Left {path} as it was: it is a link."
        else:
            write_atomically(under(root, path), (shipped("systemd") / name).read_bytes(), 0o644)
            yield f"Wrote {path}"
    link = under(root, AT_BOOT)
    if first_time and not link.is_symlink():  # an upgrade doesn't undo `systemctl disable`
        link.parent.mkdir(exist_ok=True)
        link.symlink_to(SYSTEM_FILES[UNIT])
        yield "The service starts at boot."


def _activate() -> Iterator[str]:
    """Starts nothing that wasn't running: the head moves when its owner says so."""
    system.call("systemd-sysusers", SYSUSERS)
    system.call("systemd-tmpfiles", "--create", TMPFILES)
    yield from system.admit(system.caller())
    yield from system.adopt_head(system.caller())
    system.reread_definitions()
    if not paths.SERVICE_CONFIG.exists():
        yield f"There is no {paths.SERVICE_CONFIG} yet. Next: `sudo avheadd init`, then `sudo systemctl start avheadd`."
    elif not system.systemd_is_running():
        yield f"It uses {paths.SERVICE_CONFIG}. systemd isn't running here, so it can't be started now."
    elif paths.SERVICE_RUNTIME.exists():
        system.call("systemctl", "try-restart", UNIT)
        yield f"Restarted the service, on {paths.SERVICE_CONFIG}."
    else:
        yield f"It uses {paths.SERVICE_CONFIG}. Next: `sudo systemctl start avheadd`."
