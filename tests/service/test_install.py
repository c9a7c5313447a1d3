"""`avheadd install --root`, which needs no privileges. tests/system/test_service.py installs for real."""

import os
import shutil
import stat
import sys
import tempfile
from importlib import metadata
from pathlib import Path

import pytest

from avheadd.errors import AvheaddError
from avheadd.service import copying, installation, program
from avheadd.service.install import install
from avheadd.service.layout import AT_BOOT, PROGRAM, SYSTEM_FILES, UNIT, under
from tests.rigs import output_of
from tests.support import ROOT, avheadd


@pytest.fixture(scope="module")
def copied():
    """A root into which this checkout has been installed, by someone with a secretive umask."""
    with tempfile.TemporaryDirectory() as folder:
        result = avheadd("install", "--root", folder, umask=0o077, timeout=280)
        assert result.returncode == 0 and "Copied" in result.stdout, result.stderr
        yield Path(folder)


@pytest.fixture
def in_place(monkeypatch, tmp_path):
    """Installs under `tmp_path` as if the service could reach this checkout, and returns what was said."""
    monkeypatch.setattr(program, "obstacle", lambda: None)
    umask = os.umask(0o022)
    yield lambda: "\n".join(install(tmp_path, iter))
    os.umask(umask)


def test_the_copy_loads_nothing_from_where_the_service_cant_see(copied):
    code = "import avheadd.video.worker, scipy.signal, sys; print(open('/proc/self/maps').read(), *sys.path, sep='\\n')"
    listing = output_of(under(copied, PROGRAM) / "bin/python", "-I", "-c", code, cwd="/")
    loaded = {Path(line[line.index("/") :]) for line in listing.splitlines() if "/" in line}
    assert any(path.is_relative_to(copied) and "kernels" in path.parts for path in loaded)
    outside = [path for path in loaded if not path.is_relative_to(copied) and path.exists()]
    assert [path for path in outside if path.is_relative_to(ROOT) or installation.why_unreachable(path)] == []


def test_anyone_can_read_the_copy_and_only_its_owner_change_it(copied):
    modes = {stat.S_IMODE(path.stat().st_mode) for path in copied.rglob("*") if not path.is_symlink()}
    assert modes == {0o644, 0o755}


def test_the_copy_has_the_optional_extras_and_the_firmware_but_no_tools_of_development(copied):
    (packages,) = under(copied, PROGRAM).glob("python/lib/*/site-packages")
    assert (packages / "dynamixel_sdk").is_dir() and (packages / "avheadd/firmware/Makefile").is_file()
    assert not (packages / "pytest").exists() and not list(packages.glob("__editable__*"))


def test_installing_from_the_copy_keeps_it(copied):
    launcher = under(copied, PROGRAM) / "bin/avheadd"
    assert "To upgrade" in output_of(launcher, "install", "--root", copied)
    assert output_of(launcher, "--version").startswith("avheadd ")


def test_a_python_that_the_service_can_reach_is_used_and_not_copied(tmp_path, monkeypatch):
    monkeypatch.setattr(copying, "python_obstacle", lambda: None)
    monkeypatch.setattr(copying, "dependencies", lambda: [metadata.distribution("msgspec")])
    copying.copy_installation(tmp_path / "made", iter)
    moved = (tmp_path / "made").rename(tmp_path / "moved")
    code = "import avheadd, msgspec, os; print(avheadd.__file__, msgspec.__file__, os.__file__, sep='\\n')"
    origins = output_of(moved / copying.INTERPRETER, "-I", "-c", code).splitlines()
    assert [Path(origin).is_relative_to(moved) for origin in origins] == [True, True, False]


def test_installing_again_keeps_the_owners_choices(in_place, tmp_path):
    in_place()
    config, rules = tmp_path / "etc/avheadd/avheadd.toml", under(tmp_path, SYSTEM_FILES["70-avheadd.rules"])
    config.parent.mkdir()
    config.write_text("# mine")
    under(tmp_path, AT_BOOT).unlink()
    rules.unlink()
    rules.symlink_to(tmp_path / "masked")
    under(tmp_path, SYSTEM_FILES[UNIT]).write_text("an older unit")
    in_place()
    assert under(tmp_path, SYSTEM_FILES[UNIT]).read_text() == (ROOT / "systemd" / UNIT).read_text()
    assert config.read_text() == "# mine"
    assert not under(tmp_path, AT_BOOT).is_symlink() and not (tmp_path / "masked").exists()


def test_undoing_removes_only_what_installing_made(in_place, tmp_path):
    theirs = [tmp_path / path for path in ("usr/local/bin/avheadd", "etc/avheadd/avheadd.toml", "var/lib/avheadd/map")]
    for path in theirs:
        path.parent.mkdir(parents=True)
        path.write_text("theirs")
    assert f"Left {theirs[0]}" in in_place()

    def files():
        return {path for path in tmp_path.rglob("*") if path.is_symlink() or path.is_file()}

    for _ in range(2):
        assert avheadd("install", "--undo", "--root", tmp_path).returncode == 0
        assert {path: path.read_text() for path in files()} == dict.fromkeys(theirs, "theirs")
    assert avheadd("install", "--purge", "--root", tmp_path).returncode == 0
    assert files() == {theirs[0]}


def test_a_broken_installation_leaves_the_working_one(in_place, tmp_path, monkeypatch):
    in_place()
    monkeypatch.setattr(sys, "executable", shutil.which("false"))
    with pytest.raises(AvheaddError, match="nothing was changed"):
        in_place()
    assert output_of(under(tmp_path, PROGRAM) / "bin/avheadd", "--version").startswith("avheadd ")
    assert list(under(tmp_path, PROGRAM).parent.iterdir()) == [under(tmp_path, PROGRAM)]


def test_a_python_whose_path_the_shell_would_misread(in_place, tmp_path, monkeypatch):
    odd = tmp_path / "it's $(my) venv"
    odd.symlink_to(sys.prefix)
    monkeypatch.setattr(sys, "executable", str(odd / "bin/python"))
    in_place()
    assert output_of(under(tmp_path, PROGRAM) / "bin/python", "-c", "import sys; print(sys.prefix)") == f"{odd}\n"


def test_hidden_and_closed_places_are_noticed(tmp_path, monkeypatch):
    assert installation.why_unreachable(Path("/usr/lib")) is None
    assert "/home" in installation.why_unreachable(Path("/home/pi/venv"))

    monkeypatch.setattr(installation, "HIDDEN", ())
    (tmp_path / "link").symlink_to("/usr/lib")
    tmp_path.chmod(0o750)
    assert "closed to other users" in installation.why_unreachable(tmp_path / "link")


def test_without_root_it_gives_the_command_to_type(monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    monkeypatch.setattr(os, "umask", lambda mask: pytest.fail("it went on to install"))
    with pytest.raises(AvheaddError, match=r"Run: sudo .*python\S*'? -m avheadd install$"):
        next(install(Path("/"), iter))
