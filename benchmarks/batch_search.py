"""`BatchSearch` beside mctx with pgx, beside its own bare net, and its memory.

The sides take turns on one core, apart from the row for two threads. Games are played on from
search to search, so the positions are those of whole games.
"""

import argparse
import functools
import os
from collections.abc import Callable

import batches  # first, as it keeps JAX to one core
from examples import ConnectFour

# isort: split
import jax
import mctx
import numpy as np
import pgx
import psutil
import torch
from pgx.experimental import auto_reset

from jigo.agents import BatchSearch, load_net
from jigo.agents.training import Recipe, TrainingRun, self_play
from jigo.envs import Batch, Game, Go
from turns import HEADING, compare

SIMULATIONS = 32
SECONDS = 1.0


def trivial_net(seen, actions: int, library=np):
    """It reads one cell for each output, so that no compiler can leave the observation out."""
    flat = seen.reshape(len(seen), -1)
    return library.tanh(flat[:, 0] - 0.5 * flat[:, 1]), 0.5 * flat[:, -actions:]


def our_steps(game: Game, size: int, net: object = None, **options: object) -> batches.Step:
    batch = Batch(game, size)
    for _ in range(batch.masks.shape[1]):
        batch.step(batches.choose(batch.masks))
    if net is None:
        net = functools.partial(trivial_net, actions=batch.masks.shape[1])
        options["observation"] = "flat"
    search = BatchSearch(batch, net, SIMULATIONS, **options)

    def step() -> tuple[int, float]:
        return size * SIMULATIONS, batches.timed(lambda: batch.step(search.run().actions))[1]

    return batches.settled(step, 1)


def mctx_steps(name: str, size: int) -> batches.Step:
    env, rows = pgx.make(name), np.arange(size)

    def judged(states):
        values, logits = trivial_net(states.observation.astype("f"), env.num_actions, jax.numpy)
        return values, jax.numpy.where(states.legal_action_mask, logits, np.finfo("f").min)

    def expand(_, __, actions, before):
        after = jax.vmap(env.step)(before, actions)
        (values, logits), goes_on = judged(after), ~after.terminated
        paid = after.rewards[rows, before.current_player]
        return mctx.RecurrentFnOutput(
            reward=paid, discount=-1.0 * goes_on, prior_logits=logits, value=values * goes_on
        ), after

    @jax.jit
    def advance(states, key):
        (values, logits), keys = judged(states), jax.random.split(key, size + 1)
        root = mctx.RootFnOutput(prior_logits=logits, value=values, embedding=states)
        found = mctx.gumbel_muzero_policy(
            None, key, root, expand, SIMULATIONS, ~states.legal_action_mask
        )
        return jax.vmap(auto_reset(env.step, env.init))(states, found.action, keys[1:]), keys[0]

    carried = (
        jax.vmap(env.init)(jax.random.split(jax.random.PRNGKey(0), size)),
        jax.random.PRNGKey(1),
    )

    def step() -> tuple[int, float]:
        nonlocal carried
        carried, seconds = batches.timed(lambda: jax.block_until_ready(advance(*carried)))
        return size * SIMULATIONS, seconds

    return batches.settled(step, 2)


