"""Whether a sound really comes from a light. Two microphones give no distance, so a silent lamp behind the source is in
line with it too, and must not teach a pair."""

from avheadd.fusion.surroundings import SIGHT_STALE, Surroundings
from avheadd.fusion.things import FACE, SPEECH, Place, Voice
from avheadd.units import MILLISECOND

IN_LINE_DEG = 4.5
IN_LINE_PER_LATERAL_DEG = 0.08  # bearings are worse to the side
FACE_SIZE = 2.0  # how much wider the line is for speech and a face
TOGETHER = 600 * MILLISECOND
HABIT = 2  # earlier sounds from a place, after which its light is taken to be part of a fixed device


def in_line(voice: Voice, place: Place) -> bool:
    reach = IN_LINE_DEG + IN_LINE_PER_LATERAL_DEG * abs(voice.lateral_deg)
    return voice.miss_deg(place) < reach * (FACE_SIZE if _is_speaker(voice, place) else 1.0)


def alone_in_line(voice: Voice, place: Place, surroundings: Surroundings) -> bool:
    """No light that looks different is in line too."""
    rivals = (other for other in surroundings.places if other.visible and other.look != place.look)
    return in_line(voice, place) and (_is_speaker(voice, place) or not any(in_line(voice, other) for other in rivals))


def belong_together(voice: Voice, place: Place, surroundings: Surroundings) -> bool:
    """Whether it is more than chance that they were in line. If it may be chance, the place remembers the sound."""
    sound = voice.decision and voice.decision.audio
    if _is_speaker(voice, place) or _shared_a_fate(voice, place, surroundings):
        return True
    if sound is None:
        return False
    habitual = place.suspected_of == sound != SPEECH and place.sounds - (place.voice is not voice) >= HABIT
    place.suspected_of = sound
    others = (other for other in surroundings.places if other is not place)
    return habitual or any((other.suspected_of, other.look) == (sound, place.look) for other in others)


def _is_speaker(voice: Voice, place: Place) -> bool:
    return place.look == FACE and voice.decision is not None and voice.decision.audio == SPEECH


def _shared_a_fate(voice: Voice, place: Place, surroundings: Surroundings) -> bool:
    """The light came with the sound, moved with it or has gone, and not because the head moved."""
    motors = surroundings.motors
    came = abs(place.appeared - voice.onset) < TOGETHER and not motors.ran(place.appeared - SIGHT_STALE, place.appeared)
    gone = not place.visible and not motors.ran(place.seen - SIGHT_STALE // 4, place.seen + SIGHT_STALE // 4)
    return came or gone or place.moved > voice.began
