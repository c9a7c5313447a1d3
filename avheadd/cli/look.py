"""Points the head, and waits until it is there. Pan is positive to the left, and tilt up.

example:
  avheadd look --pan 30 --tilt -10 --hold 10s"""

import argparse
import sys
import time
from typing import TYPE_CHECKING

from avheadd.cli.common import add_endpoint, add_json, angle, connect, duration, print_json
from avheadd.errors import AvheaddError
from avheadd.messages.motion import Pose

if TYPE_CHECKING:
    from avheadd.client import Client

ARRIVED_DEG = 1.0
STUCK_AFTER_S = 2.0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--pan", type=angle, metavar="DEG", help="default: as it is")
    parser.add_argument("--tilt", type=angle, metavar="DEG", help="default: as it is")
    parser.add_argument("--hold", type=duration, default=3.0, metavar="3s", help="how long until attention resumes")
    add_endpoint(parser)
    add_json(parser)


def _arrival(client: "Client", pan_deg: float, tilt_deg: float) -> Pose:
    nearest, when = float("inf"), time.monotonic()
    poses = client.messages(Pose)
    while time.monotonic() - when < STUCK_AFTER_S:
        if pose := poses.get(0.1):
            away = max(abs(pose.pan_deg - pan_deg), abs(pose.tilt_deg - tilt_deg))
            if away < ARRIVED_DEG and not pose.moving:
                return pose
            if away < nearest - ARRIVED_DEG / 2:
                nearest, when = away, time.monotonic()
    raise AvheaddError("The head didn't get there. See `avheadd status`.")


def run(args: argparse.Namespace) -> int:
    with connect(args) as client:
        servo = client.latest("status").workers.get("servo")
        if not servo or servo.state != "running":
            why = (servo.fault or f"The servo worker is {servo.state}.") if servo else "Add [servo] to the config."
            raise AvheaddError(f"The head can't move. {why}")
        now = client.latest("pose")
        wanted = (now.pan_deg if args.pan is None else args.pan, now.tilt_deg if args.tilt is None else args.tilt)
        with client.controlling():
            aim = client.look_at(*wanted)
            pose = _arrival(client, *aim)
            client.look_at(*aim, hold_s=args.hold)
    limited = max(abs(a - b) for a, b in zip(aim, wanted, strict=True)) > ARRIVED_DEG / 10
    if limited:
        print("That is beyond the head's travel, so it went to the limit.", file=sys.stderr)
    if args.json:
        print_json({"pan_deg": pose.pan_deg, "tilt_deg": pose.tilt_deg, "limited": limited})
    else:
        print(f"pan {pose.pan_deg:.1f}°, tilt {pose.tilt_deg:.1f}°")
    return 0
