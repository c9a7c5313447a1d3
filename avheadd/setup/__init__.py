"""Bringing a new head to life: what `avheadd init`, `doctor` and `firmware` do."""
