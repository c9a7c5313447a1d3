"""The questions of `avheadd init`. Nothing is chosen for the user, not even the only device of its kind."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeVar

from avheadd.audio.devices import Input, list_inputs
from avheadd.config.servo import CONTROLLERS
from avheadd.config.video import Video
from avheadd.errors import AvheaddError, ConfigError, DeviceError
from avheadd.setup.cameras import CameraDevice, list_cameras
from avheadd.setup.draft import Table, audio_section, checked, typed, video_section
from avheadd.setup.microphones import card_troubles, is_hardware
from avheadd.setup.ports import list_ports
from avheadd.setup.presets import preset_for

T = TypeVar("T")


class Respondent(Protocol):
    def say(self, text: str) -> None: ...
    def line(self, question: str) -> str: ...


def _until_sound(person: Respondent, question: str, understand: Callable[[str], T]) -> T:
    while True:
        try:
            return understand(person.line(question).strip())
        except ConfigError as error:
            person.say(str(error))


def _choose(person: Respondent, question: str, options: Sequence[tuple[str, T]]) -> T:
    by_number = {str(number): option for number, option in enumerate(options, 1)}
    person.say("\n".join([f"\n{question}", *(f"  {number}  {label}" for number, (label, _) in by_number.items())]))
    while (answer := person.line("Number: ").strip()) not in by_number:
        person.say(f"Type a number from 1 to {len(options)}.")
    return by_number[answer][1]


def _device(person: Respondent, question: str, options: Sequence[tuple[str, T]], advice: str) -> T | None:
    if not options:
        person.say(f"\n{advice}, and run `avheadd init` again to use them.")
        return None
    choices: list[tuple[str, T | None]] = [*options, ("none", None)]
    return _choose(person, question, choices)


def _setting(person: Respondent, question: str, section: str, key: str, others: Table, default: str = "") -> Any:
    def understand(text: str) -> Any:
        return checked(section, others | {key: typed(text or default)})[key]

    return _until_sound(person, f"{question} [{default}]: " if default else f"{question}: ", understand)


def _yes(person: Respondent, question: str) -> bool:
    return _choose(person, question, [("yes", True), ("no", False)])


def card_label(card: Input) -> str:
    return f"{card.name}, {card.channels} channels" + ("" if is_hardware(card) else " (the service can't use it)")


def camera_label(camera: CameraDevice) -> str:
    return f"{camera.path}  {camera.name}" + (", side by side" if camera.eye_sizes else "")


def stereo_inputs(say: Callable[[str], None]) -> list[Input]:
    """Also says why any are missing."""
    for trouble in card_troubles():
        say(trouble)
    try:
        cards = list_inputs()
    except DeviceError as error:
        say(str(error))
        return []
    for card in cards:
        if card.channels < 2:
            known = preset_for(card.name)
            say(f'"{card.name}" has only one channel.' + (" Flash its six-channel firmware." if known else ""))
    return sorted((card for card in cards if card.channels > 1), key=lambda card: not is_hardware(card))


def _audio(person: Respondent) -> Table | None:
    options = [(card_label(card), card) for card in stereo_inputs(person.say)]
    card = _device(person, "Which sound card has the two microphones?", options, "No microphones found. Plug them in")
    if not card:
        return None
    if (preset := preset_for(card.name)) and _yes(person, f"Is it a {preset.product}?"):
        return audio_section(card, preset)
    question = "Distance between the microphones, such as 16cm"
    spacing = _setting(person, question, "audio", "mic_spacing", {})
    channels = (0, 1)
    if card.channels > 2:
        question = "The left and the right microphone's channel, counted from 0"
        channels = _setting(person, question, "audio", "channels", {"mic_spacing": spacing}, "0,1")
    return audio_section(card, None, mic_spacing=spacing, channels=channels)


def _video(person: Respondent) -> Table | None:
    options = [(camera_label(camera), camera) for camera in list_cameras()]
    question = "Which camera is on the head's own left, or holds both eyes? `avheadd doctor` mends a mix-up."
    if not (first := _device(person, question, options, "No USB cameras found. Plug them in")):
        return None
    cameras = [first]
    if not (first.eye_sizes and _yes(person, "Does it send both eyes side by side?")):
        others = [option for option in options if option[1] != first]
        if not (right := _device(person, "Which is on the right?", others, "A head needs two cameras. Plug both in")):
            return None
        cameras.append(right)
    usual = Video()
    baseline = _setting(person, "Distance between the lenses", "video", "baseline", {}, f"{usual.baseline * 100:g}cm")
    fov_deg = _setting(person, "Degrees across the picture", "video", "fov_deg", {}, f"{usual.fov_deg:g}")
    return video_section(cameras, baseline=baseline, fov_deg=fov_deg)


def _servo(person: Respondent) -> Table | None:
    options = [(f"{port.path}  {port.description}", port.path) for port in list_ports()]
    if not (port := _device(person, "Which port leads to the servos?", options, "No servos found. Plug their USB in")):
        return None
    drivers = [(controller.description, name) for name, controller in CONTROLLERS.items()]
    return {"driver": _choose(person, "What is on it?", drivers), "port": port}


def interview(person: Respondent) -> dict[str, Table]:
    answers = {"audio": _audio(person), "video": _video(person), "servo": _servo(person)}
    if not any(answers.values()):
        raise AvheaddError("Without a device there is nothing to write. To try a simulated head: avheadd run --sim")
    return {name: table for name, table in answers.items() if table}
