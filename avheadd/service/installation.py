"""The installation that is running now: what it consists of, and whether the service's user could run it."""

import site
import stat
import sys
import sysconfig
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from avheadd.service.layout import NAME, PACKAGE

BASE_PYTHON = Path(sys.base_prefix, "bin", f"python{sysconfig.get_config_var('LDVERSION')}")
STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib"))

# ProtectHome and PrivateTmp hide the first five from the service. The rest may be absent at boot.
HIDDEN = tuple(map(Path, ("/home", "/root", "/run/user", "/tmp", "/var/tmp", "/dev/shm", "/media", "/run/media")))


def why_unreachable(path: Path) -> str | None:
    for route in (path, path.resolve()):
        for folder in HIDDEN:
            if route.is_relative_to(folder):
                return f"{route} is in {folder}, which the service can't see"
        for step in (*reversed(route.parents), route):
            if not step.stat().st_mode & (stat.S_IROTH if step == route else stat.S_IXOTH):
                return f"{step} is closed to other users"
    return None


def python_obstacle() -> str | None:
    """Why the service can't use the Python that this installation was made from."""
    return why_unreachable(BASE_PYTHON) or why_unreachable(STANDARD_LIBRARY)


def obstacle() -> str | None:
    """Why the service can't run this installation where it is."""
    site_folders = *site.getsitepackages(), site.getusersitepackages()
    if PACKAGE.parent not in [Path(folder).resolve() for folder in site_folders]:
        return f"{PACKAGE.parent} is a working copy, and an edit there would change the service"
    parts = [PACKAGE, Path(sys.executable), *(path for found in dependencies() for path, _ in files_of(found)[:1])]
    return next(filter(None, map(why_unreachable, parts)), None) or python_obstacle()


def dependencies() -> list[metadata.Distribution]:
    """What avheadd needs to run, directly or not, and those of its optional extras that are installed."""
    extras = set(metadata.metadata(NAME).get_all("Provides-Extra", [])) - {"dev"}
    found: dict[str, metadata.Distribution] = {}
    pending, seen = list(_needs(metadata.distribution(NAME), extras)), set()
    while pending:
        if (wanted := pending.pop()) not in seen:
            seen.add(wanted)
            if installed := next(iter(metadata.distributions(name=wanted.name)), None):
                found[canonicalize_name(wanted.name)] = installed
                pending += _needs(installed, wanted.extras)
    return list(found.values())


def _needs(distribution: metadata.Distribution, extras: set[str]) -> Iterator[Requirement]:
    for requirement in map(Requirement, distribution.requires or ()):
        if not requirement.marker or any(requirement.marker.evaluate({"extra": extra}) for extra in {"", *extras}):
            yield requirement


def files_of(distribution: metadata.Distribution) -> list[tuple[Path, Path]]:
    """Each file, and its place in site-packages. Scripts lie outside that, and aren't needed."""
    folder, names = Path(str(distribution.locate_file(""))), map(Path, distribution.files or ())
    return [(folder / name, name) for name in names if name.parts[0] not in ("..", "/") and name.suffix != ".pyc"]
