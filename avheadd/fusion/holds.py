"""What keeps the head from turning by itself."""

import msgspec

from avheadd.messages.health import Mode


class Holds(msgspec.Struct):
    mode: Mode
    mode_due: int  # until then, or the first Mode, it isn't known whether a client has control
    awaits_pose: bool
    look_until: int = 0  # the end of a client's Look

    @property
    def paused(self) -> bool:
        """Nothing is to be learnt, and what is heard may be the robot itself."""
        return self.mode.paused or self.mode.calibrating

    def reason(self, now: int) -> str:
        """Empty if the head may turn."""
        mode = self.mode
        if mode.calibrating:
            return "holding still for calibration"
        if mode.controlled:
            return "a client has control"
        if mode.paused:
            return "paused"
        if now < self.look_until:
            return "told to look elsewhere"
        if now < self.mode_due:
            return "starting"
        return "waiting for the servos" if self.awaits_pose else ""
