"""Matches in the calling process, fixed scales, learning curves and comparisons of methods."""
