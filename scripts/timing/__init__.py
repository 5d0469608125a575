"""The timings behind scripts/benchmark. docs/performance.md gives the method."""
