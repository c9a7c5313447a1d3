"""The fusion process: objects, what is learnt about them, and where to look."""
