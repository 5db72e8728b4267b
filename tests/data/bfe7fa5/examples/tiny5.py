"""The smallest value net that works, before and after training. Needs the train extra.

Its 521 parameters look at a 5x5 board and say who is winning: +1 for Black and -1 for White.

python examples/tiny5.py            # with the shipped weights
python examples/tiny5.py FILE.onnx  # with your own, from: python -m arena train tiny5
"""

import sys

import torch

from jigo.agents import load_net
from jigo.agents.training.tiny5 import Tiny5
from jigo.envs import Go

CENTRE, THREE = [(2, 2)], [(2, 2), (1, 2), (2, 1)]
BOARDS = {
    "An empty board favours no one": {},
    "A black stone in the centre": {"black": CENTRE},
    "A white stone in the centre": {"white": CENTRE},
    "Three black stones": {"black": THREE},
    "Three white stones": {"white": THREE},
}

try:
    untrained, trained = Tiny5(seed=123), load_net(sys.argv[1] if sys.argv[1:] else "tiny5")
except ValueError as error:
    sys.exit(str(error))
print(untrained, f"{sum(weights.numel() for weights in untrained.parameters())} parameters\n")
for title, stones in BOARDS.items():
    state = Go(5, komi=0).new_state()
    state.set_up(
        **{colour: [5 * row + column for row, column in stones[colour]] for colour in stones}
    )
    # The input is three planes of ones and zeros: black, white and empty.
    planes = torch.stack([torch.from_numpy(state.board == stone) for stone in (1, -1, 0)])
    before = untrained(planes[None].float()).item()
    after = trained.value(state)  # for the side to move, which is Black
    print(f"{title}\n{state}\nbefore training {before:+.4f}, after {after:+.4f}\n")
print("Random weights say much the same about everything. Nobody told the trained ones that the")
print("centre is good: they were only fitted, by squared error, to who went on to win.")