class UsersNet(torch.nn.Module):
    """The shape of Jigo's own net, as a user would write it in torch's layers."""

    def __init__(self, blocks: int = 6, channels: int = 48, size: int = 9) -> None:
        super().__init__()

        def layer(inputs: int) -> torch.nn.Module:
            convolution = torch.nn.Conv2d(inputs, channels, 3, padding=1, bias=False)
            return torch.nn.Sequential(convolution, torch.nn.BatchNorm2d(channels))

        self.stem, self.head = layer(17), torch.nn.Conv2d(channels, 2, 1)
        self.blocks = torch.nn.ModuleList(
            torch.nn.Sequential(layer(channels), torch.nn.ReLU(), layer(channels))
            for _ in range(blocks)
        )
        self.outputs = torch.nn.Linear(2 * size**2, size**2 + 2)

    def forward(self, boards: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        trunk = self.stem(boards).relu()
        for block in self.blocks:
            trunk = (trunk + block(trunk)).relu()
        outputs = self.outputs(self.head(trunk).relu().flatten(1))
        return outputs[:, 0].tanh(), outputs[:, 1:]


class Counted:
    """Counts a net's positions and its seconds, since ends of games need no call."""

    def __init__(self, net: object) -> None:
        self.positions = self.seconds = 0
        forward = net.forward

        def counting(batch: np.ndarray) -> object:
            answer, seconds = batches.timed(forward, batch)
            self.positions, self.seconds = self.positions + len(batch), self.seconds + seconds
            return answer

        self.net = type(net)("counted", counting, net.origin, net.precision, net._layout)


def beside_its_net(title: str, net: object, size: int, turns: int) -> None:
    counted, state = Counted(net), Go(9).new_state()
    step = our_steps(Go(9), size, counted.net)
    for action in range(0, 60, 2):
        state.play(action)
    inputs = np.stack([net.view_of(state).planes(state)] * size)

    def searched() -> tuple[int, float]:
        before, seconds = counted.positions, step()[1]
        return counted.positions - before, seconds

    race(title, searched, lambda: (size, batches.timed(net.forward, inputs)[1]), turns)


def self_play_steps(net: object) -> batches.Step:
    counted, game = Counted(net), Go(9, max_moves=12)
    recipe = Recipe(games=32, simulations=8, random_openings=0)

    def step() -> tuple[int, float]:
        before, playing = counted.positions, self_play(game, counted.net, recipe)
        seconds = batches.timed(list, playing)[1]
        return counted.positions - before, seconds

    return batches.settled(step, 1)


def race(title: str, one: Callable, other: Callable, turns: int) -> None:
    compare(
        title, *(functools.partial(batches.rate, side, SECONDS) for side in (one, other)), turns
    )


def megabytes(method: str) -> float:
    before, batch = psutil.Process().memory_info().rss, Batch(Go(9), 4096)
    net = functools.partial(trivial_net, actions=82)
    search = BatchSearch(batch, net, 200, method, observation="flat")
    for _ in range(3):
        batch.step(search.run().actions)
    # Pages that no tree has reached yet are counted too.
    untouched = sum(array.nbytes for array in search._trees) + batch._games.rows.positions.nbytes
    return max(psutil.Process().memory_info().rss - before, untouched) / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=5)
    turns = parser.parse_args().turns
    torch.set_num_threads(1)
    print(HEADING)
    for title, game, name, sizes in (
        ("Connect Four", ConnectFour(), "connect_four", (256, 1024)),
        ("Go 9x9", Go(9), "go_9x9", (32, 256)),
    ):
        for size in sizes:
            race(
                f"{title}, {size:,} games: v mctx",
                our_steps(game, size),
                mctx_steps(name, size),
                turns,
            )
    module = load_net(UsersNet(), observation="channels_first")
    beside_its_net("A user's torch net: positions v the bare net's", module, 64, turns)
    beside_its_net("`go-1` in 8 bits: positions v the bare net's", load_net("go-1"), 64, turns)
    # A run writes nothing before its first round.
    users = TrainingRun(Go(9), UsersNet(), out="runs/unwritten", device="cpu").net.for_any_game()
    sides = self_play_steps(users), self_play_steps(load_net("go-1", "float32"))
    race("Self-play: a user's net v `go-1` in float32", *sides, turns)
    os.sched_setaffinity(0, batches.CORES)
    sides = (our_steps(Go(9), 64, "go-1", threads=threads) for threads in (2, 1))
    race("`go-1`: two threads v one", *sides, turns)
    for method in ("gumbel", "puct"):
        print(f"\n4,096 games of 9x9, with 200 simulations of {method}: {megabytes(method):.0f} MB")


if __name__ == "__main__":
    main()
