from avheadd.errors import AvheaddError


class CalibrationError(AvheaddError):
    """What was recorded can't fix the answer. The text says what to do differently."""
