"""From `gaze` to the servos' serial port, and from there to `pose`. Nothing here imports numpy."""
