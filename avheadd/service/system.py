"""The system's own tools, and the account of whoever called `sudo`."""

import contextlib
import grp
import os
import pwd
import shlex
import subprocess
from pathlib import Path
from typing import Any

from avheadd import paths
from avheadd.errors import AvheaddError
from avheadd.service.layout import NAME

SEARCH_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"


def call(*command: str | Path, **options: Any) -> None:
    words = list(map(str, command))
    try:
        result = subprocess.run(words, capture_output=True, text=True, env={"PATH": SEARCH_PATH}, cwd="/", **options)
    except FileNotFoundError:
        raise AvheaddError(f"There is no `{words[0]}` here. Without systemd, start `avheadd run` yourself.") from None
    if result.returncode:
        raise AvheaddError(f"`{shlex.join(words)}` failed: {result.stderr.strip()}\nMend that, and run this again.")


def systemd_is_running() -> bool:
    return Path("/run/systemd/system").is_dir()


def reread_definitions() -> None:
    if systemd_is_running():
        call("systemctl", "daemon-reload")
    if Path("/run/udev/control").exists():
        call("udevadm", "control", "--reload")
        call("udevadm", "trigger", "--subsystem-match=usb-serial", "--subsystem-match=tty")


def remove_account() -> None:
    for look_up, tool in ((pwd.getpwnam, "userdel"), (grp.getgrnam, "groupdel")):
        with contextlib.suppress(KeyError):
            look_up(NAME)
            call(tool, NAME)


def caller() -> pwd.struct_passwd:
    """Whoever ran `sudo`, or else root."""
    try:
        return pwd.getpwnam(os.environ["SUDO_USER"])
    except KeyError:
        return pwd.getpwuid(0)


def admit(user: pwd.struct_passwd) -> list[str]:
    if user.pw_uid == 0 or user.pw_name in grp.getgrnam(NAME).gr_mem:
        return []
    call("usermod", "--append", "--groups", NAME, user.pw_name)
    return [f"Added {user.pw_name} to the group {NAME}. That takes effect at the next login."]


def adopt_head(user: pwd.struct_passwd) -> list[str]:
    """From now on the service's config and state are the default, and would hide those that the user has made."""
    home = Path(user.pw_dir)
    config, state = home / ".config" / NAME, home / ".local" / "state" / NAME
    if os.path.lexists(paths.SERVICE_CONFIG) or not (config / paths.SERVICE_CONFIG.name).exists():
        return []
    notes = []
    for source, destination in ((state, paths.SERVICE_STATE), (config, paths.SERVICE_CONFIG.parent)):
        if source.is_dir() and not any(destination.iterdir()):
            # As the user, so that a link in these folders leads nowhere that they couldn't go.
            copy = "cp", "--recursive", "--dereference", "--no-preserve=mode", "--no-target-directory"
            call(*copy, source, destination, user=user.pw_uid, group=NAME, extra_groups=[user.pw_gid], umask=0o007)
            notes.append(f"Copied {source} to {destination}, which is used from now on.")
    return notes
