from tests.servo.chip import chip  # noqa: F401
