class Firmware:
    def reset(self, power_cut: bool = False) -> None: ...
    def receive(self, data: bytes) -> bytes:
        """Takes the host's bytes and returns the answer."""

    def period(self) -> bytes:
        """Computes the next pulses and returns any report."""

    @property
    def pulses(self) -> tuple[int, int]:
        """Pan and tilt in ticks, or 0 for no pulse."""
