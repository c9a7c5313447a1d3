import json
import os

import pytest

from avheadd.cli.main import main
from tests.learning.test_mfi import PAIRS, trained


@pytest.mark.realtime
def test_memory_is_inspected_frozen_saved_reset_and_restored_while_the_daemon_runs(start_daemon, tmp_path, capsys):
    daemon = start_daemon("--sim", "quiet")

    def memory(*arguments):
        code = main(["memory", *map(str, arguments), "--endpoint", daemon.endpoint])
        return code, *capsys.readouterr()

    def pairs():
        return {pair["audio"]: pair["visual"] for pair in json.loads(memory("--json")[1])["pairs"]}

    (tmp_path / "given").write_bytes(trained().to_bytes())
    assert memory("restore", tmp_path / "given")[:2] == (0, "3 pairs; policy curious; learning\n")
    report = memory()[1]
    assert "a  bark" in report and all(f" {mark}" in report.split("\n\n")[-1] for mark in "abc")
    assert "frozen" in memory("freeze")[1] and "learning" in memory("unfreeze")[1]

    assert memory("save", tmp_path / "saved")[0] == 0
    assert "--force" in memory("save", tmp_path / "saved")[2]
    os.mkfifo(tmp_path / "pipe")
    assert memory("save", tmp_path / "pipe", "--force")[0] == 1 and (tmp_path / "pipe").is_fifo()
    copy = memory("reset")[2].split()[-1]
    assert pairs() == {}
    for path in (copy, tmp_path / "saved"):
        memory("reset")
        assert memory("restore", path)[0] == 0 and pairs() == PAIRS

    (tmp_path / "cut").write_bytes(trained().to_bytes()[:-20])
    code, _, error = memory("restore", tmp_path / "cut")
    assert code == 1 and "damaged" in error and pairs() == PAIRS
    assert "takes a FILE" in memory("save")[2]
