"""A net in 8 bits on each path that this processor has, beside ONNX Runtime's float32."""

import argparse
import functools
import time
from collections.abc import Callable

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils

from jigo.agents import load_net, make_agent
from jigo.agents.nets.int8.model import Int8Model
from jigo.agents.nets.int8.paths import QUAD, Path, available_paths
from jigo.agents.nets.loading import net_file
from jigo.agents.nets.net import Net
from jigo.agents.nets.onnx_file import OnnxFile
from jigo.agents.training import Recipe, self_play
from jigo.envs import Go, State
from jigo.envs.game import replay
from turns import HEADING, compare

BATCH = 8
SECONDS = 0.5
CHAINS = 12  # sums that do not wait for one another


def positions(net: Net, size: int, games: int, every: int) -> list[State]:
    """From self-play, on seeds that no training run is likely to draw."""
    played = self_play(Go(size), net, Recipe.for_game(Go(size), games=games, simulations=8))
    return [
        replay(one.game, one.moves[:n]) for one in played for n in one.kept.nonzero()[0][::every]
    ]


def planes_of(net: Net, states: list[State]) -> np.ndarray:
    return np.stack([net.view_of(state).planes(state) for state in states])


def rate_of(work: Callable[[], object], amount: float) -> float:
    started, count = time.perf_counter(), 0
    while (spent := time.perf_counter() - started) < SECONDS:
        work()
        count += amount
    return count / spent


def search_rate(net: Net, states: list[State], options: str) -> float:
    """Each position is searched afresh, with no tree and nothing in the cache."""
    agent, simulations, spent = make_agent(f"mcts-value:seconds={SECONDS}{options}", net=net), 0, 0
    for state in states:
        agent.reset(state.game, 0)
        started = time.perf_counter()
        simulations += agent.analyse(state).simulations
        spent += time.perf_counter() - started
    return simulations / spent


@numba.extending.intrinsic
def multiply_registers(_, path, count):
    """The path's multiply-add and nothing else, which no convolution can outrun."""

    def generate(context, builder, __, arguments):
        kind = path.instance_class
        operand = ir.VectorType(ir.IntType(8), QUAD * kind.lanes)(None)
        first = kind.begin(ir.VectorType(ir.IntType(32), kind.lanes)(None))
        sums = [cgutils.alloca_once_value(builder, first) for _ in range(CHAINS)]

        def opaque(value):
            return builder.asm(ir.FunctionType(value.type, [value.type]), "", "=v,0", [value], True)

        weights, source = opaque(operand), cgutils.alloca_once_value(builder, operand)
        with cgutils.for_range(builder, arguments[1]):
            for total in sums:
                builder.store(activations := opaque(builder.load(source)), source)
                product = kind.multiply_add(builder, builder.load(total), activations, weights)
                builder.store(product, total)
        for total in sums:
            opaque(builder.load(total))
        return context.get_dummy_value()

    return numba.void(path, numba.intp), generate


@numba.njit
def spin(path: Path, count: int) -> None:
    multiply_registers(path, count)


def report_speed(name: str, path: Path, states: list[State], turns: int) -> None:
    exact, size = load_net(name, "float32"), states[0].game.board_size
    model = Int8Model(OnnxFile(net_file(name)).tensors(), 16, 1, path)
    net, planes = Net(name, model, exact.origin, "int8"), planes_of(exact, states[:BATCH])
    model(planes)
    bare = functools.partial(rate_of, lambda: model(planes), BATCH)
    peer = functools.partial(rate_of, lambda: exact.forward(planes), BATCH)
    title = f"{path.name}, {size}x{size}"
    compare(f"{title}: the bare net", bare, peer, turns)
    for label, options in (("the whole search", ""), ("with `cache=0`", ",cache=0")):
        search = functools.partial(search_rate, net, states[:3], options)
        compare(f"{title}: {label}", search, peer, turns)
    if path.features:
        # In millions. Only the blocks' products count, and none for points off the board.
        products = 2 * exact.origin["blocks"] * (exact.origin["channels"] * (3 * size - 2)) ** 2
        spin(path, 1)
        peak = functools.partial(rate_of, lambda: spin(path, 10**6), CHAINS * QUAD * path.lanes)
        label = f"{title}: million products v the processor's peak"
        compare(label, lambda: bare() * products / 1e6, peak, turns)


def report_error(name: str, states: list[State]) -> None:
    exact, rough = (load_net(name, precision) for precision in ("float32", "int8"))
    planes, view = planes_of(exact, states), exact.view_of(states[0])
    wanted, found = exact.judge(view, planes), rough.judge(view, planes)
    errors = found.values - wanted.values
    turned = exact.judge(view, np.rot90(planes, 1, (2, 3)).copy()).values - wanted.values
    legal = np.stack([state.legal_mask() for state in states])
    best = [np.where(legal, one.logits, -np.inf).argmax(1) for one in (found, wanted)]
    cells = f"{np.sqrt(np.mean(errors**2)):.3f} | {abs(errors).max():.3f}"
    cells += f" | {np.sqrt(np.mean(turned**2)):.3f} | {100 * np.mean(best[0] == best[1]):.1f}"
    print(f"| {states[0].game} | {len(states):,} | {cells} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--net", default="go-1")
    parser.add_argument("--turns", type=int, default=5)
    options = parser.parse_args()
    net = load_net(options.net)
    print(HEADING)
    for size in (9, 19):
        states = positions(net, size, 2, 10)
        for path in available_paths():
            report_speed(options.net, path, states, options.turns)
    columns = "Value error, rms | Largest | From a quarter turn, rms | Same first choice, %"
    print(f"\n| Board | Positions | {columns} |\n|---|---|---|---|---|---|")
    for size, games in ((9, 64), (19, 4)):
        report_error(options.net, positions(net, size, games, 2))


if __name__ == "__main__":
    main()
