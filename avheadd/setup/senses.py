"""Doctor's checks of the microphones and the cameras, through the daemon's own stages."""

import math
import time
from collections.abc import Iterable, Iterator
from itertools import islice, takewhile

from msgspec.structs import replace

from avheadd.audio.stage import AudioStage
from avheadd.config import Config
from avheadd.config.video import Video
from avheadd.errors import DeviceError
from avheadd.messages.base import Message
from avheadd.messages.health import Mode
from avheadd.messages.hearing import Sound
from avheadd.messages.seeing import Blobs, Frames
from avheadd.setup.checkup import Checkup, Cue, User
from avheadd.setup.presets import preset_for
from avheadd.stage import Sensor, Stage
from avheadd.units import SECOND
from avheadd.video.stage import SWAPPED, VideoStage

EARS, EYES = "microphones", "cameras"

CHECK_S = 2.0
PATIENCE_S = 12.0  # for the user to clap, or to bring the light into view
RETRY_S = 3.0  # at each shorter exposure
SHORT_EXPOSURES_S = (0.002, 0.0004)  # at which a window stops hiding a light in front of it
STARVED_S = 10.0
LEAST_FRAME_RATE = 0.75  # of the configured one

ASIDE_HEARD_DEG, ASIDE_SEEN_DEG = 20.0, 4.0
SURE = 0.5
SOUND_VOTES, LIGHT_VOTES = 150, 15
MAJORITY = 0.8

ONE_SIDED = (
    "Both sounds seemed to come from one side. Quieten the room, and check that the microphones are side by side, not "
    "one behind the other"
)
UNHEARD = (
    "No clear sound came from the side. Quieten the room, raise the capture gain in alsamixer, and check "
    "audio.mic_spacing and audio.channels"
)
UPSIDE_DOWN = (
    "The light is seen on the right. If it was on the head's own left, the cameras are upside down: mount them the "
    "other way up"
)
UNSEEN = (
    "Both cameras must see the light, and didn't. Point it at them with no window or lamp behind it, uncover the "
    "lenses, and check that they face the same way and are the same way up"
)


def _outputs(sensor: Sensor, stage: Stage, seconds: float) -> Iterator[Message]:
    """Each capture and then what the stage makes of it, for this long by the captures' own times."""
    end, last_capture = None, time.monotonic()
    while True:
        if captured := sensor.read(Mode(t=0)):
            end, last_capture = end or captured.t + seconds * SECOND, time.monotonic()
            if captured.t > end:
                return
            yield captured
            yield from (output for output in stage.handle(captured, captured.t) if type(output) is not type(captured))
        elif time.monotonic() - last_capture > STARVED_S:
            raise DeviceError(
                "Nothing usable arrives from it. Check its cable, and that the computer isn't overloaded."
            )


def _side(azimuths_deg: Iterable[float], aside_deg: float, votes: int) -> int:
    """1 for the left, -1 for the right, and 0 if there was too little to go on."""
    lefts = list(islice((azimuth > 0 for azimuth in azimuths_deg if abs(azimuth) > aside_deg), votes))
    if len(lefts) < votes / 3:
        return 0
    return int(sum(lefts) >= MAJORITY * len(lefts)) - int(sum(lefts) <= (1 - MAJORITY) * len(lefts))


def check_microphones(checkup: Checkup, config: Config) -> None:
    assert config.audio
    stage = AudioStage(config)
    with checkup.parts.microphones(config) as microphones:
        for _ in _outputs(microphones, stage, CHECK_S):
            pass
        name = microphones.details()["device"]
    if (preset := preset_for(name)) and min(config.audio.channels) < preset.processed:
        advice = f"Unless you have routed raw microphones there, set audio.channels = {list(preset.channels)}"
        checkup.found(EARS, "note", f"On a {preset.product}, the first channels are processed sound. {advice}")
    for fault in stage.faults():
        checkup.found(EARS, "failed", fault)
    if not stage.faults():
        checkup.found(EARS, "ok", f'"{name}" gives two live, different channels at {stage.details()["rate"]} Hz')


def _clap_side(checkup: Checkup, config: Config, user: User, cue: Cue, where: str) -> int | None:
    if not user.ready(cue, f"Clap or talk a metre away on the head's own {where}, until told to stop."):
        return None
    user.say("Listening...")
    with checkup.parts.microphones(config) as microphones:
        sounds = (out for out in _outputs(microphones, AudioStage(config), PATIENCE_S) if isinstance(out, Sound))
        bearings = (source.azimuth_deg for sound in sounds for source in sound.sources[:1] if source.confidence > SURE)
        side = _side(bearings, ASIDE_HEARD_DEG, SOUND_VOTES)
    user.say("Stop.")
    return side


