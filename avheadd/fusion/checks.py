"""What fusion can tell about the head's hardware, for `status`."""

import math
from collections import deque

from avheadd.fusion.body import View
from avheadd.fusion.steering import Steering
from avheadd.fusion.surroundings import Sighting, Surroundings
from avheadd.fusion.things import Target, Voice
from avheadd.geometry.axes import clamp
from avheadd.units import SECOND

OUT_OF_REACH_DEG = 3.0

STRIDE_DEG = 4.0  # of the head's movement, over which a light's movement is compared with it
STRIKES = 3
CREDIT = 30  # strides that went the right way, which a light waved against the head's movement must use up
RETRY = 60 * SECOND

VOTES = 8
LEAST_VOTES = 4
AGREE_DEG = 6.0
AGREE_PER_LATERAL_DEG = 0.15
SAME_VOTE_DEG = 8.0


class Runaway:
    """Whether a joint turns the wrong way. As the head turns left, a light should move right in the picture."""

    def __init__(self) -> None:
        self.tripped = 0  # when
        self._strikes = 0
        self._start: tuple[object, int, float, float] | None = None

    def watch(self, light: object, joint_deg: float, light_deg: float, now: int) -> None:
        if not self._start or self._start[0] != light or now - self._start[1] > SECOND // 2:
            self._start = light, now, joint_deg, light_deg
        elif abs(stride := joint_deg - self._start[2]) >= STRIDE_DEG:
            ratio = (light_deg - self._start[3]) / stride
            self._start = light, now, joint_deg, light_deg
            if ratio < -0.5:
                self._strikes, self.tripped = max(-CREDIT, min(0, self._strikes) - 1), 0
            elif 0.5 < ratio < 2.0:
                self._strikes += 1
                self.tripped = now if self._strikes >= STRIKES else 0


class Agreement:
    """Whether sounds come from where the lights are. Each sound that begins with a light in view has one vote."""

    def __init__(self) -> None:
        self._votes: deque[tuple[float, list[float]]] = deque(maxlen=VOTES)  # the sound's angle, and the lights'
        self.fault = ""

    def vote(self, heard_deg: float, seen_deg: list[float]) -> None:
        self._votes.append((heard_deg, seen_deg))
        agreed = self._count(1.0, 0.0)
        offsets = [light - heard for heard, lights in self._votes for light in lights]
        needed = max(LEAST_VOTES, 2 * agreed + 1, 0.6 * len(self._votes))
        self.fault = ""
        if self._count(-1.0, 0.0) >= needed:
            self.fault = (
                "Sounds keep coming from the side opposite to the lights: the microphones seem to be swapped. "
                "Exchange the two numbers of audio.channels, then run avheadd doctor."
            )
        elif any(self._count(1.0, offset) >= needed for offset in offsets):
            self.fault = (
                "Ears and eyes keep disagreeing about where things are: a microphone or a camera may have moved. "
                "Run avheadd-calibrate --record 60s."
            )

    def _count(self, sign: float, offset_deg: float) -> int:
        """How many votes fit `light = sign * sound + offset`."""
        return sum(
            min(abs(sign * heard + offset_deg - light) for light in lights)
            < AGREE_DEG + AGREE_PER_LATERAL_DEG * abs(heard)
            for heard, lights in self._votes
        )


class Checks:
    def __init__(self) -> None:
        self._joints = {"pan": Runaway(), "tilt": Runaway()}
        self._agreement = Agreement()
        self._voted: set[Voice] = set()
        self._ever_ahead = False
        self._out_of_reach = ""

    def runaway(self, now: int) -> bool:
        """The head tries again after a while, in case the servo has been mended."""
        tripped = max(self._joints["pan"].tripped, self._joints["tilt"].tripped)
        return bool(tripped) and now - tripped < RETRY

    def watch(self, sensor: str, sighting: Sighting, view: View, now: int) -> None:
        id, (u, v, _), _ = sighting
        if sensor == "blobs":
            self._joints["pan"].watch(id, view.pan_deg, -math.degrees(math.atan(u)), now)
            self._joints["tilt"].watch(id, view.tilt_deg, -math.degrees(math.atan2(v, math.hypot(1, u))), now)

    def update(self, surroundings: Surroundings, target: Target | None, steering: Steering, now: int) -> None:
        self._voted.intersection_update(surroundings.voices)
        for voice in surroundings.voices:
            self._ever_ahead |= voice.side.settled and not voice.side.behind and voice.seen_at is not None
            if voice not in self._voted and voice.sounding and not voice.doubted and voice.cone.slack_deg < 0.5:
                self._vote(voice, surroundings)
        self._out_of_reach = self._reach_fault(steering.short_deg) if target else ""

    def faults(self) -> list[str]:
        reversed_joints = [
            f"Turning keeps increasing the error, so the head has stopped: the {name} servo seems to be reversed. "
            f"Run avheadd doctor, or change servo.{name}.reversed in the config."
            for name, joint in self._joints.items()
            if joint.tripped
        ]
        return reversed_joints + [fault for fault in (self._agreement.fault, self._out_of_reach) if fault]

    def _vote(self, voice: Voice, surroundings: Surroundings) -> None:
        sines = [voice.cone.sine_of(place.point_at(voice.cone.t)) for place in surroundings.places if place.visible]
        if sines:
            self._voted.add(voice)
            self._agreement.vote(voice.lateral_deg, [math.degrees(math.asin(clamp(sine, -1, 1))) for sine in sines])

    def _reach_fault(self, short_deg: tuple[float, float]) -> str:
        pan, tilt = short_deg
        if max(abs(pan), abs(tilt)) < OUT_OF_REACH_DEG:
            return ""
        joint, side = ("pan", "left" if pan > 0 else "right") if abs(pan) >= OUT_OF_REACH_DEG else ("tilt", "")
        where = f"beyond the pan limit, to the {side}" if side else "beyond the tilt limit"
        return (
            f"The target is {where}, so the head waits there. If the neck can go further, set servo.{joint}.travel_deg."
        )
