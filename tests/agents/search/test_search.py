"""What every search agent promises: budgets, memory, reuse, proofs, threads and passing."""

import itertools
import math
import random
import threading

import pytest

from helpers import (
    Nim,
    go_diagram,
    go_position,
    play_game,
    rarely_passing_move,
    seeded,
    tictactoe_position,
    vertex,
)
from jigo.agents import Budget, make_agent
from jigo.agents.basic.ranking import rank_moves
from jigo.agents.search import searcher
from jigo.envs import Go, TicTacToe
from jigo.envs.game import legal_actions, replay

every_search = pytest.mark.parametrize("name", ["mcts", "rave", "mcts-value"])


@pytest.fixture
def trees(monkeypatch):
    """Every tree that a search plants."""
    planted, plant = [], searcher.new_tree
    monkeypatch.setattr(
        searcher, "new_tree", lambda *sizes: planted.append(plant(*sizes)) or planted[-1]
    )
    return planted


@every_search
@pytest.mark.parametrize(
    "budget", [Budget(0), Budget(seconds=0), Budget(should_stop=lambda: True), Budget(1)]
)
def test_the_smallest_budgets_give_a_legal_move(name, budget):
    state = go_position("A5")
    analysis = make_agent(name).analyse(state, budget)
    assert analysis.action in legal_actions(state)
    assert analysis.simulations == (budget.simulations or 0)


@every_search
def test_the_first_limit_stops_the_search(name):
    def search(simulations, seconds, calls):
        asked = itertools.count()
        clock = itertools.count(100).__next__
        budget = Budget(simulations, seconds, lambda: next(asked) >= calls, clock)
        return seeded(name, Go(7)).analyse(Go(7).new_state(), budget)

    assert search(21, 1000, 1000).simulations == 21
    assert 3 * 16 <= search(9999, 4, 1000).simulations < 3 * 24
    assert 2 * 16 <= search(9999, 1000, 2).simulations < 2 * 24
    assert search(None, 4, 1000) == search(None, 4, 1000)


@pytest.mark.parametrize(
    "limits", [{}, {"simulations": -1}, {"seconds": math.nan}, {"should_stop": True}]
)
def test_bad_budgets(limits):
    with pytest.raises(ValueError, match=r"simulations|seconds|should_stop"):
        Budget(**limits)


@every_search
def test_a_seed_and_a_count_fix_the_answer_however_it_is_paced(name):
    state = go_position("C3", size=7)
    plain = seeded(name, state.game, 1).analyse(state, Budget(203), top=4)
    paced = seeded(f"{name}:threads=2", state.game, 1).analyse(state, Budget(203, clock=int), top=4)
    assert plain == paced != seeded(name, state.game, 2).analyse(state, Budget(203), top=4)
    assert plain.simulations == 203
    assert plain.action == plain.top_moves[0].action
    assert 2 <= len(plain.top_moves) <= 4


@pytest.mark.parametrize(("name", "count"), [("mcts", 9000), ("rave", 4000), ("mcts-value", 300)])
def test_a_full_tree_stops_growing_and_the_search_goes_on(name, count, trees):
    game = Go(9)
    analysis = seeded(f"{name}:memory=1", game).analyse(game.new_state(), Budget(count))
    tree = trees[-1]
    assert analysis.simulations == tree.nodes["visits"][0] == count
    assert tree.nodes.nbytes <= 2**20
    assert len(tree.nodes) - 82 < tree.used[0] <= len(tree.nodes)


@every_search
def test_reuse_keeps_the_subtree_of_the_moves_played(name, trees):
    def inherited(reuse, change):
        state = go_position("C3 D4", size=7)
        agent = seeded(f"{name}:reuse={reuse}", state.game)
        line = agent.analyse(state, Budget(600)).top_moves[0].line
        agent.analyse(change(state, line), Budget(0))
        return trees[-1].nodes["visits"][0]

    def follow(state, line):
        state.play(line[0])
        return state

    def edit(state, line):
        state.set_up(black=[0])
        return follow(state, line)

    def change_komi(state, line):
        return follow(replay(Go(7, 0.5), state.moves), line)

    assert 10 < inherited(True, follow) < 600
    assert inherited(False, follow) == inherited(True, edit) == inherited(True, change_komi) == 0


@pytest.mark.parametrize("spec", ["mcts:solve=true", "rave", "mcts-value"])
def test_proofs_agree_with_minimax(spec):
    agent, rng, proofs = make_agent(spec), random.Random(0), 0
    for _ in range(40):
        state = TicTacToe().new_state()
        for _ in range(rng.randint(3, 4)):
            state.play(rng.choice(legal_actions(state)))
        exact = {move.action: (move.value > 0) - (move.value < 0) for move in rank_moves(state)}
        analysis = agent.analyse(state, Budget(2000), top=9)
        assert exact[analysis.action] == max(exact.values())
        if exact[analysis.action]:
            assert (analysis.value, analysis.simulations < 2000) == (exact[analysis.action], True)
        for move in filter(lambda move: move.proven, analysis.top_moves):
            assert 2 * move.win_rate - 1 == exact[move.action]
            proofs += 1
    assert proofs >= 40


