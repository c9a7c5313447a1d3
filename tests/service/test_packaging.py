"""Each way of installing gives a package that works away from the checkout.

The dependencies are borrowed from the tests' own environment, so nothing is downloaded."""

import json
import shutil
import sys
import sysconfig
import tarfile
import tempfile
import venv
import zipfile
from pathlib import Path

import pytest

from tests.rigs import output_of
from tests.support import ROOT

pytestmark = [pytest.mark.packaging, pytest.mark.timeout(1200)]

SOURCE = "avheadd/", "bench/", "csrc/", "docs/", "firmware/", "scripts/", "systemd/", "tests/", "LICENSE", "Makefile"
GIT = "git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """A repository of the files as they are now, less those that .gitignore names."""
    folder = tmp_path_factory.mktemp("clone")
    output_of(*GIT, "init", folder)
    output_of(*GIT, f"--git-dir={folder}/.git", f"--work-tree={ROOT}", "add", "--all", cwd=ROOT)
    output_of(*GIT, "commit", "--no-verify", "--message=Snapshot", cwd=folder)
    output_of(*GIT, "restore", ".", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def dist(clone, tmp_path_factory):
    """The sdist, and the wheel that `build` makes from the unpacked sdist, as pip does to install one."""
    folder = tmp_path_factory.mktemp("dist")
    output_of(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, clone, cwd=folder)
    return next(folder.glob("*.tar.gz")), next(folder.glob("*.whl"))


@pytest.fixture(scope="module", params=["wheel from the sdist", "git"])
def installed(request, clone):
    """The bin folder of a new environment."""
    source = f"git+{clone.as_uri()}" if request.param == "git" else request.getfixturevalue("dist")[1]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        venv.create(folder, symlinks=True)
        (next(folder.glob("lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
        offline = "--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir", "--ignore-installed"
        output_of(folder / "bin/python", "-m", "pip", "install", *offline, source, cwd=folder)
        where = output_of(folder / "bin/python", "-c", "import avheadd; print(avheadd.__file__)", cwd="/")
        assert where.startswith(name)
        yield folder / "bin"


def test_the_wheel_has_every_file_of_the_package_and_nothing_else(dist, clone):
    names = set(zipfile.ZipFile(dist[1]).namelist())
    tracked = output_of("git", "ls-files", "avheadd", "firmware", "systemd", cwd=clone).split()
    expected = {name if name.startswith("avheadd/") else f"avheadd/{name}" for name in tracked}
    assert {name for name in names if ".dist-info/" not in name and not name.endswith(".so")} == expected
    assert "avheadd/py.typed" in names
    assert any(name.endswith(".dist-info/licenses/LICENSE") for name in names)


def test_the_sdist_is_the_whole_source(dist, clone):
    with tarfile.open(dist[0]) as archive:
        names = {member.name.partition("/")[2] for member in archive if member.isfile()}
    tracked = set(output_of("git", "ls-files", cwd=clone).split())
    assert {name for name in tracked - names if name.startswith(SOURCE)} == set()
    assert {name for name in names - tracked if "egg-info" not in name} == {"PKG-INFO", "setup.cfg"}


@pytest.mark.realtime
def test_the_simulated_head_turns(installed, start_daemon, monkeypatch, tmp_path):
    monkeypatch.setattr("tests.conftest.BIN", installed)
    monkeypatch.chdir(tmp_path)
    daemon = start_daemon("--sim")
    assert daemon.process.args[0] == installed / "avheadd"
    daemon.wait("truth", lambda truth: abs(truth.pan_deg) > 10)


def test_the_simulated_head_calibrates(installed, tmp_path):
    result = json.loads(output_of(installed / "avheadd-calibrate", "--sim", "--record", "60s", "--json", cwd=tmp_path))
    assert result["written"] and "[calibration" in (tmp_path / result["config"]).read_text()


def test_the_firmware_builds(installed, tmp_path):
    output_of(installed / "avheadd", "firmware", "build", cwd=tmp_path)
    assert next(tmp_path.rglob("avhead.hex")).read_text().endswith(":00000001FF\n")


def test_the_service_installs(installed, tmp_path):
    root = tmp_path / "root"
    assert "Copied" in output_of(installed / "avheadd", "install", "--root", root, cwd=tmp_path)
    assert (root / "etc/systemd/system/avheadd.service").read_text() == (ROOT / "systemd/avheadd.service").read_text()
    assert output_of(root / "usr/local/lib/avheadd/bin/avheadd", "--version").startswith("avheadd ")
    shutil.rmtree(root)
