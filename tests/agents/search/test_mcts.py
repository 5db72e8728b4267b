import math
import random

import numpy as np
import pytest

from helpers import Nim, go_position, play_game, seeded, tictactoe_position, vertex
from jigo.agents import make_agent
from jigo.agents.search.simulator import Simulator, new_simulator
from jigo.agents.search.tree import MAX_DEPTH, new_tree
from jigo.agents.search.uct import simulate
from jigo.envs import Go, TicTacToe
from jigo.envs.compiling.rng import new_rng
from jigo.envs.game import replay
from jigo.envs.hooks import Hooks
from jigo.envs.plain_game import search_rules


class Scripted(Hooks):
    """An endless game whose playouts depend on the line alone."""

    def copy_position(self, target, source):
        self.line = ()

    def is_over(self, position):
        return False

    def play(self, position, action, history):
        self.line += (int(action),)

    def to_play(self, position):
        return len(self.line) % 2

    def order_moves(self, position, moves, *_):
        moves[:] = range(len(moves))
        return len(moves)

    def play_out(self, *_):
        return result_of(self.line)


UNUSED = Simulator(*[[None]] * 5, np.zeros(40, np.float32), None)


def result_of(line):
    return random.Random(str(line)).uniform(-1, 1)


@pytest.mark.parametrize(("width", "count"), [(3, 500), (40, 3000)])  # 40 outgrows two blocks
def test_the_tree_is_textbook_uct(width, count):
    visits, totals = {(): 0}, {(): 0}

    def bound(line):
        exploration = math.sqrt(math.log(visits[line[:-1]]) / visits[line])
        return totals[line] / visits[line] + 1.4 * exploration

    for _ in range(count):
        line = ()
        while line in visits:
            children = [(*line, action) for action in range(width)]
            untried = [child for child in children if child not in visits]
            line = untried[0] if untried else max(children, key=bound)
        result = result_of(line)
        for depth in range(len(line) + 1):
            visits[line[:depth]] = visits.get(line[:depth], 0) + 1
            totals[line[:depth]] = totals.get(line[:depth], 0) + (result if depth % 2 else -result)

    tree = new_tree(50_000, width)
    simulate(Scripted(), UNUSED, tree, 1.4, False, count)
    children = tree.nodes[1 : 1 + width]
    assert children["visits"].tolist() == [visits[action,] for action in range(width)]
    assert children["mean"] == pytest.approx([totals[a,] / visits[a,] for a in range(width)])


@pytest.mark.parametrize(
    ("moves", "best"), [((0, 3, 1, 4), 2), ((0, 3, 1, 4, 8), 5), ((0, 4, 1), 2), ((4, 0, 8, 2), 1)]
)
def test_it_wins_and_blocks_from_either_seat(moves, best):
    state = tictactoe_position(*moves)
    assert {seeded("mcts", state.game, seed).act(state) for seed in range(30)} == {best}


@pytest.mark.parametrize(
    ("moves", "value"), [((0, 3, 1, 4, 8), 1), ((4, 0, 2, 6, 3, 5, 1, 7), 0), ((0, 1, 4, 8, 6), -1)]
)
def test_the_value_belongs_to_the_side_to_move(moves, value):
    assert make_agent("mcts").analyse(tictactoe_position(*moves)).value == pytest.approx(
        value, abs=0.1
    )


def test_tictactoe_playouts_are_uniformly_random():
    state, rng, results = tictactoe_position(), new_rng(0), []
    rules, simulator = search_rules(state, rng), new_simulator(state, rng)
    for _ in range(5000):
        tree = new_tree(10, 9)
        simulate(rules, simulator, tree, 1.4, False, 1)
        results.append(tree.nodes["mean"][1])
    shares = [results.count(result) / len(results) for result in (1, 0, -1)]
    assert shares == pytest.approx([737 / 1260, 8 / 63, 121 / 420], abs=0.02)


@pytest.mark.parametrize("game", [TicTacToe(), Go(5), Nim(10)], ids=str)
def test_a_seed_and_a_count_fix_the_analysis(game):
    state = game.new_state()
    one, same, other = (seeded("mcts", game, seed).analyse(state) for seed in (1, 1, 2))
    assert one == same != other
    assert seeded("mcts", game, 1).act(state) == one.action == one.top_moves[0].action
    assert one.simulations == 1000
    assert [move.visits for move in one.top_moves] == sorted(m.visits for m in one.top_moves)[::-1]
    for move in one.top_moves:
        assert replay(game, move.line).moves[0] == move.action


@pytest.mark.slow
def test_depth_needs_no_recursion_and_has_a_limit():
    class Corridor(Scripted):
        def play(self, *_):
            pass

        def order_moves(self, position, moves, *_):
            moves[0] = 0
            return 1

    tree = new_tree(2 * MAX_DEPTH, 1)
    simulate(Corridor(), UNUSED, tree, 1.4, False, MAX_DEPTH + 5)
    assert tree.used[0] == MAX_DEPTH + 1


@pytest.mark.parametrize(("game", "best"), [(Nim(10), 1), (Nim(7), 2), (Nim(4, again=True), 1)])
def test_a_users_game_even_with_extra_turns(game, best):
    analysis = make_agent("mcts:sims=3000").analyse(game.new_state())
    assert analysis.action == best
    assert analysis.value > 0.5


def test_captures_are_expanded_first():
    state = go_position("B1 A1 B2 A2 E1 E5")
    assert {seeded("mcts:sims=1", state.game, seed).act(state) for seed in range(20)} == {10}


def test_it_takes_a_large_group():
    state = go_position("B1 C1 B2 C2 B3 C3 B4 C4 D1 E2 D2 E3 C5 E4 D3 D5", komi=0.5)
    chosen = [seeded("mcts", state.game, seed).act(state) for seed in range(20)]
    assert chosen.count(vertex("D4", 5)) >= 18


@pytest.mark.parametrize(("size", "sims", "games"), [(7, 300, 10), (19, 20, 1)])
def test_it_beats_random_at_go(size, sims, games):
    agents = [make_agent(f"mcts:sims={sims}"), make_agent("random")]
    assert {play_game(Go(size), agents, seed).outcome.winner for seed in range(games)} == {0}
