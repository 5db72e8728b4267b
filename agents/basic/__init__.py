"""The agents that need no tree: random, minimax, the MLP and the levels."""
