"""Games to learn from: the net against itself, many in step, or `rave` against itself."""

import math
import time
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from threading import Event
from typing import Any

import numpy as np

from ...envs import Go, State, TicTacToe
from ...envs.game import legal_actions
from ...envs.go import GoState
from ...envs.rng import new_rng
from ...envs.structs import Array
from ..nets.net import Judgement, Net
from ..nets.onnx_net import open_onnx
from ..search import rave
from ..search.go.passing import is_pass_on_offer
from ..search.simulators import new_simulator
from ..search.tree import new_tree
from .gumbel import Decision, GumbelSearch

RAVE_SIMULATIONS = 300
# Once a game of Go is decided, it is finished cheaply, and few of its positions are kept.
DECIDED_VALUE, DECIDED_FOR = 0.95, 4
DECIDED_SIMULATIONS, DECIDED_KEPT = 4, 0.2
_LATE_DARING = 0.3  # after the opening, less noise keeps the result closer to the position's worth

Decide = Callable[[State, bool], Generator[Array, Judgement, Decision]]


@dataclass(frozen=True)
class PlayedGame:
    game: Go | TicTacToe
    moves: Array  # (moves,)
    values: Array  # (moves,): the search's, for the mover; NaN for a random opening move
    kept: Array  # (moves,): whether the position before the move is to be learned from
    policies: Array  # (kept, actions)


class Stopped(Exception):
    """The run was interrupted, so this work is not wanted."""


def play_games(
    net: Net | bytes | None,
    game: Go | TicTacToe,
    simulations: int,
    seeds: Sequence[int],
    stop: Event | None = None,
) -> list[PlayedGame]:
    """One game for each seed. `net` may be the bytes of an ONNX file; without one, `rave` plays."""
    stop = stop or Event()
    if net is None:
        return [_play_with_rave(game, seed, stop) for seed in seeds]
    net = open_onnx(net, "in training") if isinstance(net, bytes) else net
    return _play_in_step(net, game, simulations, seeds, stop)


def play_timed(*arguments: Any) -> tuple[list[PlayedGame], float]:
    """`play_games`, and the CPU seconds that it took, which may be on another machine."""
    started = time.thread_time()
    return play_games(*arguments), time.thread_time() - started


def _play_in_step(
    net: Net, game: Go | TicTacToe, simulations: int, seeds: Sequence[int], stop: Event
) -> list[PlayedGame]:
    """Every call to the net serves all the games still in progress."""
    view = net.view_of(game.new_state())

    def start(seed: int) -> Generator[Array, Judgement, PlayedGame]:
        random = np.random.default_rng(seed)
        search = GumbelSearch(view, max(simulations, DECIDED_SIMULATIONS), new_rng(seed))

        def decide(state: State, decided: bool) -> Generator[Array, Judgement, Decision]:
            daring = 1.0 if len(state.moves) < view.actions / 6 else _LATE_DARING
            count = DECIDED_SIMULATIONS if decided else simulations
            return search.decide(state, count, random.gumbel(size=view.actions), daring)

        return _play(game, random, decide)

    games = {index: start(seed) for index, seed in enumerate(seeds)}
    finished: dict[int, PlayedGame] = {}
    answers: dict[int, Any] = dict.fromkeys(games)
    while answers:
        if stop.is_set():
            raise Stopped
        requests = {}
        for index, answer in answers.items():
            try:
                requests[index] = games[index].send(answer)
            except StopIteration as ending:
                finished[index] = ending.value
        answers, first = {}, 0
        if requests:
            values, leads, logits = net.judge(view, np.concatenate(list(requests.values())))
        for index, planes in requests.items():
            rows = slice(first, first := first + len(planes))
            answers[index] = Judgement(values[rows], leads[rows], logits[rows])
    return [finished[index] for index in games]


def _play_with_rave(game: Go | TicTacToe, seed: int, stop: Event) -> PlayedGame:
    """Far better than an untrained net, and no dearer."""
    rng = new_rng(seed)

    def decide(state: State, decided: bool) -> Generator[Array, Judgement, Decision]:
        yield from ()  # it has nothing to ask a net
        if stop.is_set():
            raise Stopped
        return _ask_rave(state, RAVE_SIMULATIONS // (5 if decided else 1), rng)

    try:
        next(_play(game, np.random.default_rng(seed), decide))
    except StopIteration as ending:
        played: PlayedGame = ending.value
    return played


def _ask_rave(state: State, simulations: int, rng: Array) -> Decision:
    assert isinstance(state, GoState)
    actions = len(state.legal_mask())
    tree = new_tree((simulations + 1) * actions, actions)
    rave.simulate(tree, new_simulator(state, rng), rave.RaveSettings(0.0), False, simulations)
    children = tree.nodes[1 : 1 + tree.nodes["child_count"][0]]
    if not is_pass_on_offer(state):
        children = children[children["action"] != actions - 1]
    weights = children["visits"] + 1e-3
    policy = np.full(actions, -1, np.float16)
    policy[children["action"]] = weights / weights.sum()
    best = children[weights.argmax()]
    return Decision(int(best["action"]), policy, float(best["mean"]))


def _play(
    game: Go | TicTacToe, random: np.random.Generator, decide: Decide
) -> Generator[Array, Judgement, PlayedGame]:
    game = _with_random_komi(game, random) if isinstance(game, Go) else game
    state = game.new_state()
    actions = len(state.legal_mask())
    _play_random_opening(state, random)
    values, kept = [math.nan] * len(state.moves), [False] * len(state.moves)
    policies = []
    while state.outcome is None:
        recent = np.abs(values[-DECIDED_FOR:])
        decided = isinstance(game, Go) and (recent > DECIDED_VALUE).sum() == DECIDED_FOR
        decision = yield from decide(state, bool(decided))
        values.append(decision.value)
        kept.append(not decided or random.random() < DECIDED_KEPT)
        policies += [decision.policy] * kept[-1]
        state.play(decision.action)
    columns = np.array(state.moves, np.int16), np.array(values, np.float16), np.array(kept)
    return PlayedGame(game, *columns, np.array(policies, np.float16).reshape(-1, actions))


def _with_random_komi(game: Go, random: np.random.Generator) -> Go:
    """Mostly near the game's own, and now and then far off, so that the net learns to count."""
    spread = game.board_size if random.random() < 0.1 else 1.0
    komi = round(2 * (game.komi + spread * random.normal())) / 2
    return Go(game.board_size, komi, game.ko, 3 * game.board_size**2)


def _play_random_opening(state: State, random: np.random.Generator) -> None:
    """Positions that self-play would never reach still come up against other players."""
    is_go = isinstance(state, GoState)
    if random.random() < (0.3 if is_go else 0.8):
        for _ in range(random.integers(1, 5)):
            choices = legal_actions(state)[: -1 if is_go else None]
            if choices:
                state.play(choices[random.integers(len(choices))])
