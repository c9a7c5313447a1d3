"""The virtual machine's devices as a head, and the service in it as the tests see it."""

import io
import json
import shlex
import time
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
import soundfile

SCRIPTS = Path(__file__).parent / "guest"
RATE, SPACING, SPEED_OF_SOUND = 16_000, 0.16, 343.0
MIRROR = "/tmp/mirror"
PYTHON = "/usr/local/lib/avheadd/bin/python"
PATIENCE_S = 300

# Small and slow, for an emulated CPU.
CONFIG = f"""\
[audio]
device = "hw:0,1"
mic_spacing = {SPACING}
rate = {RATE}

[video]
left = 0
right = 1
width = 320
height = 180
fps = 2
"""


def noise_bursts(azimuth_deg):
    """A WAV file of what the microphones would hear from far away."""
    generator, count = np.random.default_rng(1), 4 * RATE
    source = generator.normal(0, 0.1, count) * (np.arange(count) % (RATE // 2) > RATE // 5)
    delay = SPACING * np.sin(np.radians(azimuth_deg)) / SPEED_OF_SOUND
    right = np.fft.irfft(np.fft.rfft(source) * np.exp(-2j * np.pi * np.fft.rfftfreq(count, 1 / RATE) * delay))
    file = io.BytesIO()
    soundfile.write(file, np.stack([source, right], 1) + generator.normal(0, 1e-3, (count, 2)), RATE, format="WAV")
    return file.getvalue()


def stereo_file():
    """A calibration of the cameras, as OpenCV writes one."""
    lens = np.array([[230.0, 0, 160], [0, 230, 90], [0, 0, 1]])
    parts = {"M1": lens, "M2": lens, "D1": np.zeros((1, 5)), "D2": np.zeros((1, 5)), "R": np.eye(3)}
    file = cv2.FileStorage(".yml", cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
    for name, matrix in (parts | {"T": np.array([[-0.06], [0], [0]])}).items():
        file.write(name, matrix)
    return file.releaseAndGetString()


class GuestHead:
    """Subscribes to the service as `user`."""

    def __init__(self, vm, user):
        self._vm, self._user = vm, user
        for script in SCRIPTS.glob("*.py"):
            vm.write(f"/tmp/{script.name}", script.read_text())
        vm.run(shlex.join([PYTHON, "/tmp/mirror.py", "ipc:///run/avheadd/public", MIRROR]) + " &", user)

    def log(self):
        return self._vm.run("journalctl --sync; journalctl --unit=avheadd --output=cat").stdout

    def unit(self, name):
        """One of the unit's properties."""
        return self._vm.run(f"systemctl show avheadd --value --property={name}").stdout.strip()

    def wait(self, topic, condition=lambda message: True):
        """The first message seen from now on that meets `condition`."""
        deadline, message = time.monotonic() + PATIENCE_S, None
        while time.monotonic() < deadline:
            text = self._vm.run(f"rm -f {MIRROR}/{topic}; sleep 0.3; cat {MIRROR}/{topic}", check=False).stdout
            if text and condition(message := json.loads(text)):
                return message
        raise AssertionError(f"No such {topic}. The last was {message}\n{self.log()}")

    def wait_for_worker(self, name, state="running"):
        status = self.wait("status", lambda status: status["workers"].get(name, {}).get("state") == state)
        return status["workers"][name]

    def wait_until_running(self):
        status = self.wait("status", lambda status: all(w["state"] == "running" for w in status["workers"].values()))
        return status["workers"]

    def middle_rows(self):
        """Of the left and the right picture, as BGR."""
        return np.array(json.loads(self._vm.run([PYTHON, "/tmp/snapshot.py"], self._user).stdout))

    @contextmanager
    def hearing(self, azimuth_deg):
        """Plays into the loopback card. `plughw` converts to the format in which the daemon has opened it."""
        self._vm.write("/tmp/bursts.wav", noise_bursts(azimuth_deg))
        loop = "while :; do aplay --quiet --device=plughw:0,0 /tmp/bursts.wav; done"
        self._vm.run(["systemd-run", "--unit=talker", "--collect", "sh", "-c", loop])
        try:
            yield
        finally:
            self._vm.run("systemctl stop talker")
