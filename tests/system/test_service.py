"""The installed service under real systemd and udev, on the kernel's own ALSA, V4L2 and USB serial drivers.

One boot serves the whole file. Each test leaves the service running as it found it, but for the last."""

import base64
import io
import json
import statistics
from contextlib import contextmanager
from itertools import pairwise

import numpy as np
import pytest
from mcap.reader import make_reader

from avheadd.units import SECOND
from tests.rigs import needs_debian_pc
from tests.servo.chip import PAN
from tests.support import BIN, wait_for
from tests.system.guest_head import CONFIG, PATIENCE_S, GuestHead, stereo_file

pytestmark = [pytest.mark.vm, needs_debian_pc, pytest.mark.timeout(1800)]

OWNER, MEMBER, STRANGER = "owner", "member", "stranger"  # the owner is the one who calls sudo
CONFIG_PATH = "/etc/avheadd/avheadd.toml"
WHOLE_CONFIG = "# Written before the service was installed.\n" + CONFIG + "\n[remote]\n"
SERVO = '\n[servo]\nport = "/dev/ttyUSB0"\n'
CENTRE_US = 1500

COLOUR_BARS, ALL_RED = 1, 7  # vivid's test patterns
WHITE, YELLOW, CYAN, GREEN = (255, 255, 255), (0, 255, 255), (255, 255, 0), (0, 255, 0)
MAGENTA, RED, BLUE, BLACK = (255, 0, 255), (0, 0, 255), (255, 0, 0), (0, 0, 0)
BARS = [WHITE, YELLOW, CYAN, GREEN, MAGENTA, RED, BLUE, BLACK]


@pytest.fixture(scope="module")
def head(vm):
    """Installs this checkout, as someone would who had first run the head from their own account."""
    vm.run(f"for name in {OWNER} {MEMBER} {STRANGER}; do useradd --create-home $name; done")
    vm.run("mkdir -p .config/avheadd .local/state/avheadd/models; touch .local/state/avheadd/models/earlier", OWNER)
    vm.write(".config/avheadd/avheadd.toml", WHOLE_CONFIG, OWNER)
    vm.run(["env", f"SUDO_USER={OWNER}", BIN / "avheadd", "install"])
    vm.run(f"usermod --append --groups avheadd {MEMBER}")
    vm.run("avheadd keys laptop", MEMBER)
    running = GuestHead(vm, MEMBER)
    assert running.unit("ActiveState") == "inactive", "installing must not move the head"
    vm.run("systemctl start avheadd || { journalctl --unit=avheadd; false; }")
    running.wait_until_running()
    yield running
    assert "Traceback" not in running.log()


@contextmanager
def config_changed_to(text, vm):
    vm.write(CONFIG_PATH, text, MEMBER)
    try:
        yield
    finally:
        vm.write(CONFIG_PATH, WHOLE_CONFIG, MEMBER)


def pids(workers):
    return {name: worker["pid"] for name, worker in workers.items()}


def test_installing_enables_the_service_and_takes_over_the_owners_head(head, vm):
    assert head.unit("UnitFileState") == "enabled"
    assert "avheadd" in vm.run("id --name --groups", OWNER).stdout.split()
    assert vm.run(f"cat {CONFIG_PATH}", "avheadd").stdout == WHOLE_CONFIG
    vm.run("rm /var/lib/avheadd/models/earlier", "avheadd")
    vm.run("systemd-analyze verify --recursive-errors=no --man=no avheadd.service")


def test_the_reflex_runs_unprivileged_at_real_time_priority(head, vm):
    workers = pids(head.wait_until_running())
    for name in ("audio", "video", "fusion"):
        assert vm.run(f"stat --format=%U /proc/{workers[name]}").stdout.strip() == "avheadd"
        assert "SCHED_FIFO" in vm.run(f"chrt --pid {workers[name]}").stdout


@pytest.mark.parametrize("azimuth_deg", [35, -50])
def test_sound_through_alsa_gives_its_bearing(head, azimuth_deg):
    with head.hearing(azimuth_deg):
        heard = [head.wait("sound", lambda sound: sound["sources"]) for _ in range(5)]
    assert statistics.median(s["sources"][0]["azimuth_deg"] for s in heard) == pytest.approx(azimuth_deg, abs=2)


def test_each_eye_shows_its_own_v4l2_camera(head, vm):
    for patterns in [(COLOUR_BARS, ALL_RED), (ALL_RED, COLOUR_BARS)]:
        for camera, pattern in enumerate(patterns):
            vm.run(f"v4l2-ctl --device={camera} --set-ctrl=osd_text_mode=2,test_pattern={pattern}")
        head.wait("blobs")
        centres = head.middle_rows()[:, 20::40]
        expected = [BARS if pattern == COLOUR_BARS else [RED] * len(BARS) for pattern in patterns]
        np.testing.assert_allclose(centres, expected, atol=8)


