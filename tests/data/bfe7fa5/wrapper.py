from jigo.agents import make_agent


class Wrapper:
    def __init__(self):
        self.inner = make_agent("mcts-value:sims=8")

    def reset(self, game, seed):
        self.inner.reset(game, seed)

    def act(self, state):
        return self.inner.act(state)
