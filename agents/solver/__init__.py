"""The search to the end of a game, or to a depth."""