def test_only_the_group_gets_in(head, vm):
    assert json.loads(vm.run("avheadd status --json", OWNER, check=False).stdout)["source"] == "head"
    refused = vm.run("avheadd status", STRANGER, check=False)
    assert refused.returncode == 1 and "usermod -aG avheadd" in refused.stderr
    for attempt in ("ls /run/avheadd", "ls /var/lib/avheadd", "ls /etc/avheadd/keys", f"echo >>{CONFIG_PATH}"):
        assert "Permission denied" in vm.run(attempt, STRANGER, check=False).stderr


def test_the_service_can_change_what_a_member_adds_to_its_state(head, vm):
    vm.run("umask 077; mkdir /var/lib/avheadd/added; touch /var/lib/avheadd/added/file", MEMBER)
    vm.run("echo more >>/var/lib/avheadd/added/file; rm -r /var/lib/avheadd/added", "avheadd")


def test_a_key_gets_in_over_tcp(head, vm):
    answer = vm.run("avheadd status --json --endpoint tcp://127.0.0.1:7700 --key laptop.key", MEMBER, check=False)
    assert "audio" in json.loads(answer.stdout or "{}").get("workers", ()), answer.stderr


def test_a_bad_config_is_refused_and_the_old_one_runs_on(head, vm):
    before = pids(head.wait_until_running())
    with config_changed_to(WHOLE_CONFIG.replace("mic_spacing", "mic_spaceing"), vm):
        assert vm.run("systemctl reload avheadd", check=False).returncode != 0
    assert "mic_spaceing" in head.log()
    assert head.unit("ActiveState") == "active"
    assert pids(head.wait_until_running()) == before


def test_a_good_config_restarts_only_what_it_changes(head, vm):
    before = pids(head.wait_until_running())
    with config_changed_to(WHOLE_CONFIG + "\n[classify]\nenabled = false\n", vm):
        vm.run("systemctl reload avheadd")
        head.wait("status", lambda status: "classify" not in status["workers"])
    vm.run("systemctl reload avheadd")
    head.wait_for_worker("classify")
    after = pids(head.wait_until_running())
    assert [name for name in before if after[name] != before[name]] == ["classify"]


def test_a_member_calibrates_the_running_service(head, vm):
    """No virtual camera can show a waving phone, so the recording must end in a refusal."""
    with config_changed_to(WHOLE_CONFIG, vm):
        vm.write("stereo.yml", stereo_file(), MEMBER)
        imported = vm.run("avheadd-calibrate --import stereo.yml --baseline 60mm --size 320x180 --json", MEMBER)
        assert json.loads(imported.stdout)["reloaded"]
        head.wait("status", lambda status: status["workers"]["video"]["details"].get("calibrated"))
        calibrated = vm.run(f"cat {CONFIG_PATH}", "avheadd").stdout
        assert calibrated.startswith(WHOLE_CONFIG) and "[calibration" in calibrated

        head.wait_until_running()
        with head.hearing(20):
            refused = vm.run("avheadd-calibrate --record 10s", MEMBER, check=False)
        assert refused.returncode == 1 and "torch" in refused.stderr.splitlines()[-1], refused.stderr
        assert vm.run(f"cat {CONFIG_PATH}").stdout == calibrated
    vm.run("systemctl reload avheadd")

    recording = base64.b64decode(vm.run("base64 calibration*.mcap", MEMBER).stdout)
    topics = {channel.topic for _, channel, _ in make_reader(io.BytesIO(recording)).iter_messages()}
    assert topics >= {"sound", "blobs"}


@pytest.mark.parametrize(("worker", "driver", "other"), [("video", "vivid", "sound"), ("audio", "snd_aloop", "blobs")])
def test_an_unplugged_device_is_named_and_waited_for(head, vm, worker, driver, other):
    supervisor = head.unit("MainPID")
    vm.run(f"echo {driver}.0 >/sys/bus/platform/drivers/{driver}/unbind")
    try:
        head.wait_for_worker(worker, "waiting")
        wait_for(lambda: f"{worker}: " in (line := head.unit("StatusText")) and "plug" in line.lower(), PATIENCE_S)
        head.wait(other)
    finally:
        vm.run(f"echo {driver}.0 >/sys/bus/platform/drivers/{driver}/bind")
    head.wait_until_running()
    assert head.unit("MainPID") == supervisor


