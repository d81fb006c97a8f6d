"""Measures the running product. `make bench` runs it; docs/performance.md has the method."""
