import re

import pytest

from avheadd.sim.scene import parse_scene, shipped_scenes
from tests.support import ROOT

MANUAL = (ROOT / "docs" / "simulator.md").read_text()


def examples(language):
    return re.findall(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)


def test_the_manual_lists_the_shipped_scenes_and_its_own_are_valid():
    assert sorted(re.findall(r"^\| `(\w+)` \|", MANUAL, re.MULTILINE)) == shipped_scenes()
    assert [len(parse_scene(text).sources) for text in examples("toml")] == [2, 0]


def test_the_lockstep_example_runs(capsys):
    exec(examples("python")[0])
    assert float(capsys.readouterr().out.split()[0]) == pytest.approx(70, abs=3)
