"""The docs say what the code does."""

import re
import shlex
import subprocess
import sys

import pytest

from avheadd.cli.main import COMMANDS
from avheadd.config import Config
from avheadd.config.reading import parse
from scripts import reference
from tests.support import ROOT, avheadd

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.fixture(scope="module")
def helps():
    texts = {f"avheadd {name}": avheadd(name, "--help").stdout for name in COMMANDS}
    return texts | {"avheadd-calibrate": avheadd("--help", program="avheadd-calibrate").stdout}


def test_the_references_are_those_of_the_code():
    for path, text in reference.pages().items():
        assert path.read_text() == text, "run `make docs`"


def test_every_link_leads_somewhere_and_every_page_is_in_the_readme():
    for page in PAGES:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
    assert [page.name for page in PAGES[1:] if page.name not in PAGES[0].read_text()] == []


def test_every_command_has_help_with_an_example(helps):
    for command, text in helps.items():
        assert command in text.lower().partition("example")[2], command


def test_every_command_and_flag_in_the_docs_exists(helps):
    for page in PAGES:
        for line in "".join(blocks(page, "sh")).splitlines():
            if match := re.match(r"(?:sudo )?(?:\S*/)?(avheadd-calibrate|avheadd [a-z]+)(.*)", line):
                flags = [word.partition("=")[0] for word in shlex.split(match[2], comments=True) if word[:2] == "--"]
                assert [flag for flag in flags if flag not in helps[match[1]]] == [], f"{page.name}: {line}"


def test_help_loads_no_heavy_library():
    code = "import sys, avheadd.cli.main; print(sys.modules.keys() & {'numpy', 'zmq', 'msgspec', 'rich'})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_the_example_config_is_valid():
    (example,) = blocks(ROOT / "docs" / "config.md", "toml")
    assert parse(example, Config, "config.md").audio.mic_spacing == 0.16


@pytest.mark.realtime
def test_the_python_examples_run(start_daemon, monkeypatch):
    monkeypatch.setenv("AVHEADD_ENDPOINT", start_daemon("--sim").endpoint)
    for code in blocks(ROOT / "README.md", "python") + blocks(ROOT / "docs" / "python.md", "python"):
        assert subprocess.run([sys.executable, "-c", code], timeout=120).returncode == 0, code
