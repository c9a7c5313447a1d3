"""Runs in the guest. Reads commands from the host as lines of JSON, and answers each with its result."""

import json
import os
import pwd
import subprocess
import tempfile
from pathlib import Path

PORT = Path("/dev/virtio-ports/agent")
PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin"


def run(command, user, stdin):
    account = pwd.getpwnam(user)
    # Files, not pipes, so that a command may leave a child running.
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        result = subprocess.run(
            ["bash", "-e", "-c", command],
            input=stdin.encode("latin-1"),
            stdout=stdout,
            stderr=stderr,
            cwd=account.pw_dir,
            env={"PATH": PATH, "HOME": account.pw_dir, "USER": user, "LANG": "C.UTF-8"},
            user=account.pw_uid,
            group=account.pw_gid,
            extra_groups=os.getgrouplist(user, account.pw_gid),
        )
        return {"returncode": result.returncode, "stdout": written(stdout), "stderr": written(stderr)}


def written(file):
    file.seek(0)
    return file.read().decode(errors="replace")


def main():
    descriptor = os.open(PORT, os.O_RDWR)
    with os.fdopen(descriptor) as requests, os.fdopen(os.dup(descriptor), "w") as replies:
        for line in requests:
            print(json.dumps(run(**json.loads(line))), file=replies, flush=True)


if __name__ == "__main__":
    main()
