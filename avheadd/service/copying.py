"""Copies the running installation, and its Python if need be, to where every user can run it. Needs no network."""

import compileall
import os
import shutil
import stat
import sys
import sysconfig
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from importlib.util import cache_from_source
from pathlib import Path

from avheadd.service.installation import BASE_PYTHON, STANDARD_LIBRARY, dependencies, files_of, python_obstacle
from avheadd.service.layout import NAME, PACKAGE, SHIPPED_FOLDERS, shipped

Copy = tuple[Path, Path]  # a file, and its place in the new prefix
Track = Callable[[Sequence[Copy]], Iterable[Copy]]  # shows progress

INTERPRETER = Path("bin/python")
SITE_PACKAGES = Path(sysconfig.get_path("purelib", "venv", {"base": "."}))
BUILD_FILES = Path(sysconfig.get_makefile_filename()).parent.name
NEEDLESS_STANDARD_FOLDERS = ("site-packages", "test", "idlelib", "ensurepip", BUILD_FILES)


def copy_installation(prefix: Path, track: Track) -> None:
    """`prefix` becomes a whole Python or, if the service can use the original, a virtual environment on that.
    Either can be moved afterwards."""
    base, libraries = Path(sys.base_prefix), dependencies()
    copies = list(_own_files())
    if python_obstacle():
        copies += _python_files()
    else:
        in_base = [found for found in libraries if Path(str(found.locate_file(""))).is_relative_to(base / "lib")]
        libraries = [found for found in libraries if found not in in_base]
        _link_to_base_python(prefix, with_its_packages=bool(in_base))
    copies += [(path, SITE_PACKAGES / name) for found in libraries for path, name in files_of(found)]
    for source, place in track(copies):
        if source.exists():  # people prune their installations
            _copy(source, prefix / place)


def _link_to_base_python(prefix: Path, with_its_packages: bool) -> None:
    (prefix / INTERPRETER).parent.mkdir(parents=True)
    (prefix / INTERPRETER).symlink_to(BASE_PYTHON)
    settings = f"home = {BASE_PYTHON.parent}\ninclude-system-site-packages = {str(with_its_packages).lower()}\n"
    (prefix / "pyvenv.cfg").write_text(settings)


def _own_files() -> Iterator[Copy]:
    """Laid out as in a wheel, even if they come from a checkout."""
    yield from _tree(PACKAGE, SITE_PACKAGES / NAME, without=SHIPPED_FOLDERS)
    for folder in SHIPPED_FOLDERS:
        yield from _tree(shipped(folder), SITE_PACKAGES / NAME / folder, without=("build",))


def _python_files() -> Iterator[Copy]:
    yield BASE_PYTHON, INTERPRETER
    yield from _tree(STANDARD_LIBRARY, STANDARD_LIBRARY.relative_to(sys.base_prefix), NEEDLESS_STANDARD_FOLDERS)
    for library in Path(sys.base_prefix, "lib").glob("*.so.*"):  # libpython, and what conda's modules link to
        yield library, Path("lib", library.name)


def _tree(top: Path, place: Path, without: Sequence[str]) -> Iterator[Copy]:
    for name, folders, files in os.walk(top):
        folder = Path(name)
        folders[:] = set(folders) - {"__pycache__", *(without if folder == top else ())}
        yield from ((folder / file, place / folder.relative_to(top) / file) for file in files)


def _copy(source: Path, destination: Path) -> None:
    """With its bytecode: the service can't write any, and would compile everything at each start."""
    _copy_file(source, destination)
    if source.suffix == ".py":
        if (bytecode := Path(cache_from_source(str(source)))).exists():
            _copy_file(bytecode, Path(cache_from_source(str(destination))))
        with warnings.catch_warnings(action="ignore"):
            compileall.compile_file(destination, quiet=2)


def _copy_file(source: Path, destination: Path) -> None:
    original = source.stat()
    destination.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, destination)
    if original.st_mode & stat.S_IXUSR:
        destination.chmod(0o755)
    os.utime(destination, ns=(original.st_atime_ns, original.st_mtime_ns))  # which keeps the bytecode valid
