"""The terminal: progress bars, the standard streams, and users' text."""
