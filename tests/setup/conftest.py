from tests.rigs.pulse import pulse  # noqa: F401
from tests.servo.chip import chip  # noqa: F401
