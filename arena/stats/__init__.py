"""Intervals, ratings and the sequential test. See docs/statistics.md."""
