"""The benchmark: see docs/performance.md."""
