"""The map of the room, as `objects` gives it."""

from avheadd.fusion.attention import Attention, wants_a_look
from avheadd.fusion.mfi import Decision
from avheadd.fusion.steering import Steering
from avheadd.fusion.surroundings import Surroundings
from avheadd.fusion.things import Place, Voice
from avheadd.geometry.axes import wrap_deg
from avheadd.messages.attention import Object
from avheadd.units import SECOND

_UNNAMED = Decision(audio=None, visual=None, turn=False, inferred=None, confidence=0.0, reason="not named yet")


def describe(
    surroundings: Surroundings, attention: Attention, steering: Steering, heading_deg: float, held: str, now: int
) -> list[Object]:
    """What the head attends to comes first, then the sounds. `held` says why the head may not turn, if it may not."""
    pairs: list[tuple[Voice | None, Place | None]] = [(voice, voice.found_at) for voice in surroundings.voices]
    pairs += [(None, place) for place in surroundings.places if not (place.voice and place.voice.found)]
    target = attention.target
    objects: list[Object] = []
    for voice, place in pairs:
        subject = voice or place
        assert subject
        seen = place if place and place.look else None
        azimuth = wrap_deg((seen if seen and seen.visible else subject).azimuth_deg - heading_deg)
        decision = subject.decision or _UNNAMED
        attended = target is not None and target in (voice, place)
        reachable = steering.reaches(azimuth)
        reason = attention.look.reason if attended and attention.look else _why_not(voice, place, decision, held, now)
        described = Object(
            id=(place or subject).id,
            azimuth_deg=azimuth,
            elevation_deg=seen.elevation_deg if seen else None,
            distance=seen.distance if seen else None,
            sounding=voice is not None and voice.sounding,
            visible=seen is not None and seen.visible,
            reachable=reachable,
            age_s=(now - max(subject.met, place.met if place else 0)) / SECOND,
            audio=decision.audio,
            visual=decision.visual or (seen.look if seen else None),
            inferred=decision.inferred,
            confidence=decision.confidence,
            turn=attended or (voice is not None and not held and wants_a_look(voice, now)),
            reason=reason if reachable else f"{reason}; beyond the pan limit",
        )
        objects.insert(0 if attended else len(objects), described)
    return objects


def _why_not(voice: Voice | None, place: Place | None, decision: Decision, held: str, now: int) -> str:
    if voice is None:
        return "silent" if place and place.visible else "remembered"
    if held:
        return held
    if voice.doubted:
        return "heard only while paused"
    if wants_a_look(voice, now):
        return f"waiting its turn: {voice.why}"
    return "has fallen silent" if decision.turn else decision.reason
