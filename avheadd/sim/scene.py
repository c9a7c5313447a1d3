"""Scene files: the room, the head, and what sounds and glows. Places are angles and a distance in the base frame."""

from itertools import pairwise
from pathlib import Path
from typing import Annotated, Literal, TypeVar

from msgspec.structs import replace

from avheadd.config.reading import parse, read_text
from avheadd.config.section import Point, Section, about
from avheadd.errors import ConfigError
from avheadd.geometry.polar import point_at
from avheadd.messages.seeing import Colour
from avheadd.sim.head import Decibels, Head, Offset

FORMAT_VERSION = 1
SHIPPED = Path(__file__).parent / "scenes"

SoundName = Literal["speech", "bark", "alarm", "clap", "knock", "whistle", "white", "fan", "clatter"]

Time = Annotated[float, about("", "s", ge=0, le=1e7)]
Azimuth = Annotated[float, about("Positive to the left.", "deg", ge=-3600, le=3600)]
Elevation = Annotated[float, about("Positive up.", "deg", ge=-85, le=85)]
Distance = Annotated[float, about("From the head.", "m", ge=0.25, le=30)]
Side = Annotated[float, about("", "m", ge=1, le=30)]
Extent = Annotated[float, about("", "m", gt=0, le=30)]
Brightness = Annotated[float, about("1 is usual for its kind.", ge=0, le=1000)]
Spans = tuple[tuple[Time, Time], ...]


class Room(Section, frozen=True, kw_only=True):
    """A box, with its walls along the base frame's axes."""

    size: Annotated[tuple[Side, Side, Side], about("Length, width and height.")] = (7.0, 6.4, 3.0)
    head_at: Annotated[
        tuple[Extent, Extent, Extent], about("The head's distance from the back wall, the right wall and the floor.")
    ] = (3.1, 3.05, 1.1)
    rt60: Annotated[float, about("Reverberation time; 0 for no echoes.", "s", ge=0, le=3)] = 0.35
    sound_speed: Annotated[float, about("In metres a second.", ge=300, le=380)] = 343.0
    light: Annotated[float, about("How brightly the walls are lit; 0 is darkness.", ge=0, le=4)] = 1.0

    def __post_init__(self) -> None:
        if min(self.high) <= 0:
            raise ValueError("head_at must lie inside the room; lower it, or raise size")

    @property
    def low(self) -> Point:
        """The back right corner of the floor, in the base frame."""
        return -self.head_at[0], -self.head_at[1], -self.head_at[2]

    @property
    def high(self) -> Point:
        return self.size[0] - self.head_at[0], self.size[1] - self.head_at[1], self.size[2] - self.head_at[2]

    def reach(self, azimuth_deg: float, elevation_deg: float) -> float:
        """From the head to the wall, floor or ceiling in that direction."""
        steps = zip(point_at(azimuth_deg, elevation_deg, 1), self.low, self.high, strict=True)
        return min((high if step > 0 else low) / step for step, low, high in steps if step)


class Kind(Section, frozen=True, kw_only=True):
    """What a source sounds and looks like. It may be silent, or dark."""

    sound: Annotated[SoundName | None, about("A built-in sound.")] = None
    file: Annotated[str | None, about("A sound file to loop instead, relative to the scene file.")] = None
    level_db: Annotated[Decibels, about("In dB SPL at 1 m, while it sounds.")] = 66.0
    colour: Annotated[Colour | None, about("Its LED's colour.")] = None
    brightness: Brightness = 1.0
    figure: Annotated[bool, about("Whether the pictures show a toy robot carrying the light.")] = False

    def __post_init__(self) -> None:
        if self.sound and self.file:
            raise ValueError("sound and file are both given; keep one")


class Board(Section, frozen=True, kw_only=True):
    """A printed chessboard."""

    corners: Annotated[
        tuple[Annotated[int, about("", ge=2, le=30)], Annotated[int, about("", ge=2, le=30)]],
        about("Inner corners, across and down."),
    ] = (9, 6)
    square: Annotated[float, about("The side of a square.", "m", ge=0.005, le=0.2)] = 0.025


class Source(Kind, frozen=True, kw_only=True):
    """Something that sounds, glows or both. It faces the head."""

    azimuth_deg: Azimuth = 0.0
    elevation_deg: Elevation = 0.0
    distance: Distance = 1.5
    path: Annotated[
        tuple[tuple[Time, Azimuth, Elevation, Distance], ...],
        about("Instead of one place: [time, azimuth, elevation, distance] for each point that it passes."),
    ] = ()
    wave: Annotated[
        tuple[Annotated[float, about("", ge=0, le=80)], ...],
        about("How far a hand waves it each way: [azimuth, elevation, distance].", min_length=3, max_length=3),
    ] = (0.0, 0.0, 0.0)
    wobble_deg: Annotated[float, about("How far the wrist turns it each way.", "deg", ge=0, le=80)] = 0.0
    pace: Annotated[float, about("How quickly it waves and wobbles; 1 is a sweep in about 2.5 s.", gt=0, le=10)] = 1.0
    loudspeaker: Annotated[Offset, about("From its light to its sound: away from the head, left, up.")] = (0, 0, 0)
    start: Annotated[Time, about("When it appears.", "s")] = 0.0
    end: Annotated[Time | None, about("When it leaves; by default never.", "s")] = None
    sounding: Annotated[Spans | None, about("The [from, to] times when it sounds; by default all along.")] = None
    lit: Annotated[Spans | None, about("The [from, to] times when it glows; by default all along.")] = None
    board: Board | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.end is not None and self.end <= self.start:
            raise ValueError("end must come after start")
        if any(before[0] >= after[0] for before, after in pairwise(self.path)):
            raise ValueError("the times in path must rise")
        for name, spans in (("sounding", self.sounding), ("lit", self.lit)):
            times = [time for span in spans or () for time in span]
            if times != sorted(times):
                raise ValueError(f"the times in {name} must rise")
        if min(point[3] for point in self.places) - self.wave[2] < 0.2:
            raise ValueError("wave brings it within 0.2 m of the head; lower wave's third number, or raise distance")

    @property
    def places(self) -> tuple[tuple[float, float, float, float], ...]:
        return self.path or ((0.0, self.azimuth_deg, self.elevation_deg, self.distance),)