@pytest.mark.parametrize("spec", ["mcts:solve=true", "rave"])
def test_proofs_in_a_wide_game_with_extra_turns(spec):
    assert make_agent(spec).analyse(Nim(13, most=12).new_state(), Budget(10**5)).value == -1
    won = make_agent(spec).analyse(Nim(14, most=12).new_state(), Budget(10**5))
    assert (won.action, won.value) == (0, 1)
    assert make_agent(spec).analyse(Nim(4, again=True).new_state()).action == 1


def test_mcts_neither_proves_nor_reuses_by_default():
    agent, state = make_agent("mcts"), tictactoe_position(0, 3, 1, 4)
    for _ in range(2):
        analysis = agent.analyse(state, top=9)
        assert sum(move.visits for move in analysis.top_moves) == analysis.simulations == 1000
        assert not any(move.proven for move in analysis.top_moves)


@every_search
def test_threads_all_search_and_all_end(name, monkeypatch):
    agent, before = seeded(f"{name}:threads=3", Go(7)), threading.active_count()
    start, busy = agent._start_threads, set()

    def watched(advance):
        return lambda *counts: (advance(*counts), busy.add(threading.get_ident()))[0]

    monkeypatch.setattr(agent, "_start_threads", lambda *args: list(map(watched, start(*args))))
    analysis = agent.analyse(Go(7).new_state(), Budget(should_stop=lambda: len(busy) == 3), top=50)
    assert analysis.simulations - 1 <= sum(move.visits for move in analysis.top_moves)
    assert threading.active_count() == before


@every_search
@pytest.mark.parametrize("ko", ["positional", "situational", "simple"])
def test_every_line_in_the_tree_is_legal(name, ko):
    agent, rng = make_agent(f"{name}:sims=60"), random.Random(0)
    for size in (2, 2, 2, 3, 3, 4):
        state = Go(size, 0.5, ko).new_state()
        while state.outcome is None:
            for move in agent.analyse(state).top_moves:
                assert len(replay(state.game, [*state.moves, *move.line]).moves) > len(state.moves)
            state.play(rarely_passing_move(state, rng))


@every_search
def test_it_passes_to_win_and_not_to_lose(name):
    for seed in range(10):
        agent = seeded(f"{name}:sims=100", Go(5), seed)
        assert agent.act(go_position("C3 pass")) == 25
        assert agent.act(go_position("C3 A1 C2 pass")) != 25
        assert agent.analyse(go_position("C3 pass"), Budget(0)).action == 25


DEAD_STONE = """
    . . . X O . .
    . O . X O . .
    . . . X O . .
    X X X X O O O
    . . . X X O .
    . . . . X O .
    . . . . X O .
"""


@every_search
@pytest.mark.parametrize("opponent_passes_first", [False, True])
def test_it_captures_a_dead_stone_and_then_passes(name, opponent_passes_first):
    for seed in range(3):
        state = go_diagram(DEAD_STONE, to_play=int(opponent_passes_first), komi=6.5)
        agent = seeded(f"{name}:sims=300", state.game, seed)
        while state.outcome is None:
            state.play(49 if state.to_play else agent.act(state))
        assert (state.outcome.winner, state.outcome.reason) == (0, "two passes")


@every_search
def test_a_lost_game_is_given_up(name):
    state = go_diagram(".X.X. XXXXX .X.X. XXXXX .....", to_play=1)
    assert seeded(f"{name}:sims=300", state.game).act(state) == 25


@every_search
def test_games_end_by_themselves(name):
    agents = [make_agent(f"{name}:sims=100") for _ in range(2)]
    for seed in range(2):
        state = play_game(Go(7, max_moves=None), agents, seed)
        assert 20 < len(state.moves) < 2.5 * 49


def test_rave_kills_and_lives_on_the_vital_point():
    corner = """
        . . . O X . .
        O O O O X . .
        X X X X X X X
        . . . . X X X
        X X X X X O O
        O O O O O O .
        . O . O . O .
    """
    for player in (0, 1):
        state = go_diagram(corner, to_play=player, komi=5.5)
        chosen = {seeded("rave:sims=1000", state.game, seed).act(state) for seed in range(5)}
        assert chosen == {vertex("B7", 7)}


@pytest.mark.slow
def test_rave_beats_mcts_with_a_tenth_of_the_simulations():
    agents = [make_agent("rave:sims=100"), make_agent("mcts:sims=1000")]
    wins = sum(play_game(Go(9), agents, seed).outcome.winner == 0 for seed in range(10))
    assert wins >= 6
