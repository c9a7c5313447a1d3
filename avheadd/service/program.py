"""The commands that the service and the group's members run: launchers, on this installation or on a copy of it."""

import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from importlib import metadata
from pathlib import Path

from avheadd.daemon.workers import WORKERS
from avheadd.errors import AvheaddError
from avheadd.service.copying import INTERPRETER, Track, copy_installation
from avheadd.service.installation import obstacle, python_obstacle
from avheadd.service.layout import COMMANDS, NAME, PACKAGE, PROGRAM, under

NOBODY = 65534
PREAMBLE = '#!/bin/sh\n# Written by `avheadd install`.\nself=$(readlink -f "$0")\ntop=${self%/bin/*}\n'


def place_program(root: Path, track: Track) -> list[str]:
    """An earlier program stays until the new one has been seen to work. Returns notes for the user."""
    program = under(root, PROGRAM)
    if PACKAGE.is_relative_to(program.resolve()):
        return [f"Kept the program in {PROGRAM}. To upgrade, run `install` from the new installation's own `avheadd`."]
    reason = obstacle()
    program.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{NAME}-", dir=program.parent) as scratch:
        new, old = Path(scratch, "new"), Path(scratch, "old")
        Path(scratch).chmod(0o755)
        if reason:
            copy_installation(new / "python", track)
        _write_launchers(new / "bin", copied=bool(reason))
        _check_runs(new / "bin" / "python", as_nobody=program == PROGRAM)
        os.sync()  # a power cut after the rename must not leave empty files
        if program.exists():
            program.rename(old)
        new.rename(program)
    if not reason:
        return [f"The service runs the installation in {sys.prefix}.", *_link_commands(root)]
    copied = f"Copied avheadd to {PROGRAM}, because {reason}. After an upgrade or a new extra, install again."
    return [copied, *_link_commands(root)]


def remove_program(root: Path) -> None:
    for link in under(root, COMMANDS).glob(f"{NAME}*"):
        if _is_ours(link):
            link.unlink()
    if under(root, PROGRAM).exists():
        shutil.rmtree(under(root, PROGRAM))


def _commands() -> metadata.EntryPoints:
    return metadata.distribution(NAME).entry_points.select(group="console_scripts")


def _write_launchers(folder: Path, copied: bool) -> None:
    python = f'exec "$top/python/{INTERPRETER}" "$@"' if copied else f'exec {shlex.quote(sys.executable)} "$@"'
    if copied and python_obstacle() and sysconfig.get_config_var("Py_ENABLE_SHARED"):
        python = f'export LD_LIBRARY_PATH="$top/python/lib"\n{python}'  # or it looks for libpython in its old place
    scripts = {"python": python}
    for command in _commands():
        code = f"from {command.module} import {command.attr}; raise SystemExit({command.attr}())"
        scripts[command.name] = f'exec "$top/bin/python" -I -c {shlex.quote(code)} "$@"'
    folder.mkdir(parents=True)
    for name, script in scripts.items():
        (folder / name).write_text(f"{PREAMBLE}{script}\n")
        (folder / name).chmod(0o755)


def _check_runs(python: Path, as_nobody: bool) -> None:
    modules = ", ".join(worker.entry.partition(":")[0] for worker in WORKERS)
    account = NOBODY if as_nobody else None
    result = subprocess.run(
        [python, "-I", "-c", f"import {modules}"],
        capture_output=True,
        text=True,
        errors="replace",
        cwd="/",
        user=account,
        group=account,
        extra_groups=[] if as_nobody else None,
    )
    if result.returncode:
        cause = result.stderr.strip().rpartition("\n")[2] or f"exit code {result.returncode}"
        raise AvheaddError(
            f"The service couldn't run this installation ({cause}), so nothing was changed. Install avheadd into a new "
            "environment, from `sudo python3 -m venv /opt/avheadd`, and run `install` from there."
        )


def _is_ours(link: Path) -> bool:
    return link.is_symlink() and link.readlink() == PROGRAM / "bin" / link.name


def _link_commands(root: Path) -> list[str]:
    """Someone else's file is never replaced."""
    notes = []
    under(root, COMMANDS).mkdir(parents=True, exist_ok=True)
    for name in sorted(_commands().names):
        link, launcher = under(root, COMMANDS / name), PROGRAM / "bin" / name
        if not os.path.lexists(link):
            link.symlink_to(launcher)
        elif not _is_ours(link):
            notes.append(f"Left {link} as it was. The service's own is {launcher}.")
    return notes
