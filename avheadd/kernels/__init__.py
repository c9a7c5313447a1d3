"""Compiled loops. Their sources are in csrc/."""
