"""The answers to `avheadd doctor`, a key at a time."""

from typing import Literal

from avheadd.cli.common import CLEAR_LINE
from avheadd.cli.terminal import ENTER, read_choice, show
from avheadd.setup.checkup import DIRECTIONS, Cue, Direction, User

WAYS: dict[str, Direction | Literal["still", "again"]] = {
    **{key: way for pair in DIRECTIONS.values() for way in pair for key in (way, way[0])},
    "n": "still",
    "a": "again",
}


class Keyboard(User):
    def say(self, text: str) -> None:
        show(text)

    def ready(self, cue: Cue, instruction: str) -> bool:
        show(f"\n{instruction}")
        return read_choice("  Enter: start   s: skip\n", {ENTER: True, "s": False}, self.idle)

    def which_way(self, question: str) -> Direction | Literal["still", "again"]:
        show(question)
        return read_choice("  l: left   r: right   u: up   d: down   n: not at all   a: again\n", WAYS, self.idle)

    def nudge(self, axis: str, toward: Direction | Literal["centre"], angle_deg: float) -> int:
        positive, negative = DIRECTIONS[axis]
        keys = f"arrow keys, or {positive[0]} and {negative[0]}: move   Enter: done"
        prompt = f"{CLEAR_LINE}  {axis} {round(angle_deg):+4d} degrees   {keys}"
        sign = read_choice(prompt, {positive: 1, positive[0]: 1, negative: -1, negative[0]: -1, ENTER: 0}, self.idle)
        if not sign:
            print()
        return sign
