"""The smallest value net that works: 521 parameters, for 5x5 Go. Its output is Black's value."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ...envs import Go
from ...envs.compiling.structs import Array
from ...envs.game import legal_actions, reward
from ...envs.symmetry import SYMMETRIES, turn
from ..nets.tiny5 import colour_planes
from ..search.mcts import RaveAgent
from .export import Exporter

__all__ = ["Tiny5", "export_tiny5"]

GAME = Go(5, komi=0)
_SIMULATIONS = 200
_BATCH = 256


class Tiny5(nn.Module):
    """The untrained torch module, from planes (n, 3, 5, 5) to Black's values (n,).

    It starts from zero biases and 0.1 * randn, drawn as (height, width, in, out) from `seed`.

    Examples:
        >>> sum(weights.numel() for weights in Tiny5().parameters())
        521
    """

    def __init__(self, seed: int = 123) -> None:
        super().__init__()
        self.first, self.second, self.dense = (
            nn.Conv2d(3, 8, 3),
            nn.Conv2d(8, 4, 3),
            nn.Linear(4, 1),
        )
        random = np.random.RandomState(seed)
        for layer in (self.first, self.second, self.dense):
            outputs, inputs, *window = layer.weight.shape
            drawn = torch.from_numpy(0.1 * random.randn(*window, inputs, outputs)).float()
            layer.weight.data = (
                drawn.permute(3, 2, 0, 1).contiguous() if window else drawn.T.clone()
            )
            assert layer.bias is not None
            nn.init.zeros_(layer.bias)

    def forward(self, planes: Tensor) -> Tensor:
        """From (n, 3, 5, 5), the black, white and empty points, to (n,)."""
        features = self.second(self.first(planes).relu()).relu()
        value: Tensor = self.dense(features.flatten(1)).tanh()[:, 0]
        return value


def export_tiny5(net: Tiny5, origin: dict[str, Any]) -> bytes:
    """The bytes of an ONNX file that `load_net` opens. `origin` is kept in it, beside the `net`.

    Examples:
        >>> _ = Path("tiny.onnx").write_bytes(export_tiny5(Tiny5(), {"seed": 123}))
        >>> load_net("tiny.onnx").origin["seed"]
        123
    """
    return Exporter(net, (3, 5, 5), ["value"], lambda value: [value]).write(net, "tiny5", origin)


def play_positions(games: int, seed: int, advance: Callable[[], None]) -> tuple[Array, Array]:
    """Boards, and Black's result. After a few random stones of either colour, `rave` plays both.

    The net cannot see whose turn it is, so either colour starts, and there is no komi.
    """
    random, player = np.random.default_rng(seed), RaveAgent(_SIMULATIONS)
    boards, results = [], []
    for _ in range(games):
        state = GAME.new_state()
        player.reset(GAME, int(random.integers(2**31)))
        for _ in range(random.integers(5)):
            state.set_up(to_play=int(random.integers(2)))
            state.play(random.choice(legal_actions(state)[:-1]))
        state.set_up(to_play=int(random.integers(2)))
        seen = []
        while state.outcome is None:
            seen.append(colour_planes(state.observe(state.to_play)[None])[0])
            state.play(player.act(state))
        boards += seen
        results += [reward(state.outcome, 0)] * len(seen)
        advance()
    return np.array(boards), np.array(results, np.float32)


def fit(
    net: Tiny5, boards: Array, results: Array, steps: int, seed: int, advance: Callable[[], None]
) -> None:
    """Mean squared error, in all eight symmetries and with the colours swapped."""
    random = np.random.default_rng(seed)
    torch.set_num_threads(1)
    optimiser = torch.optim.Adam(net.parameters(), 0.01)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
    for step in range(steps):
        rows = random.integers(len(boards), size=_BATCH // 2)
        planes = turn(boards[rows], step % SYMMETRIES, (2, 3))
        inputs = np.concatenate([planes, planes[:, [1, 0, 2]]]).astype(np.float32)
        targets = torch.from_numpy(np.concatenate([results[rows], -results[rows]]))
        optimiser.zero_grad()
        (net(torch.from_numpy(inputs)) - targets).square().mean().backward()
        optimiser.step()
        schedule.step()
        advance()
