"""Members of the group calibrate a daemon that runs as the service's user, on the service's own files and modes.

The head is simulated, as none of the virtual machine's cameras can show a torch."""

import json
import os
import subprocess
import tomllib

import pytest

from avheadd import Client, paths
from avheadd.messages.requests import Describe, Reload
from avheadd.service.layout import NAME, PROGRAM, under
from tests.rigs import output_of, program
from tests.support import avheadd
from tests.system.guest_head import stereo_file

pytestmark = [pytest.mark.realtime, pytest.mark.skipif(os.geteuid() != 0, reason="acting as other users needs root")]

ALICE, BOB = 61_001, 61_002
TYPED = "# As its owner typed it.\nvideo = { width = 320, height = 240 }\nclassify.enabled = false\n"


class Computer:
    """A folder into which the service is installed, with the user and the folders that a boot would make."""

    def __init__(self, root):
        self.root, self.config = root, under(root, paths.SERVICE_CONFIG)
        self.endpoint = f"ipc://{root}/run/public"
        assert avheadd("install", "--root", root, timeout=280).returncode == 0
        output_of(program("systemd-sysusers", "systemd"), f"--root={root}")
        self.boot()
        accounts = (line.split(":") for line in (root / "etc/passwd").read_text().splitlines())
        self.service, self.group = next((int(uid), int(gid)) for name, _, uid, gid, *_ in accounts if name == NAME)

    def boot(self):
        output_of(program("systemd-tmpfiles", "systemd"), "--create", f"--root={self.root}")

    def folder(self, name, owner, group, mode):
        (self.root / name).mkdir(mode, exist_ok=True)
        os.chown(self.root / name, owner, group)
        return self.root / name

    def command(self, name):
        return under(self.root, PROGRAM) / "bin" / name

    def as_user(self, user, member=True):
        """Options for a process of someone with a group of their own, and a secretive umask."""
        home = self.folder(f"home-{user}", user, user, 0o700)
        environment = {"PATH": os.defpath, "HOME": str(home), "AVHEADD_ENDPOINT": self.endpoint}
        identity = {"user": user, "group": user, "extra_groups": [self.group] * member, "umask": 0o077}
        return identity | {"cwd": home, "env": environment, "stdin": subprocess.DEVNULL}

    def start_service(self):
        """As the unit starts it."""
        runtime, state = self.folder("run", self.service, self.group, 0o750), under(self.root, paths.SERVICE_STATE)
        arguments = "--config", self.config, "--endpoint", self.endpoint, "--state-dir", state
        return subprocess.Popen(
            [self.command("avheadd"), "run", "--sim", "calibration", "--quiet", *arguments],
            user=self.service,
            group=self.group,
            extra_groups=[],
            umask=0o007,
            cwd="/",
            env={"PATH": os.defpath, "RUNTIME_DIRECTORY": str(runtime)},
        )


@pytest.fixture
def in_memory(short_dir):
    """Installing syncs 700 MB, which a disk is slow to write and to delete."""
    output_of("mount", "--types=tmpfs", "--options=mode=755", "none", short_dir)
    yield short_dir
    output_of("umount", "--lazy", short_dir)


@pytest.fixture
def computer(in_memory):
    computer = Computer(in_memory)
    computer.config.write_text(TYPED)
    computer.boot()
    with computer.start_service() as service:
        try:
            yield computer
        finally:
            service.terminate()


def test_one_member_after_another_calibrates_and_the_service_reads_each_result(computer):
    def calibrate(user, *arguments):
        return output_of(computer.command("avheadd-calibrate"), *arguments, **computer.as_user(user))

    def may_write(user, member, path=computer.config):
        return not subprocess.run(["test", "-w", path], **computer.as_user(user, member)).returncode

    with Client(computer.endpoint, timeout=60) as client:
        client.latest("blobs")
        assert "The running daemon now uses it" in calibrate(ALICE, "--record", "20s")
        saved = tomllib.loads(computer.config.read_text())["calibration"]["microphones"]
        assert saved["left"][1] - saved["right"][1] == pytest.approx(0.16, abs=0.02)
        assert list(client.request(Describe())["config"]["calibration"]["microphones"]["left"]) == saved["left"]

        (computer.as_user(BOB)["cwd"] / "stereo.yml").write_text(stereo_file())
        imported = calibrate(BOB, "--import", "stereo.yml", "--baseline", "60mm", "--size", "320x240", "--json")
        assert json.loads(imported)["reloaded"]
        assert computer.config.read_text().startswith(TYPED)
        assert may_write(ALICE, member=True) and not may_write(ALICE, member=False)

        output_of(computer.command("avheadd"), "keys", "laptop", "--config", computer.config, **computer.as_user(BOB))
        computer.boot()
        for saved_by_bob in (computer.config, computer.config.with_name("keys")):
            assert may_write(BOB, True, saved_by_bob) and not may_write(BOB, False, saved_by_bob)
        assert client.request(Reload()) == {"restarted": []}
