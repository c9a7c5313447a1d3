"""Benchmarks and scorers. Each module runs alone, as `python -m bench.NAME`."""
