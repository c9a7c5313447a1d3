"""The installed command on a pty, with a test at the keys."""

import os
import select
import subprocess
import termios
from contextlib import contextmanager, suppress

from tests.support import BIN, wait_for


class Terminal:
    def __init__(self, master, process):
        self._master, self.process = master, process
        self.screen, self._seen = "", 0

    def expect(self, text):
        """Waits for it to appear after what was last expected."""

        def appeared():
            self._read()
            return text in self.screen[self._seen :] or self.process.poll() is not None

        wait_for(appeared, 60)
        self._read()
        assert text in self.screen[self._seen :], self.screen
        self._seen = self.screen.index(text, self._seen) + len(text)

    def answer(self, prompt, keys):
        self.expect(prompt)
        os.write(self._master, keys.encode())

    def exit_code(self):
        wait_for(lambda: self._read() or self.process.poll() is not None, 60)
        self._read()
        assert "Traceback" not in self.screen, self.screen
        assert termios.tcgetattr(self._master)[3] & termios.ECHO, "the terminal was left without echo"
        return self.process.returncode

    def _read(self):
        with suppress(OSError):  # once the command has ended
            while select.select([self._master], [], [], 0)[0]:
                self.screen += os.read(self._master, 4096).decode(errors="replace")


@contextmanager
def at_terminal(*arguments):
    master, slave = os.openpty()
    command = [BIN / "avheadd", *map(str, arguments)]
    process = subprocess.Popen(command, stdin=slave, stdout=slave, stderr=slave, env=os.environ | {"COLUMNS": "500"})
    os.close(slave)
    try:
        yield Terminal(master, process)
    finally:
        process.kill()
        process.wait()
        os.close(master)
