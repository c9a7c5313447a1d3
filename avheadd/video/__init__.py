"""The video process: from two cameras to lights in 3-D."""
