"""Axes are right-handed: x forward, y left, z up. The head frame's origin is midway between the cameras, and the
base frame is the head frame at zero pan and tilt. Azimuth and pan are positive to the left, elevation and tilt up."""
