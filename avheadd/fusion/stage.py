"""The fusion stage. A bearing or a sighting moves the gaze at once; all else waits for the tick."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import msgspec

from avheadd.config import Config
from avheadd.fusion import belief
from avheadd.fusion.attention import Attention
from avheadd.fusion.body import Body
from avheadd.fusion.checkpoint import Checkpoint, KeptPlace
from avheadd.fusion.checks import Checks
from avheadd.fusion.holds import Holds
from avheadd.fusion.mfi import MFI, StateError
from avheadd.fusion.naming import Naming
from avheadd.fusion.report import describe
from avheadd.fusion.steering import Steering
from avheadd.fusion.surroundings import Sighting, Surroundings
from avheadd.fusion.things import FACE, Voice
from avheadd.geometry.field_of_view import field_of_view_deg
from avheadd.messages.attention import Belief, Objects
from avheadd.messages.base import Message
from avheadd.messages.health import Mode
from avheadd.messages.hearing import Sound
from avheadd.messages.motion import Pose
from avheadd.messages.naming import Faces, Scores
from avheadd.messages.requests import Command, Heading, Inspect, Look, Memory, Reply
from avheadd.messages.seeing import Blobs
from avheadd.stage import Reporting, Stage
from avheadd.units import SECOND

SEARCH_SHARE = 0.7  # of the cameras' vertical view, so that the stops of a search overlap
BELIEF_PERIOD = SECOND // 11
QUIET_BELIEF_PERIOD = SECOND // 2
CAMERAS_LOST = SECOND
OWN_SPEECH_FADES = SECOND // 3
_NO_IDEA = [1.0 / belief.STEPS] * belief.STEPS


class FusionStage(Stage):
    def __init__(self, config: Config, mode_due: int = 0) -> None:
        """Until `mode_due`, or the first Mode, the head keeps still: a client may have had control before a restart."""
        settings = config.attention
        self.mfi = MFI(
            policy=settings.policy,
            k_head=settings.k_head,
            always_look=settings.always_look,
            dynamic_weighting=settings.dynamic_weighting,
            seed=settings.seed,
        )
        self.companions: list[Reporting] = []  # parts of the worker whose faults are reported with the stage's
        self._body = Body(config)
        self._surroundings = Surroundings(self._body, settings.forget_after)
        self._steering = Steering(config.servo, self._body.poses)
        self._attention = Attention(self._surroundings, self._body, self._steering, settings.share)
        self._naming = Naming(self.mfi, self._surroundings)
        self._checks = Checks()
        searches = config.video and config.servo and settings.search
        self._search_deg = SEARCH_SHARE * field_of_view_deg(config)[1] if searches else 0.0
        self._holds = Holds(Mode(t=0), mode_due, awaits_pose=config.servo is not None)
        self._busy_at = 0
        self._rest_after = settings.rest_after * SECOND
        self._next_belief = 0
        self._handlers: dict[type[Message], Callable[[Any, int], Sequence[Message]]] = {
            Sound: self._on_sound,
            Blobs: self._on_blobs,
            Faces: self._on_faces,
            Scores: self._on_scores,
            Pose: self._on_pose,
            Mode: self._on_mode,
            Command: self._on_command,
        }

    def handle(self, message: Message, now: int) -> Sequence[Message]:
        handler = self._handlers.get(type(message))
        return handler(message, now) if handler else ()

    def tick(self, now: int) -> Sequence[Message]:
        surroundings, attention = self._surroundings, self._attention
        busy = attention.target if attention.look and not attention.look.complete else None
        for voice in surroundings.age(now, spared=busy):
            self._naming.part(voice)
        surroundings.join()
        self._naming.update(now)
        self._checks.update(surroundings, attention.target, self._steering, now)
        if held := self._held(now):
            self._stand_down(held, now)
        elif attention.look:
            attention.look.advance(now, 0.0 if surroundings.blind(now) else self._search_deg)
        if attention.look or held or surroundings.voices or not self._busy_at:
            self._busy_at = now
        messages = list(self._react(None, now, choose=True))
        if not (attention.look or held):
            messages += self._idle(now)
        if repeated := self._steering.repeat(now):
            messages.append(repeated)
        objects = describe(surroundings, attention, self._steering, self._body.heading_deg, held, now)
        messages.append(Objects(t=now, objects=objects))
        if now >= self._next_belief:
            messages.append(self._belief(now))
        return messages

    def faults(self) -> list[str]:
        return self._checks.faults() + [fault for part in self.companions for fault in part.faults()]

    def details(self) -> dict[str, Any]:
        return {"policy": self.mfi.policy, "frozen": self.mfi.frozen}

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(
            memory=self.mfi.to_bytes(),
            frozen=self.mfi.frozen,
            holds=self._holds,
            heading_deg=self._body.heading_deg,
            first_heading_deg=self._body.first_heading_deg,
            pose=self._body.poses.latest,
            gaze=self._steering.gaze,
            busy_at=self._busy_at,
            cameras_until=self._surroundings.cameras_until,
            last_id=self._surroundings.last_id,
            places=[KeptPlace.of(place) for place in self._surroundings.places],
        )

    def resume(self, checkpoint: Checkpoint) -> None:
        self.mfi.restore(checkpoint.memory)
        self.mfi.frozen = checkpoint.frozen
        self._holds, self._naming.paused = checkpoint.holds, checkpoint.holds.paused
        if checkpoint.pose:
            self._on_pose(checkpoint.pose, 0)
        self._body.heading_deg, self._body.first_heading_deg = checkpoint.heading_deg, checkpoint.first_heading_deg
        self._steering.gaze, self._busy_at = checkpoint.gaze, checkpoint.busy_at
        self._surroundings.cameras_until = checkpoint.cameras_until
        self._surroundings.last_id = checkpoint.last_id
        self._surroundings.places = [kept.revived() for kept in checkpoint.places]

    def _on_sound(self, sound: Sound, now: int) -> Sequence[Message]:
        new = self._surroundings.hear(sound, now)
        for voice in new:
            self._naming.meet(voice, now)
            self._next_belief = 0
        target = self._attention.target
        if new or (type(target) is Voice and target.sounding and not target.seen_at):
            return self._react(sound, now, choose=bool(new))
        return ()

    def _on_blobs(self, blobs: Blobs, now: int) -> Sequence[Message]:
        return self._on_sight(blobs, "blobs", [(blob.id, blob.uvd, blob.colour) for blob in blobs.blobs], now)

    def _on_faces(self, faces: Faces, now: int) -> Sequence[Message]:
        return self._on_sight(faces, "faces", [(face.id, face.uvd, FACE) for face in faces.faces], now)

    def _on_sight(self, message: Message, sensor: str, sightings: list[Sighting], now: int) -> Sequence[Message]:
        self._surroundings.cameras_until = now + CAMERAS_LOST
        if not sightings:
            return ()
        view = self._body.view(message.t)
        if appeared := self._surroundings.see(sensor, message.run, sightings, view, now):
            self._surroundings.join()
        self._checks.watch((sensor, sightings[0][0]), sightings[0][1], view, now)
        return self._react(message, now, choose=appeared)

    def _on_scores(self, scores: Scores, now: int) -> Sequence[Message]:
        self._naming.score(scores, self._attention.target, now)
        return self._react(None, now, choose=True)

    def _on_pose(self, pose: Pose, now: int) -> Sequence[Message]:
        if math.isfinite(pose.pan_deg + pose.tilt_deg):
            self._body.poses.add(pose)
            self._surroundings.motors.follow(pose)
            if self._holds.awaits_pose:
                self._holds.awaits_pose = False
                for voice in self._surroundings.clear():  # all was placed as if the head faced forward
                    self._naming.part(voice)
        return ()

    def _on_mode(self, mode: Mode, now: int) -> Sequence[Message]:
        self._holds.mode, self._holds.mode_due = mode, 0
        self._naming.paused = self._holds.paused
        return ()

    def _on_command(self, command: Command, now: int) -> Sequence[Message]:
        match request := command.request:
            case Look():
                self._holds.look_until = now + round(request.hold_s * SECOND)
                self._attention.look = None
                gaze = self._steering.point(request.pan_deg, request.tilt_deg, now, "told to look there")
                assert gaze
                return gaze, command.reply(pan_deg=gaze.pan_deg, tilt_deg=gaze.tilt_deg)
            case Heading():
                self._body.turn_base(request.heading_deg, now)
                return *self._react(None, now, choose=False), command.reply()
            case Memory():
                return (self._on_memory(command, request),)
            case Inspect():
                return (command.reply(**msgspec.to_builtins(self.mfi.describe())),)
        return ()

    def _on_memory(self, command: Command, request: Memory) -> Reply:
        match request.action:
            case "save":
                return command.reply(state=self.mfi.to_bytes())
            case "restore":
                try:
                    self.mfi.restore(request.state)
                except StateError as error:
                    return command.refuse(str(error))
            case "reset":
                self.mfi.reset()
            case "freeze" | "unfreeze":
                self.mfi.frozen = request.action == "freeze"
        return command.reply()

    def _held(self, now: int) -> str:
        """Why the head may not turn now, or nothing if it may."""
        return self._holds.reason(now) or ("stopped: turning made the error grow" if self._checks.runaway(now) else "")

    def _stand_down(self, why: str, now: int) -> None:
        if self._attention.look and self._checks.runaway(now):
            self._steering.halt(now, why)
        self._attention.look = None
        if now >= self._holds.look_until:
            self._steering.hold(now, why)
        if self._holds.paused:
            for voice in self._surroundings.voices:
                voice.doubted_until = now + OWN_SPEECH_FADES

    def _idle(self, now: int) -> Sequence[Message]:
        if now - self._busy_at < self._rest_after:
            self._steering.hold(now, "nothing needs a look")
        elif gaze := self._steering.rest(now):
            return (gaze,)
        return ()

    def _react(self, cause: Message | None, now: int, choose: bool) -> Sequence[Message]:
        if self._held(now):
            return ()
        attention = self._attention
        if choose:
            attention.choose(now, follows_lights=not self.mfi.needs_name)
        if not (attention.look and (gaze := attention.look.steer(now))):
            return ()
        if cause:
            gaze.arrived = cause.arrived
        return (gaze,)

    def _belief(self, now: int) -> Belief:
        voice = self._surroundings.foremost
        self._next_belief = now + (BELIEF_PERIOD if voice else QUIET_BELIEF_PERIOD)
        if voice is None:
            return Belief(t=now, probability=_NO_IDEA)
        probability = belief.circle(voice.cone, voice.chance_behind, self._body.heading_deg)
        return Belief(t=now, probability=probability, object=voice.object_id)
