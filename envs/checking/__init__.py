"""The parts of `check_game` that look at what a game declares, and at its speed."""
