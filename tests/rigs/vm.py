"""A throwaway virtual machine under software emulation, with real systemd, udev and kernel drivers.

The host's /usr, this checkout and its Python appear at their own paths; what the guest writes stays in its memory.
It has two `vivid` cameras (/dev/video0 and 1), an `snd-aloop` card (what is played to hw:0,0 is captured from hw:0,1),
a USB socket for an FTDI adapter, and no network but loopback. Its CPU has no AVX.

While the guest is busy its clock counts instructions, one a nanosecond. So it sees a steady 1 GHz processor however
slow or busy the host is, and its watchdogs and sound buffers behave the same everywhere."""

import json
import shlex
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from tests.rigs import program
from tests.rigs.guest_image import build_initramfs
from tests.rigs.kernel import cached_kernel
from tests.support import ROOT

PATIENCE_S = 900  # for one step, on a host that is slow and busy
KERNEL_ARGUMENTS = "console=ttyS0 quiet panic=-1 mitigations=off no_timer_check"
MACHINE = (
    *("-accel", "tcg", "-cpu", "Nehalem", "-icount", "shift=0,sleep=on", "-m", "2560"),
    *("-nodefaults", "-display", "none", "-no-reboot"),
    *("-device", "qemu-xhci", "-device", "virtio-serial", "-device", "virtserialport,chardev=agent,name=agent"),
    *("-mon", "chardev=monitor,mode=control"),
)


def _shares():
    folders = {Path(folder) for folder in ("/usr", ROOT, sys.prefix, sys.base_prefix)}
    folders |= {folder.resolve() for folder in folders}
    outermost = sorted(folder for folder in folders if not folders.intersection(folder.parents))
    return {f"share{number}": folder for number, folder in enumerate(outermost)}


def _escaped(path):
    return str(path).replace(",", ",,")


class VirtualMachine:
    def __init__(self, agent, monitor, log):
        self._agent, self._monitor, self._log = agent, monitor, log
        self._plugged = 0
        self._receive(monitor)
        self._order("qmp_capabilities")
        self.run("true")

    def _receive(self, channel):
        line = channel.readline()
        assert line, f"The virtual machine has stopped:\n{self._log.read_text(errors='replace')[-4000:]}"
        return json.loads(line)

    def _order(self, name, **arguments):
        print(json.dumps({"execute": name, "arguments": arguments}), file=self._monitor, flush=True)
        while "event" in (reply := self._receive(self._monitor)):
            pass
        assert "return" in reply, reply

    def run(self, command, user="root", stdin=b"", check=True):
        """Runs a bash script, or a list of arguments, in the user's home folder."""
        script = command if isinstance(command, str) else shlex.join(map(str, command))
        request = {"command": script, "user": user, "stdin": stdin.decode("latin-1")}
        print(json.dumps(request), file=self._agent, flush=True)
        result = subprocess.CompletedProcess(script, **self._receive(self._agent))
        assert not (check and result.returncode), f"{script}: {result.returncode}\n{result.stdout}{result.stderr}"
        return result

    def write(self, path, content, user="root"):
        self.run(f"cat >{shlex.quote(str(path))}", user, content.encode() if isinstance(content, str) else content)

    def plug_serial(self, port):
        """An FTDI adapter appears in the guest, with the host's serial port or pty at its other end."""
        self._plugged += 1  # QEMU frees an unplugged adapter's names only some time later
        wire, adapter = f"wire{self._plugged}", f"adapter{self._plugged}"
        self._order("chardev-add", id=wire, backend={"type": "serial", "data": {"device": str(port)}})
        self._order("device_add", driver="usb-serial", id=adapter, chardev=wire)

    def unplug_serial(self):
        self._order("device_del", id=f"adapter{self._plugged}")


@contextmanager
def booted(folder):
    kernel, shares, log = cached_kernel(), _shares(), folder / "console.log"
    command = [program("qemu-system-x86_64", "qemu-system-x86"), *MACHINE, "-serial", "stdio"]
    command += ["-kernel", kernel / "vmlinuz", "-append", KERNEL_ARGUMENTS]
    command += ["-initrd", build_initramfs(folder, kernel / "modules", shares)]
    for tag, path in shares.items():
        options = f"path={_escaped(path)},mount_tag={tag},security_model=none,readonly=on,multidevs=remap"
        command += ["-virtfs", f"local,{options}"]
    with ExitStack() as stack:
        channels, theirs = [], []
        for name in ("agent", "monitor"):
            near, far = map(stack.enter_context, socket.socketpair())
            near.settimeout(PATIENCE_S)
            channels.append(stack.enter_context(near.makefile("rw")))
            theirs.append(far)
            command += ["-chardev", f"socket,id={name},fd={far.fileno()}"]
        output = stack.enter_context(log.open("wb"))
        inherited = [far.fileno() for far in theirs]
        qemu = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, pass_fds=inherited)
        stack.callback(qemu.wait)
        stack.callback(qemu.kill)
        for far in theirs:
            far.close()
        yield VirtualMachine(*channels, log)


@pytest.fixture(scope="module")
def vm(tmp_path_factory):
    """One boot serves all the tests of a module, so each must leave the devices as it found them."""
    with booted(tmp_path_factory.mktemp("vm")) as machine:
        yield machine
