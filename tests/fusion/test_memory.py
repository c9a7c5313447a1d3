"""What is learnt, in the daemon's hands: the requests, and the file."""

import os
import signal
from contextlib import closing

import pytest

from avheadd.fusion.keeper import FILE_NAME, FROZEN_NAME, RETRY_PERIOD, Keeper
from avheadd.messages.health import Mode
from avheadd.messages.requests import Inspect, Memory
from tests.fusion.rig import Actor, Rig
from tests.support import wait_for

DOG, BELL = ("bark", "red"), ("bell", "blue")


def meet(rig, pair):
    return rig.visit(Actor(50 if rig.pan <= 0 else -50, sound=pair[0], look=pair[1]))


def test_memory_can_be_inspected_frozen_saved_reset_and_restored():
    rig = meet(Rig(), DOG)
    assert [(pair["audio"], pair["visual"]) for pair in rig.ask(Inspect()).result["pairs"]] == [DOG]
    state = rig.ask(Memory("save")).result["state"]

    rig.ask(Memory("freeze"))
    assert meet(rig, BELL).pairs == {DOG}
    rig.ask(Memory("unfreeze"))
    assert meet(rig, BELL).pairs == {DOG, BELL}

    assert rig.ask(Memory("restore", state[:-3])).error
    assert rig.pairs == {DOG, BELL}
    rig.ask(Memory("reset"))
    assert rig.pairs == set()
    rig.ask(Memory("restore", state))
    assert rig.pairs == {DOG}


@pytest.mark.parametrize("lease", ["paused", "calibrating"])
def test_nothing_is_learnt_from_a_sound_that_overlaps_a_pause(lease):
    rig = Rig()
    rig.actors.append(Actor(10, sound="bark", look="red"))
    rig.run(1).send(Mode(t=rig.now, **{lease: True}))
    rig.run(1).send(Mode(t=rig.now))
    rig.run(1).actors.clear()

    assert rig.run(4).pairs == set()


def restarted(folder):
    rig = Rig()
    with closing(Keeper(rig.stage.mfi, folder)) as keeper:
        return rig.pairs, keeper.faults()


def test_what_is_learnt_is_on_disk_without_a_clean_stop(tmp_path):
    rig = Rig()
    with closing(Keeper(rig.stage.mfi, tmp_path / "new")) as keeper:
        keeper.save_if_due(meet(rig, DOG).now)
        wait_for((tmp_path / "new" / FILE_NAME).exists)
        assert restarted(tmp_path / "new") == ({DOG}, [])
        meet(rig, BELL)

    assert restarted(tmp_path / "new") == ({DOG, BELL}, [])


def test_damaged_files_are_set_aside_and_never_overwritten(tmp_path):
    damaged = [b"", meet(Rig(), DOG).stage.mfi.to_bytes()[:-9], b"\0" * 500]
    for content in damaged:
        (tmp_path / FILE_NAME).write_bytes(content)
        pairs, (fault,) = restarted(tmp_path)
        assert pairs == set() and "set aside" in fault

    assert [path.read_bytes() for path in sorted(tmp_path.glob("*.damaged-*"))] == damaged


def test_a_file_that_cannot_be_read_is_left_alone(tmp_path):
    (tmp_path / FILE_NAME).mkdir()
    rig = Rig()
    with closing(Keeper(rig.stage.mfi, tmp_path)) as keeper:
        meet(rig, DOG)

    assert "Nothing learnt now will be kept" in keeper.faults()[0]
    assert [path.name for path in tmp_path.iterdir()] == [FILE_NAME]


def test_a_save_that_fails_is_reported_and_tried_again(tmp_path):
    rig, folder = Rig(), tmp_path / "state"
    with closing(Keeper(rig.stage.mfi, folder)) as keeper:
        folder.write_text("in the way")
        meet(rig, DOG)
        wait_for(lambda: keeper.save_if_due(rig.now) or keeper.faults())
        assert "Can't save" in keeper.faults()[0]

        folder.unlink()
        wait_for(lambda: keeper.save_if_due(rig.now + RETRY_PERIOD) or not keeper.faults())
        assert restarted(folder) == ({DOG}, [])


@pytest.mark.realtime
def test_the_daemon_keeps_what_it_has_learnt_and_stays_frozen_when_fusion_is_killed(start_daemon, tmp_path):
    daemon = start_daemon("--sim", "quiet", "--state-dir", tmp_path)
    daemon.client.request(Memory("restore", meet(Rig(), DOG).stage.mfi.to_bytes()))
    wait_for((tmp_path / FILE_NAME).exists)
    daemon.client.request(Memory("freeze"))
    wait_for((tmp_path / FROZEN_NAME).exists)

    pid = daemon.wait_until_running().workers["fusion"].pid
    os.kill(pid, signal.SIGKILL)
    daemon.wait("status", lambda status: (now := status.workers["fusion"]).pid != pid and now.state == "running")

    memory = daemon.client.request(Inspect())
    assert memory["frozen"]
    assert [(pair["audio"], pair["visual"]) for pair in memory["pairs"]] == [DOG]
