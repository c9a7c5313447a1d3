"""Front or back: the belief over the full circle, which the head's own movement settles.

Let `s` be the sine that the microphones measure and `u` how far ahead of them the source is, on a unit sphere. A turn
by `d` takes `s` to `s cos d - u sin d`. So two bearings with a turn between them give the sign of `u`."""

import math

import numpy as np

from avheadd.fusion.body import Cone
from avheadd.geometry.axes import clamp, direction, wrap_deg
from avheadd.units import SECOND

ELEVATIONS = ((0.0, 0.55), (20.0, 0.3), (40.0, 0.15))  # above or below, in degrees, with how usual each is
SINE_NOISE = 0.03
SINE_SCALE_DOUBT = 0.08  # a share of the sine: the spacing and the head's shape are only roughly known
WALK_RAD_S = 0.25  # how fast a source may be moving
LONGEST_WALK_S = 0.4
STRAY = 0.003  # the likelihood of a bearing that fits nothing
STILL_DEG = 1.0
STEP_DEG = 4.0  # the least turn that counts as evidence
SMOOTHING_S = 0.03

# Log odds of behind.
AT_FIRST = -0.5
SETTLED = 2.5
FIRMEST = 8.0

STEPS = 360
_CIRCLE = direction(np.linspace(-180, 180, STEPS, endpoint=False))[:, :2].T.astype(np.float32)
_COSINES = np.cos(np.radians([[elevation] for elevation, _ in ELEVATIONS])).astype(np.float32)
_WEIGHTS = np.array([weight for _, weight in ELEVATIONS], np.float32)
_STEEPEST_COSINE = math.cos(math.radians(ELEVATIONS[-1][0]))


def _fit(error: float, spread: float) -> float:
    return math.exp(-0.5 * (error / spread) ** 2)


class Side:
    """Whether one source is ahead of the microphones or behind them, from the bearings heard as the head turns."""

    def __init__(self, cone: Cone) -> None:
        self.behind = self.was_behind = False
        self._anchor = self._last = cone
        self._banked = AT_FIRST  # of the source being behind, as the head faced at the anchor
        self._pending = 0.0  # what the turn since the anchor adds
        self._odds = AT_FIRST  # the same, as the head faces now

    @property
    def settled(self) -> bool:
        return abs(self._odds) >= SETTLED

    @property
    def chance_behind(self) -> float:
        return 1.0 / (1.0 + math.exp(-self._odds))

    def update(self, cone: Cone) -> None:
        anchor, elapsed = self._anchor, (cone.t - self._last.t) / SECOND
        self._last = cone
        turn = wrap_deg(cone.facing_deg - anchor.facing_deg)
        if abs(turn) < STILL_DEG:
            self._anchor = Cone(cone.t, (anchor.sine + cone.sine) / 2, *anchor[2:])
        elif abs(turn) >= STEP_DEG:
            self._weigh(cone, clamp(elapsed / SMOOTHING_S, 0.0, 1.0))

    def confirm_ahead(self, cone: Cone) -> None:
        """The head has turned to the source and sees it."""
        self._anchor = self._last = cone
        self.behind, self._banked, self._pending, self._odds = False, -FIRMEST, 0.0, -FIRMEST

    def misfit(self, cone: Cone) -> float:
        """How far a bearing is, in sines, from any that this source could give."""
        sides = (self.behind,) if self.settled else (False, True)
        return min(abs(_explain(self._last, cone, behind)[0]) for behind in sides)

    def _weigh(self, cone: Cone, gain: float) -> None:
        anchor = self._anchor
        walk = WALK_RAD_S * min((cone.t - anchor.t) / SECOND, LONGEST_WALK_S)
        slack = math.radians(cone.slack_deg + anchor.slack_deg) / 2
        spread = math.hypot(SINE_NOISE, SINE_SCALE_DOUBT * (cone.sine - anchor.sine), walk, slack)
        front_error, front_ends_behind = _explain(anchor, cone, behind=False)
        back_error, back_ends_behind = _explain(anchor, cone, behind=True)
        # A bearing that doesn't change is no evidence: the source may be walking, or riding on the head.
        unmoved = STRAY + _fit(cone.sine - anchor.sine, spread)
        ratio = (unmoved + _fit(back_error, spread)) / (unmoved + _fit(front_error, spread))
        self._pending += gain * (math.log(ratio) - self._pending)
        odds = self._banked + self._pending
        if front_ends_behind == back_ends_behind:  # the turn has taken one of the two past the microphones' line
            best = max(_fit(front_error, spread), _fit(back_error, spread))
            odds = max(abs(odds), math.log(1 + best / unmoved)) * (1 if back_ends_behind else -1)
        elif front_ends_behind:
            odds = -odds
        self._odds = clamp(odds, -FIRMEST, FIRMEST)
        self.behind = self._odds > (0.0 if self.behind else SETTLED)
        self.was_behind |= self.behind
        if cone.slack_deg < STILL_DEG / 4 and gain and abs(math.log(ratio) - self._pending) < 0.5:
            self._anchor, self._banked, self._pending = cone, self._odds, 0.0


def _explain(before: Cone, after: Cone, behind: bool) -> tuple[float, bool]:
    """Supposing that the source was on that side: by how much the second bearing is off, at the elevation that suits
    it best, and whether the source is behind after the turn."""
    turn = math.radians(after.facing_deg - before.facing_deg)
    cos, sin, sine = math.cos(turn), math.sin(turn), before.sine
    least, most = math.sqrt(max(0.0, _STEEPEST_COSINE**2 - sine * sine)), math.sqrt(1.0 - sine * sine)
    ahead = (sine * cos - after.sine) / (sin or 1e-9)
    ahead = clamp(ahead, -most, -least) if behind else clamp(ahead, least, most)
    return after.sine - (sine * cos - ahead * sin), ahead * cos + sine * sin < 0


def circle(cone: Cone, chance_behind: float, heading_deg: float) -> list[float]:
    """The probability of each of STEPS base-frame azimuths, from -180 degrees."""
    facing = math.radians(cone.facing_deg - heading_deg)
    cos, sin = math.cos(facing), math.sin(facing)
    ahead, sine = np.array([[cos, sin], [-sin, cos]], np.float32) @ _CIRCLE
    spread = math.hypot(SINE_NOISE, math.radians(cone.slack_deg))
    fit = _WEIGHTS @ np.exp(np.maximum(-0.5 * ((_COSINES * sine - cone.sine) / spread) ** 2, -30.0))
    fit *= np.where(ahead < 0, chance_behind, 1.0 - chance_behind)
    probability: list[float] = (fit / fit.sum()).tolist()
    return probability
