"""Holding an agent in a process of its own. This alone needs POSIX."""
