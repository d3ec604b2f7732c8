"""Runs Scavo beside its peers. `python -m benchmarks --help` lists the rows."""
