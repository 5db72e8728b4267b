"""One tree search for every game. Read `tree`, then `simulation`, then `mcts`."""
