"""Nods to each newcomer that the head has heard and seen, and says hello. Usage: greet.py [ENDPOINT]"""

import sys
import time

import avheadd
from avheadd.messages.attention import Objects
from avheadd.messages.motion import Pose

NOD_DEG, NOD_S = 12, 0.3


def nod(head: avheadd.Client) -> None:
    with head.controlling():
        pose = head.latest(Pose)
        for tilt_deg in (pose.tilt_deg - NOD_DEG, pose.tilt_deg):
            head.look_at(pose.pan_deg, tilt_deg, hold_s=0)
            time.sleep(NOD_S)


with avheadd.Client(sys.argv[1] if len(sys.argv) > 1 else None, timeout=None) as head:
    greeted = set()
    for message in head.messages(Objects):
        for visitor in message.objects:
            who = message.run, visitor.id  # ids begin again when the daemon does
            if visitor.sounding and visitor.visible and who not in greeted and not head.latest(Pose).moving:
                greeted.add(who)
                nod(head)
                with head.paused():  # or the head would turn to its own voice
                    print(f"Hello, you at {visitor.azimuth_deg:+.0f} degrees!", flush=True)
