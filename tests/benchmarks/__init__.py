"""Measurements for docs/measurements.md. Run one as ``python -m tests.benchmarks.NAME``."""
