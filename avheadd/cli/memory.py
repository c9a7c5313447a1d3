"""Shows or changes what the running head has learnt about which sounds go with which looks.

  inspect       the pairs and the M-SOM's map
  freeze        stop learning, until `unfreeze`
  save FILE     write it to a file
  restore FILE  replace it with a saved one
  reset         forget it all; taught sounds stay

`restore` and `reset` first save a copy, and say where.

example:
  avheadd memory save before-trial.msom"""

import argparse
import sys
from pathlib import Path
from string import ascii_letters, digits
from typing import TYPE_CHECKING, Any

from avheadd import paths
from avheadd.bus.endpoints import MAX_REQUEST_BYTES
from avheadd.cli.common import add_endpoint, add_json, connect, print_json, printable
from avheadd.errors import AvheaddError
from avheadd.files import dated_path, read_limited, write_atomically
from avheadd.messages.requests import Inspect, Memory
from avheadd.recording.outputs import check_free

if TYPE_CHECKING:
    from avheadd.client import Client

MARKS = ascii_letters + digits


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = "inspect", "freeze", "unfreeze", "save", "restore", "reset"
    parser.add_argument("action", nargs="?", choices=actions, default="inspect", metavar="ACTION")
    parser.add_argument("file", nargs="?", type=Path, metavar="FILE")
    parser.add_argument("--force", action="store_true", help="let `save` overwrite a file")
    add_endpoint(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    if (args.action in ("save", "restore")) != bool(args.file):
        raise AvheaddError(f"`{args.action}` takes {'no' if args.file else 'a'} FILE. See `avheadd memory --help`.")
    with connect(args) as client:
        if args.action == "save":
            _save(client, args.file, args.force)
        elif args.action in ("restore", "reset"):
            state = read_limited(args.file, MAX_REQUEST_BYTES, "Give a file that `save` wrote.") if args.file else b""
            _replace(client, Memory(args.action, state))
        elif args.action != "inspect":
            client.request(Memory(args.action))
        learnt = client.request(Inspect())
    if args.json:
        print_json(learnt)
    else:
        print(*(_report(learnt) if args.action == "inspect" else [_headline(learnt)]), sep="\n")
    return 0


def _save(client: "Client", path: Path, force: bool) -> None:
    check_free(path, force)
    write_atomically(path, client.request(Memory("save"))["state"])


def _replace(client: "Client", request: Memory) -> None:
    copy = dated_path(paths.user_data() / "memory.msom")
    copy.parent.mkdir(parents=True, exist_ok=True)
    _save(client, copy, force=False)
    client.request(request)
    print(f"What it knew before is in {copy}", file=sys.stderr)


def _headline(learnt: dict[str, Any]) -> str:
    pairs = f"{len(learnt['pairs'])} pair{'s' * (len(learnt['pairs']) != 1)}"
    return f"{pairs}; policy {learnt['policy']}; {'frozen' if learnt['frozen'] else 'learning'}"


def _report(learnt: dict[str, Any]) -> list[str]:
    """Each pair has a letter, which marks its nodes on the map."""
    pairs = learnt["pairs"]
    if not pairs:
        return [_headline(learnt)]
    marks = {(pair["audio"], pair["visual"]): MARKS[i] if i < len(MARKS) else "#" for i, pair in enumerate(pairs)}
    width = max(len("sound"), *(len(label) for labels in marks for label in labels)) + 2
    lines = [_headline(learnt), "", f"   {'sound':{width}}{'look':{width}}chance  looks"]
    for ((audio, visual), mark), pair in zip(marks.items(), pairs, strict=True):
        lines.append(printable(f"{mark}  {audio:{width}}{visual:{width}}{pair['share']:6.0%}{pair['looks']:7.1f}"))
    grid = [["."] * learnt["cols"] for _ in range(learnt["rows"])]
    for node in learnt["nodes"]:
        grid[node["row"]][node["col"]] = marks[node["audio"], node["visual"]]
    return [*lines, "", *("   " + " ".join(row) for row in grid)]
