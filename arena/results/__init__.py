"""A run's numbers, and how they print."""