class Visitors(Section, frozen=True, kw_only=True):
    """Sources that come one after another for ever, each to a new place. Some walk."""

    kinds: Annotated[tuple[Kind, ...], about("They come in shuffled rounds of these.", min_length=1)]
    start: Annotated[Time, about("When the first comes.", "s")] = 0.0
    every: Annotated[float, about("From one's coming to the next's.", "s", ge=0.5, le=3600)] = 6.0
    stay: Annotated[float, about("How long each stays.", "s", ge=0.1, le=3600)] = 4.5
    spread_deg: Annotated[float, about("How far they come to either side.", "deg", ge=0, le=180)] = 80.0
    walking: Annotated[float, about("The share of them that walk.", ge=0, le=1)] = 0.3

    def __post_init__(self) -> None:
        if self.stay > 16 * self.every:
            raise ValueError("more than 16 would be there at once; lower stay, or raise every")


class Clutter(Section, frozen=True, kw_only=True):
    """Something bright and fixed that is not worth a look. It faces the head, upright."""

    kind: Annotated[Literal["lamp", "window", "screen", "mirror"], about("A mirror reflects the sources' lights.")]
    azimuth_deg: Azimuth = 0.0
    elevation_deg: Elevation = 0.0
    distance: Distance = 2.8
    size: Annotated[tuple[Extent, Extent] | None, about("Width and height; by default usual for its kind.")] = None
    brightness: Brightness = 1.0


class Scene(Section, frozen=True, kw_only=True):
    """Times count from the simulator's start."""

    version: Annotated[int, about("The file's format.", ge=1, le=FORMAT_VERSION)] = FORMAT_VERSION
    seed: Annotated[int, about("Chooses the noise, the voices and the visitors.", ge=0)] = 0
    taught: Annotated[
        bool, about("The head has been taught the scene's built-in sounds, unless its state folder has any already.")
    ] = False
    room: Room = Room()
    head: Head = Head()
    sources: Annotated[tuple[Source, ...], about("Their ids count from 0.", max_length=1000)] = ()
    visitors: Visitors | None = None
    clutter: Annotated[tuple[Clutter, ...], about("Lamps, windows, screens and mirrors.", max_length=100)] = ()

    def __post_init__(self) -> None:
        for index, source in enumerate(self.sources):
            for _, azimuth, elevation, distance in source.places:
                if distance > (reach := self.room.reach(azimuth, elevation)):
                    raise ValueError(
                        f"sources[{index}] is {distance:g} m away where the room ends at {reach:.2f} m. "
                        "Bring it nearer, or raise room.size"
                    )

    @property
    def kinds(self) -> tuple[Kind, ...]:
        return (*self.sources, *(self.visitors.kinds if self.visitors else ()))

    @property
    def built_in_sounds(self) -> dict[str, Kind]:
        return {kind.sound: kind for kind in self.kinds if kind.sound}


K = TypeVar("K", bound=Kind)


def shipped_scenes() -> list[str]:
    return sorted(path.stem for path in SHIPPED.glob("*.toml"))


def parse_scene(text: str, origin: Path = Path("scene")) -> Scene:
    """Sound files are looked for beside `origin`."""

    def located(kind: K) -> K:
        if kind.file is None:
            return kind
        path = origin.parent / Path(kind.file).expanduser()
        if not path.is_file():
            raise ConfigError(f"{origin}: there is no sound file at {path}. Give its path from the scene's folder.")
        return replace(kind, file=str(path.resolve()))

    scene = parse(text, Scene, origin)
    visitors = scene.visitors and replace(scene.visitors, kinds=tuple(map(located, scene.visitors.kinds)))
    return replace(scene, sources=tuple(map(located, scene.sources)), visitors=visitors)


def load_scene(name_or_path: str | Path) -> Scene:
    names = shipped_scenes()
    path = SHIPPED / f"{name_or_path}.toml" if name_or_path in names else Path(name_or_path)
    if not path.exists():
        raise ConfigError(f"There is no scene {str(path)!r}. Give a scene file's path, or one of {', '.join(names)}.")
    return parse_scene(read_text(path), path)
