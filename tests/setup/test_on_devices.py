"""A newcomer's first commands, on real udev, V4L2, ALSA and USB serial drivers in the virtual machine."""

import json
import os
import sys
import tomllib
from pathlib import Path

import pytest

from tests.support import BIN, wait_for
from tests.system.guest_head import noise_bursts

pytestmark = [
    pytest.mark.vm,
    pytest.mark.timeout(1800),
    pytest.mark.skipif(not os.environ.get("SLOW_TESTS"), reason="takes minutes; set SLOW_TESTS=1"),
]

USER, CONFIG = "newcomer", ".config/avheadd/avheadd.toml"


def test_from_no_permissions_to_a_sound_head(vm, chip):
    def doctor(*flags):
        result = vm.run([BIN / "avheadd", "doctor", "--json", *flags], USER, check=False)
        assert result.stdout, result.stderr
        findings = json.loads(result.stdout)["findings"]
        return {finding["part"]: finding["text"] for finding in findings if finding["level"] == "failed"}

    vm.run(f"useradd --create-home {USER}")
    vm.run(["chmod", "o+x", *Path(sys.base_prefix).parents], check=False)  # in the guest; Python may be in a home
    vm.plug_serial(chip.port)
    wait_for(lambda: vm.run("udevadm settle; ls /dev/serial/by-id/*", check=False).returncode == 0, 120)
    found = json.loads(vm.run([BIN / "avheadd", "init", "--list", "--json"]).stdout)
    assert [[320, 180] in camera["sizes"] for camera in found["cameras"]] == [True, True]
    assert len(found["ports"]) == 1

    flags = "--mic hw:0,1 --mic-spacing 16cm --left 0 --right 1 --size 320x180 --port /dev/ttyUSB0"
    vm.run([BIN / "avheadd", "init", "--config", "/tmp/head.toml", *flags.split()])
    text = vm.run("cat /tmp/head.toml").stdout
    config = tomllib.loads(text)
    assert "hw:0" not in config["audio"]["device"]
    # Both virtual cameras hang on one platform device, so only one of them gets its link.
    assert any(config["video"][eye].startswith("/dev/v4l/by-path/") for eye in ("left", "right"))
    assert config["servo"]["port"].startswith("/dev/serial/by-id/")

    vm.run("mkdir -p .config/avheadd", USER)
    vm.write(CONFIG, text.replace("[video]", "[video]\nfps = 2").replace("[audio]", "[audio]\nrate = 16000"), USER)
    failures = doctor()
    assert "-aG audio" in failures["microphones"]
    assert "`video`" in failures["cameras"]
    assert "-aG dialout" in failures["servos"]

    vm.run(f"usermod --append --groups audio,video,dialout {USER}")
    record = "arecord --device=hw:0,1 --format=S16_LE --channels=2 --rate=16000 /dev/null"
    vm.run(
        [
            "systemd-run",
            "--unit=hog",
            "sh",
            "-c",
            f"for each in /proc/asound/card0/pcm1c/sub*; do {record} & done; wait",
        ]
    )
    wait_for(lambda: "closed" not in vm.run("cat /proc/asound/card0/pcm1c/sub*/status").stdout, 120)
    assert "Loopback is busy: arecord" in doctor("--only", "audio")["microphones"]
    vm.run("systemctl stop hog")

    vm.write("/tmp/bursts.wav", noise_bursts(40))
    vm.run("systemd-run --unit=talker sh -c 'while :; do aplay --quiet --device=plughw:0,0 /tmp/bursts.wav; done'")
    assert doctor() == {}
