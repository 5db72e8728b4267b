import json
import random
from pathlib import Path

from choosing import choose


class Keen:
    """It has a helper module, and reads one file that lies beside it and one that is named."""

    def __init__(self, boost="bot/boost.txt"):
        self.weights = json.loads(Path(__file__).with_name("weights.json").read_text())
        self.weights[int(Path(boost).read_text())] *= 3

    def reset(self, game, seed):
        self.rng = random.Random(seed)

    def act(self, state):
        return choose(state.legal_mask(), self.weights, self.rng)
