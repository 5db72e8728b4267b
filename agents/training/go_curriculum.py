"""Go's self-play: several board sizes, handicap stones, and a komi to suit the opening."""

import functools

import numpy as np

from ...envs import Game, Go, State
from ...envs.compiling.structs import Array
from ...envs.game import replay
from ...envs.go.handicap import fixed_handicap
from ...envs.go.state import GoState, territory
from ..nets.net import Net
from ..nets.views import net_kind
from .curriculum import Assignment, Task, random_opening

SMALLEST_HANDICAP_BOARD = 7
_FAIR_SHARE = 0.7  # of the games that begin unevenly; the others teach how a lead is kept
_OTHER_SIZES_SHARE = 0.15  # of the work on the first size
_MOVES_A_POINT = 3


def go_curriculum(
    sizes: tuple[int, ...], shares: tuple[int, ...], games: int, komi: float, handicap: float
) -> list[Task]:
    """A game's cost grows with the points twice over: more moves, and dearer ones."""
    others = len(sizes) - 1
    work = list[float](shares) or [1, *[_OTHER_SIZES_SHARE / max(others, 1)] * others]
    curriculum = []
    for index, size in enumerate(sizes):
        begin = functools.partial(opening, is_main_size=index == 0, handicap=handicap)
        relative_batch = min((sizes[0] / size) ** 4, 1.5)
        count = games * work[index] / work[0] * relative_batch
        curriculum.append(
            Task(Assignment(Go(size, komi), [], begin, reduces_visits=True), count, relative_batch)
        )
    return curriculum


def opening(
    game: Game,
    net: Net | None,
    random: np.random.Generator,
    is_main_size: bool = True,
    handicap: float = 0.0,
) -> tuple[Game, State]:
    """`handicap` is the share of games. Without a `net`, a fair komi is only guessed."""
    assert isinstance(game, Go)
    size, komi = game.board_size, game.komi
    if size >= SMALLEST_HANDICAP_BOARD and random.random() < handicap:
        stones = _handicap_stones(size, random)
        moves = [move for stone in stones for move in (stone, size**2)][:-1]  # White passes
        # The first move is worth twice the komi, and so is each further stone.
        komi = _fair_komi(net, game, moves, komi * (2 * len(stones) - 1))
        komi *= 1 if random.random() < _FAIR_SHARE else max(random.uniform(-0.5, 1), 0)
    else:
        moves = list(random_opening(game, net, random)[1].moves)
        if moves and random.random() < _FAIR_SHARE:
            komi = _fair_komi(net, game, moves, komi)
    komi = round(2 * (komi + _komi_noise(size, is_main_size, random))) / 2
    rules = Go(size, komi, game.ko, _MOVES_A_POINT * size**2)
    return rules, replay(rules, moves)


def final_targets(state: State) -> tuple[float, Array] | None:
    """What a net learns of a finished game of Go beside its result: Black's lead and ownership."""
    if not isinstance(state, GoState) or net_kind(state) is None:
        return None
    return state.score() / (abs(state.score()) + state.game.board_size), territory(state)


def _handicap_stones(size: int, random: np.random.Generator) -> list[int]:
    """On the star points, or anywhere from the third line up."""
    count = int(random.integers(2, size // 2 + 1))
    fixed = fixed_handicap(size, count) if random.random() < 0.5 else None
    inner = np.arange(size * size).reshape(size, size)[2:-2, 2:-2].ravel()
    return fixed or [int(point) for point in random.choice(inner, count, replace=False)]


def _fair_komi(net: Net | None, game: Go, moves: list[int], guess: float) -> float:
    """Where the net's value crosses zero, within two sides of the board from the guess."""
    komi, step = guess, float(game.board_size)
    while net is not None and step > 0.25:
        state = replay(Go(game.board_size, komi, game.ko), moves)
        is_black_ahead = (net.value(state) > 0) == (state.to_play == 0)
        komi, step = komi + (step if is_black_ahead else -step), step / 2
    return komi


def _komi_noise(size: int, is_main_size: bool, random: np.random.Generator) -> float:
    """Mostly little or none, and sometimes much, so that the net learns to count.

    The other sizes get so few games that luck would hide the effect of a narrow spread.
    """
    far_share, sides = (0.1, 1.0) if is_main_size else (0.4, 1.5)
    draw = random.random()
    return random.normal() * (sides * size if draw < far_share else float(draw < far_share + 0.45))
