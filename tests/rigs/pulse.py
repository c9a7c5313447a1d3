"""A private PulseAudio. What is played into it reaches the PortAudio device `mic`, bit for bit at 48 kHz.

Blocks arrive in bursts, so this rig shows correctness and says nothing of latency."""

import os
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.rigs import program
from tests.support import wait_for

# Without a PCM called "default", PortAudio 19.6 aborts as it starts.
ALSA_CONFIG = "".join(f"pcm.{name} {{ type pulse; device room.monitor }}\n" for name in ("mic", "default"))


class Pulse:
    """A process that has `variables` in its environment sees no other sound system."""

    def __init__(self, folder):
        self._folder = folder
        self._server = None
        (folder / "client.conf").write_text("autospawn = no\n")
        (folder / "asound.conf").write_text(ALSA_CONFIG)
        self.variables = {
            "PULSE_SERVER": f"unix:{folder}/socket",
            "PULSE_CLIENTCONFIG": f"{folder}/client.conf",
            "PULSE_COOKIE": f"{folder}/cookie",
            "ALSA_CONFIG_PATH": f"{folder}/asound.conf",
            "JACK_NO_START_SERVER": "1",
            "JACK_DEFAULT_SERVER": folder.name,
        }
        private = dict.fromkeys(("HOME", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME"), str(folder))
        no_bus = dict.fromkeys(("DBUS_SESSION_BUS_ADDRESS", "DBUS_SYSTEM_BUS_ADDRESS"), "disabled:")
        self._environment = os.environ | self.variables | private | no_bus

    def start(self):
        socket, log = self._folder / "socket", self._folder / "log"
        socket.unlink(missing_ok=True)
        command = [
            program("pulseaudio", "pulseaudio"),
            *("-n", "--daemonize=no", "--exit-idle-time=-1", "--use-pid-file=no"),
            *("--realtime=no", "--high-priority=no", "--disable-shm=yes"),
            *("-L", "module-null-sink sink_name=room rate=48000 channels=2 format=s16le norewinds=1"),
            *("-L", f"module-native-protocol-unix socket={socket} auth-anonymous=1"),
        ]
        with log.open("ab") as output:
            self._server = subprocess.Popen(command, env=self._environment, stdout=output, stderr=output)
        wait_for(lambda: self._answers() or self._server.poll() is not None)
        assert self._server.poll() is None, log.read_text()

    def _answers(self):
        command = [program("pactl", "pulseaudio-utils"), "info"]
        return subprocess.run(command, env=self._environment, capture_output=True).returncode == 0

    def send_signal(self, number):
        self._server.send_signal(number)

    def kill(self):
        if self._server:
            self._server.kill()
            self._server.wait()

    @contextmanager
    def playing(self, path):
        """Plays a sound file until it ends or the block is left. Yields the player's process."""
        command = [program("paplay", "pulseaudio-utils"), "--device=room", "--latency-msec=200", path]
        with subprocess.Popen(command, env=self._environment) as player:
            try:
                yield player
            finally:
                player.kill()


@pytest.fixture
def pulse(monkeypatch):
    """A running Pulse, which is the only sound system of every process that the test starts."""
    # Not under tmp_path, which can be too long for a socket's name.
    with tempfile.TemporaryDirectory(prefix="pulse-") as folder:
        server = Pulse(Path(folder))
        for name, value in server.variables.items():
            monkeypatch.setenv(name, value)
        try:
            server.start()
            yield server
        finally:
            server.kill()
