"""What the service consists of, and where each part goes."""

from pathlib import Path

NAME = "avheadd"  # of the unit, its user, its group and the distribution
UNIT = f"{NAME}.service"

PROGRAM = Path("/usr/local/lib/avheadd")  # launchers in bin/, and any copy of the installation in python/
COMMANDS = Path("/usr/local/bin")

SYSUSERS = Path("/etc/sysusers.d/avheadd.conf")
TMPFILES = Path("/etc/tmpfiles.d/avheadd.conf")
SYSTEM_FILES = {
    UNIT: Path("/etc/systemd/system") / UNIT,
    "avheadd.sysusers": SYSUSERS,
    "avheadd.tmpfiles": TMPFILES,
    "70-avheadd.rules": Path("/etc/udev/rules.d/70-avheadd.rules"),
}
AT_BOOT = Path("/etc/systemd/system/multi-user.target.wants") / UNIT  # the link that `systemctl enable` makes

PACKAGE = Path(__file__).resolve().parent.parent
SHIPPED_FOLDERS = ("firmware", "systemd")


def shipped(folder: str) -> Path:
    """A wheel has it inside the package, and a checkout beside it."""
    return PACKAGE / folder if (PACKAGE / folder).is_dir() else PACKAGE.parent / folder


def under(root: Path, path: Path) -> Path:
    return root / path.relative_to("/")
