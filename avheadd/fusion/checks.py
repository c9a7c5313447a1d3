"""What fusion can tell about the head's hardware, for `status`."""

import math
from collections import deque
from typing import NamedTuple

from avheadd.fusion.body import View
from avheadd.fusion.steering import Steering
from avheadd.fusion.surroundings import Surroundings
from avheadd.fusion.things import STEADY_SLACK_DEG, Place, Target, Voice
from avheadd.geometry.axes import wrap_deg
from avheadd.messages.base import Vector
from avheadd.units import SECOND

OUT_OF_REACH_DEG = 3.0

STRIDE_DEG = 4.0  # of the head's movement, over which a light's movement is compared with it
LONGEST_STRIDE = SECOND // 2
LEAST_RATIO = 0.5  # of the two movements
STRIKES = 3
CREDIT = 30  # strides that went the right way, which a light waved against the head's movement must use up
RETRY = 60 * SECOND

VOTES = 8
LEAST_VOTES = 3
AGREE_DEG = 6.0
AGREE_PER_LATERAL_DEG = 0.15
MAJORITY = 0.7  # of the votes against, that must agree with each other
SAME_LIGHT_DEG = 8.0
FRESH = SECOND // 4


class Runaway:
    """Whether a joint turns the wrong way. As the head turns left, a light should move right in the picture."""

    def __init__(self) -> None:
        self.tripped = 0  # when
        self._strikes = 0
        self._start: tuple[object, int, float, float] | None = None

    def watch(self, light: object, joint_deg: float, light_deg: float, now: int) -> None:
        if not self._start or now - self._start[1] > LONGEST_STRIDE:
            self._start = light, now, joint_deg, light_deg
        elif self._start[0] == light and abs(stride := joint_deg - self._start[2]) >= STRIDE_DEG:
            ratio = (light_deg - self._start[3]) / stride
            self._start = light, now, joint_deg, light_deg
            if ratio < -LEAST_RATIO:
                self._strikes, self.tripped = max(-CREDIT, min(0, self._strikes) - 1), 0
            elif LEAST_RATIO < ratio < 1 / LEAST_RATIO:
                self._strikes += 1
                self.tripped = now if self._strikes >= STRIKES else 0


class Vote(NamedTuple):
    """A sound, and the only light in view."""

    voice: Voice
    heard_deg: float  # off the microphones' broadside
    seen_deg: float
    light_deg: float  # the light's azimuth in the room

    def fits(self, sign: float, offset_deg: float) -> bool:
        reach = AGREE_DEG + AGREE_PER_LATERAL_DEG * abs(self.heard_deg)
        return abs(sign * self.heard_deg + offset_deg - self.seen_deg) < reach


class Agreement:
    """Whether sounds come from where the lights are. One unseen talker beside one lamp must not look like a fault, so
    a disagreement counts once for each place that a light is at."""

    def __init__(self) -> None:
        self._votes: deque[Vote] = deque(maxlen=VOTES)

    def watch(self, voice: Voice, light: Place) -> None:
        earlier = [vote for vote in self._votes if abs(wrap_deg(vote.light_deg - light.azimuth_deg)) < SAME_LIGHT_DEG]
        if not any(vote.voice is voice for vote in earlier):
            seen = math.degrees(math.asin(voice.cone.sine_of(light.point_at(voice.cone.t))))
            for vote in earlier:
                self._votes.remove(vote)
            self._votes.append(Vote(voice, voice.lateral_deg, seen, light.azimuth_deg))

    def fault(self, ever_ahead: bool) -> str:
        against = [vote for vote in self._votes if not vote.fits(1.0, 0.0)]
        agreed = len(self._votes) - len(against)
        needed = max(LEAST_VOTES, 2 * agreed + 1, MAJORITY * len(against))
        mirrored = [vote for vote in against if vote.fits(-1.0, 0.0)]
        # With swapped microphones the head turns away from the lights, so it may get only the one chance to tell.
        if len(mirrored) >= needed or (
            not (agreed or ever_ahead) and any(vote.voice.side.was_behind for vote in mirrored)
        ):
            return (
                "Ears and eyes disagree: sounds come from the side opposite to the lights, so the microphones seem to "
                "be swapped. Exchange the two numbers of audio.channels, then run avheadd doctor."
            )
        offsets = [vote.seen_deg - vote.heard_deg for vote in against]
        if any(sum(vote.fits(1.0, offset) for vote in against) >= needed for offset in offsets):
            return (
                "Ears and eyes keep disagreeing about where things are: a microphone or a camera may have moved. "
                "Run avheadd-calibrate --record 60s."
            )
        return ""


class Checks:
    def __init__(self) -> None:
        self._joints = {"pan": Runaway(), "tilt": Runaway()}
        self._agreement = Agreement()
        self._ever_ahead = False  # a turn toward a sound has brought it closer, so the signs are right
        self._out_of_reach = ""

    def runaway(self, now: int) -> bool:
        """The head tries again after a while, in case the servo has been mended."""
        tripped = max(self._joints["pan"].tripped, self._joints["tilt"].tripped)
        return bool(tripped) and now - tripped < RETRY

    def watch(self, light: object, uvd: Vector, view: View, now: int) -> None:
        u, v, _ = uvd
        self._joints["pan"].watch(light, view.pan_deg, -math.degrees(math.atan(u)), now)
        self._joints["tilt"].watch(light, view.tilt_deg, -math.degrees(math.atan2(v, math.hypot(1, u))), now)

    def update(self, surroundings: Surroundings, target: Target | None, steering: Steering, now: int) -> None:
        lights = [place for place in surroundings.places if place.visible]
        voices = [voice for voice in surroundings.voices if voice.sounding and not voice.doubted]
        self._ever_ahead |= any(voice.side.settled and not voice.side.was_behind for voice in voices)
        if (
            len(lights) == len(voices) == 1
            and voices[0].cone.slack_deg < STEADY_SLACK_DEG
            and now - voices[0].met < FRESH
        ):
            self._agreement.watch(voices[0], lights[0])
        self._out_of_reach = self._reach_fault(target, *steering.short_deg) if target else ""

    def faults(self) -> list[str]:
        reversed_joints = [
            f"Turning keeps increasing the error, so the head has stopped: the {name} servo seems to be reversed. "
            f"Run avheadd doctor, or change servo.{name}.reversed in the config."
            for name, joint in self._joints.items()
            if joint.tripped
        ]
        return reversed_joints + [
            fault for fault in (self._agreement.fault(self._ever_ahead), self._out_of_reach) if fault
        ]

    def _reach_fault(self, target: Target, pan_short_deg: float, tilt_short_deg: float) -> str:
        if abs(pan_short_deg) >= OUT_OF_REACH_DEG:
            joint, where = "pan", f"pan limit, to the {'left' if pan_short_deg > 0 else 'right'}"
        elif abs(tilt_short_deg) >= OUT_OF_REACH_DEG and (isinstance(target, Place) or target.seen_at):
            joint, where = "tilt", "tilt limit"
        else:
            return ""
        fault = f"The target is beyond the {where}, so the head has stopped there. "
        if isinstance(target, Voice) and target.side.was_behind and not self._ever_ahead:
            return fault + (
                "Turning toward it kept increasing the error: if it is really in front of the head, the microphones "
                "are swapped or the pan servo is reversed. Run avheadd doctor."
            )
        return fault + f"If the neck can go further, widen servo.{joint}.travel_deg."