def check_hearing_sign(checkup: Checkup, config: Config, user: User) -> None:
    """From both sides, or a radio on one side would pass for the user."""
    assert config.audio
    left = _clap_side(checkup, config, user, "clap left", "LEFT")
    right = _clap_side(checkup, config, user, "clap right", "RIGHT") if left else left
    if left is None or right is None:
        checkup.found(EARS, "note", "Left and right were not checked")
    elif (left, right) == (1, -1):
        checkup.found(EARS, "ok", "Left is heard on the left, and right on the right")
    elif (left, right) == (-1, 1):
        checkup.changes["audio.channels"] = config.audio.channels[::-1]
        checkup.found(EARS, "mended", "Left and right were swapped, so audio.channels is turned round")
    elif left == right != 0:
        checkup.found(EARS, "failed", ONE_SIDED)
    else:
        checkup.found(EARS, "failed", UNHEARD)


def check_cameras(checkup: Checkup, config: Config) -> None:
    assert config.video
    stage = VideoStage(config)
    with checkup.parts.cameras(config) as cameras:
        times = [out.t for out in _outputs(cameras, stage, CHECK_S) if isinstance(out, Frames)]
        faults = cameras.faults() + [fault for fault in stage.faults() if fault != SWAPPED]
    rate = (len(times) - 1) * SECOND / max(times[-1] - times[0], 1)
    if rate < LEAST_FRAME_RATE * config.video.fps:
        faults.append(
            f"Only {rate:.0f} of {config.video.fps:g} frames a second arrive. Cameras slow down in dim light, so add "
            'light or set video.exposure = "20ms". Otherwise use separate USB controllers, or lower video.width, '
            "video.height or video.fps"
        )
    for fault in faults:
        checkup.found(EYES, "failed", fault)
    if not faults:
        checkup.found(EYES, "ok", f"Both give {config.video.width}x{config.video.height} at {rate:.0f} frames a second")
    if not config.calibration.stereo:
        checkup.found(EYES, "note", "Distances are rough until you run avheadd-calibrate --chessboard")


def _light_side(checkup: Checkup, config: Config, seconds: float) -> int | None:
    """None if the eyes are swapped."""
    stage = VideoStage(config)
    with checkup.parts.cameras(config) as cameras:
        outputs = takewhile(lambda _: SWAPPED not in stage.faults(), _outputs(cameras, stage, seconds))
        places = (blob.position for out in outputs if isinstance(out, Blobs) for blob in out.blobs[:1])
        side = _side((math.degrees(math.atan2(y, x)) for x, y, _ in places), ASIDE_SEEN_DEG, LIGHT_VOTES)
    return None if SWAPPED in stage.faults() else side


def _find_light(checkup: Checkup, config: Config) -> tuple[int | None, Video]:
    """Its side, and the settings with which it was seen."""
    assert config.video
    for exposure, seconds in ((config.video.exposure, PATIENCE_S), *((short, RETRY_S) for short in SHORT_EXPOSURES_S)):
        video = replace(config.video, exposure=exposure)
        if (side := _light_side(checkup, replace(config, video=video), seconds)) is None:
            video = replace(video, swap=not video.swap)
            side = _light_side(checkup, replace(config, video=video), seconds)
        if side != 0:
            break
    return side, video


def check_seeing_sign(checkup: Checkup, config: Config, user: User) -> None:
    assert config.video
    instruction = "Hold an LED or a phone's torch a metre in front of the head, and 30 cm to the head's own LEFT."
    if not user.ready("light left", instruction):
        checkup.found(EYES, "note", "Left and right were not checked")
        return
    user.say("Looking...")
    side, video = _find_light(checkup, config)
    if side != 1:
        checkup.found(EYES, "failed", UPSIDE_DOWN if side == -1 else UNSEEN)
        return
    if video.swap != config.video.swap:
        checkup.changes["video.swap"] = video.swap
        checkup.found(EYES, "mended", "The eyes were swapped, so video.swap is changed")
    checkup.found(EYES, "ok", "The light is seen on the left")
    if video.exposure != config.video.exposure:
        advice = f"To follow lights there, set video.exposure = {video.exposure:g}, though faces may then be too dark"
        checkup.found(EYES, "note", f"It shows only at a short exposure, as in front of a window. {advice}")