def test_a_step_of_the_wall_clock_changes_nothing(head, vm):
    before, times = pids(head.wait_until_running()), [head.wait("sound")["t"]]
    for step in ("1 day", "2 days ago", "1 day"):
        vm.run(["date", "--set", step])
        times += [head.wait(topic)["t"] for topic in ("sound", "blobs", "status")]
    assert all(-SECOND < later - earlier < 600 * SECOND for earlier, later in pairwise(times))
    assert times[-1] > times[0]
    assert pids(head.wait_until_running()) == before


def test_the_watchdog_replaces_a_frozen_supervisor(head, vm):
    old = pids(head.wait_until_running())
    assert head.unit("NRestarts") == "0", "it must not fire while all is well"
    vm.run(f"kill -STOP {head.unit('MainPID')}")
    head.wait("status", lambda status: status["workers"]["fusion"]["pid"] != old["fusion"])
    head.wait_until_running()
    assert head.unit("NRestarts") == "1"
    assert "Watchdog timeout" in head.log()
    assert not set(map(str, old.values())) & set(vm.run("ls /proc").stdout.split())


def test_a_controller_plugged_in_late_is_driven_and_stopping_parks_it(head, vm, chip):
    with config_changed_to(WHOLE_CONFIG + SERVO, vm):
        vm.run("systemctl reload avheadd")
        assert "/dev/ttyUSB0" in head.wait_for_worker("servo", "waiting")["fault"]
    vm.plug_serial(chip.port)
    head.wait_for_worker("servo")
    assert "ID_MM_DEVICE_IGNORE=1" in vm.run("udevadm info /dev/ttyUSB0").stdout

    vm.unplug_serial()
    head.wait_for_worker("servo", "waiting")
    vm.plug_serial(chip.port)
    head.wait_until_running()
    vm.run("avheadd look --pan 18 --tilt 0 --hold 60s &", MEMBER)
    wait_for(lambda: (chip.width_us(PAN) or 0) > CENTRE_US + 150, PATIENCE_S)

    turned = len(chip.pulses[PAN]) - 1
    vm.run("systemctl stop avheadd")
    assert (head.unit("Result"), head.unit("ExecMainStatus")) == ("success", "0")
    wait_for(lambda: chip.width_us(PAN) == pytest.approx(CENTRE_US, abs=3))
    widths = [pulse.width_us for pulse in chip.pulses[PAN][turned:]]
    assert max(abs(a - b) for a, b in pairwise(widths)) < 10  # 30 degrees a second is 7 us a pulse

    vm.unplug_serial()
    vm.plug_serial(chip.port)  # now no program opens it, so the setting can only come from udev
    timer = "cat /sys/bus/usb-serial/devices/ttyUSB*/latency_timer"
    wait_for(lambda: vm.run(timer, check=False).stdout == "1\n", PATIENCE_S)
    vm.unplug_serial()
    vm.run("systemctl start avheadd")


def test_without_a_config_it_stays_down_until_init_has_written_one(head, vm):
    vm.run(f"mv {CONFIG_PATH} {CONFIG_PATH}.aside")
    assert vm.run("systemctl restart avheadd", check=False).returncode != 0
    assert (head.unit("ActiveState"), head.unit("ExecMainStatus")) == ("failed", "78")
    assert "avheadd init" in head.log()
    assert "avheadd init" in vm.run("avheadd install").stdout

    vm.run("avheadd init --mic hw:0,1 --mic-spacing 16cm")
    vm.run("systemctl start avheadd")
    assert "video" not in head.wait_until_running()
    vm.run(f"mv {CONFIG_PATH}.aside {CONFIG_PATH}")
    assert "Restarted" in vm.run("avheadd install").stdout
    head.wait_for_worker("video")


def test_undoing_keeps_what_is_the_owners_and_purging_leaves_nothing(head, vm):
    assert "sudo " in vm.run("avheadd install --undo", MEMBER, check=False).stderr
    vm.run("avheadd install --undo")
    assert head.unit("LoadState") == "not-found"
    left = "find /etc /usr/local/bin /usr/local/lib /var/lib -name '*avheadd*' -prune -print -o -name 'python*' -prune"
    assert vm.run(left).stdout.split() == ["/etc/avheadd", "/var/lib/avheadd"]
    assert vm.run(f"cat {CONFIG_PATH}").stdout == WHOLE_CONFIG

    vm.run([BIN / "avheadd", "install", "--purge"])
    assert vm.run(left).stdout == ""
    assert "avheadd" not in vm.run("cat /etc/passwd /etc/group").stdout
