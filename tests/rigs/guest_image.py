"""The initramfs of the virtual machine: its `init`, its modules and the whole of its /etc."""

import shutil
import subprocess
import sys
from pathlib import Path

from tests.rigs import program

GUEST = Path(__file__).parent / "guest"
HOST_UNITS = Path("/usr/lib/systemd/system")
HOST_FILES = {
    "ld.so.cache": "/etc/ld.so.cache",
    "os-release": "/usr/lib/os-release",
    "passwd": "/usr/share/base-passwd/passwd.master",
    "group": "/usr/share/base-passwd/group.master",
}
NEEDED_AT_BOOT = ("systemd-journald", "systemd-udev", "systemd-sysusers")

# The agent ends when the host hangs up, so no guest outlives its tests.
AGENT_UNIT = """\
[Unit]
After=basic.target
Wants=basic.target
SuccessAction=poweroff-immediate
FailureAction=poweroff-immediate

[Service]
ExecStartPre=depmod
ExecStartPre=udevadm settle
ExecStart="{python}" -I -S "{agent}"
StandardError=tty
TTYPath=/dev/ttyS0
TimeoutStartSec=infinity
"""


def _mask_needless_units(units):
    """They are slow under emulation, and some would empty or cover a checkout that lies in /tmp."""
    targets = "sysinit", "sockets", "timers", "local-fs", "basic"
    wanted = {unit.name for target in targets for unit in HOST_UNITS.glob(f"{target}.target.wants/*")}
    for name in wanted | {"tmp.mount"}:
        if not name.startswith(NEEDED_AT_BOOT):
            (units / name).symlink_to("/dev/null")


def _write_etc(etc):
    units = etc / "systemd" / "system"
    units.mkdir(parents=True)
    _mask_needless_units(units)
    (units / "agent.service").write_text(AGENT_UNIT.format(python=sys.executable, agent=GUEST / "agent.py"))
    (etc / "systemd" / "system-generators").mkdir()
    for generator in (HOST_UNITS.parent / "system-generators").iterdir():
        (etc / "systemd" / "system-generators" / generator.name).symlink_to("/dev/null")
    for name, source in HOST_FILES.items():
        shutil.copy(source, etc / name)
    shutil.copytree("/etc/alternatives", etc / "alternatives", symlinks=True)
    (etc / "nsswitch.conf").write_text("passwd: files\ngroup: files\nhosts: files\n")
    (etc / "machine-id").write_text("0123456789abcdef" * 2 + "\n")


def build_initramfs(folder, modules, shares):
    """`shares` maps each 9p tag to the path at which the guest mounts it."""
    tree, image = folder / "initramfs", folder / "initramfs.cpio"
    (tree / "bin").mkdir(parents=True)
    shutil.copy(program("busybox", "busybox-static"), tree / "bin")
    shutil.copy(GUEST / "init", tree)
    shutil.copytree(modules, tree / "modules")
    (tree / "shares").write_text("".join(f"{tag} {path}\n" for tag, path in shares.items()))
    _write_etc(tree / "etc")
    subprocess.run(["chmod", "-R", "u=rwX,go=rX", tree], check=True)  # whatever the umask
    names = "\n".join(str(path.relative_to(tree)) for path in sorted(tree.rglob("*")))
    command = [program("cpio", "cpio"), "--create", "--format=newc", "--owner=0:0", "--quiet", "-O", image]
    subprocess.run(command, input=names, text=True, cwd=tree, check=True)
    return image
