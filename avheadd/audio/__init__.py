"""The audio process: from two microphones to the bearings of sounds."""
