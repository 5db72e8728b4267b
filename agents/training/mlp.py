"""Training the tic-tac-toe MLP to order moves as minimax does."""

from collections import OrderedDict
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from ...envs.tictactoe import SQUARES, TicTacToeState
from ..basic.mlp import HIDDEN, NET, MlpAgent
from ..basic.ranking import best_actions, open_positions, rank_moves
from ..nets.weight_files import save_weights

LEARNING_RATE = 0.05
# 297 parameters cannot order every pair, so the term that decides the move has to dominate.
ALL_PAIRS_WEIGHT = 0.001
_LEFT_OUT = -1e9  # an output that takes no part in a log-sum-exp


class Examples(NamedTuple):
    """A column for each position with a move to make."""

    boards: torch.Tensor  # (9, positions)
    best: torch.Tensor  # (9, positions): 0 for the moves of best exact value, else _LEFT_OUT
    rest: torch.Tensor  # the same for the other legal moves
    higher: torch.Tensor  # (pairs,): flat indices of the better move in each ranked pair
    lower: torch.Tensor


def train_mlp(path: Path, seed: int, steps: int, on_step: Callable[[], None]) -> None:
    torch.set_num_threads(1)  # sums split over threads would depend on the number of cores
    torch.set_flush_denormal(True)
    torch.manual_seed(seed)
    examples = _examples(open_positions())
    net = torch.nn.Sequential(
        OrderedDict(
            hidden=torch.nn.Linear(SQUARES, HIDDEN, bias=False),
            relu=torch.nn.ReLU(),
            output=torch.nn.Linear(HIDDEN, SQUARES),
        )
    )
    optimiser = torch.optim.Adam(net.parameters(), LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, total_steps=steps)
    for _ in range(steps):
        optimiser.zero_grad()
        torch.autograd.backward(_ranking_loss(net(examples.boards.T).T.contiguous(), examples))
        optimiser.step()
        schedule.step()
        on_step()
    weights = {name: tensor.numpy() for name, tensor in net.state_dict().items()}
    save_weights(path, NET, weights, {"seed": seed, "steps": steps})


def count_best_moves(path: Path) -> tuple[int, int]:
    """In how many positions the saved weights play a best move, and out of how many."""
    agent = MlpAgent(str(path))
    states = open_positions()
    return sum(agent.act(state) in best_actions(state) for state in states), len(states)


def _examples(states: list[TicTacToeState]) -> Examples:
    best = torch.full((SQUARES, len(states)), _LEFT_OUT)
    rest = best.clone()
    pairs: list[tuple[int, int]] = []
    for column, state in enumerate(states):
        ranked = [move.action for move in rank_moves(state)]
        best_count = len(best_actions(state))
        best[ranked[:best_count], column] = 0
        rest[ranked[best_count:], column] = 0
        flat = [action * len(states) + column for action in ranked]
        pairs += [(higher, lower) for at, higher in enumerate(flat) for lower in flat[at + 1 :]]
    boards = torch.from_numpy(np.stack([state.board.ravel() for state in states], axis=1)).float()
    higher, lower = torch.tensor(pairs).T.contiguous()
    return Examples(boards, best, rest, higher, lower)


def _ranking_loss(scores: torch.Tensor, examples: Examples) -> torch.Tensor:
    """The logistic loss of best against rest, each as a log-sum-exp, and of every ranked pair."""
    softplus = torch.nn.functional.softplus
    shortfall = (scores + examples.rest).logsumexp(0) - (scores + examples.best).logsumexp(0)
    flat = scores.flatten()
    pair_shortfall = flat.index_select(0, examples.lower) - flat.index_select(0, examples.higher)
    return softplus(shortfall).mean() + ALL_PAIRS_WEIGHT * softplus(pair_shortfall).mean()
