"""Tournaments and the command line. Start at `tournament.run_tournament`."""
