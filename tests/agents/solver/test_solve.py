import json
import random
import signal
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass

import pytest
from mazes import CollidingMaze, KeyedMaze, Maze, move_results

from helpers import seeded
from jigo.agents import Solution, make_agent, solve
from jigo.agents.solver import alpha_beta, table
from jigo.agents.solver.solution import Watch, solve_with
from jigo.agents.solver.solver import Solver
from jigo.arena.cli import main
from jigo.arena.evaluation import evaluate
from jigo.envs import (
    ConnectFour,
    Go,
    Hex,
    OpenSpielGame,
    Othello,
    TicTacToe,
    check_game,
    hook,
)
from jigo.envs.game import legal_actions, replay
from own_games import Kalah, TakeAway, interpreted


def by_minimax(state):
    results = {at: one * (1 - 2 * state.to_play) for at, one in move_results(state).items()}
    best = max(results.values())
    return Solution(best, [action for action, result in results.items() if result == best])


def after_random_moves(game, count, rng):
    state = game.new_state()
    while state.outcome is None and len(state.moves) < count:
        state.play(rng.choice(legal_actions(state)))
    return state


@pytest.mark.parametrize("kind", [Maze, KeyedMaze, CollidingMaze])
@pytest.mark.parametrize("memory", [0.01, 1024])
def test_generated_games_against_plain_minimax(kind, memory):
    values = Counter()
    for seed in range(40):
        game = kind(seed, length=13)  # a shorter one hardly uses the table
        state = after_random_moves(game, seed % 3, random.Random(seed))
        found = solve(state, memory=memory)
        assert found == by_minimax(state), seed
        values[found.value] += 1
    assert len(values) == 3


def test_a_hash_that_always_collides_changes_no_answer(monkeypatch):
    monkeypatch.setattr(alpha_beta, "hash_of", lambda identity: 0)
    monkeypatch.setattr(alpha_beta, "_LEAST_STORED", 0)
    for seed in range(10):
        assert solve(interpreted(Maze(seed)).new_state()) == solve(Maze(seed).new_state())


def test_a_key_finds_the_transpositions_that_bytes_miss():
    for seed in range(3):
        keyed, plain = (kind(seed, 1000, 60).new_state() for kind in (KeyedMaze, Maze))
        solver = Solver(keyed)
        assert solve_with(solver, keyed, Watch(most_work=2_000_000)) == solve(plain)


def test_the_table_keeps_its_entries_as_it_grows():
    state, solver = ConnectFour(4, 5).new_state(), Solver(ConnectFour(4, 5).new_state())
    solve_with(solver, state, Watch())
    kept = solver._table
    kept.make_room(4 * len(kept.tags))
    for slot in kept.tags.nonzero()[0][::50]:
        identity = kept.identities[slot]
        assert table.look_up(kept.tags, kept.identities, identity, table.hash_of(identity)) != (
            -1,
            1,
        )


@pytest.mark.parametrize(
    ("game", "played"),
    [(Hex(4), 9), (ConnectFour(4, 5), 12), (Kalah(), 3), (Go(2, 0.5), 7)],
    ids=str,
)
def test_games_with_hooks_extra_turns_or_superko_against_plain_minimax(game, played):
    rng, values = random.Random(0), []
    while len(values) < 20:
        if (state := after_random_moves(game, played, rng)).outcome is None:
            found = solve(state)
            assert found == by_minimax(state), state.moves
            values.append(found.value)
    assert len(set(values)) > 1


@pytest.mark.parametrize(
    ("game", "value", "best"),
    [
        (TicTacToe(), 0, 9),
        (Hex(4), 1, 4),
        (ConnectFour(4, 5), 0, None),
        (Othello(4), -1, 4),
        (Go(2, 0.5), 1, 4),
        (Go(2, 1, max_moves=None), 0, 4),
        (Go(2, 1.5), -1, 5),
        (interpreted(TakeAway(21)), 1, 1),
        (OpenSpielGame("tic_tac_toe"), 0, 9),
    ],
    ids=str,
)
def test_boards_that_others_have_solved(game, value, best):
    found = solve(game.new_state())
    assert found.value == value
    assert best in (None, len(found.actions))


def test_a_symmetry_is_used_only_where_it_keeps_the_position():
    for moves in ([4], [0], [0, 8], [1, 3]):
        assert solve(state := replay(TicTacToe(), moves)) == by_minimax(state)
    state = Go(2, 0.5).new_state()
    state.set_up(black=[0], to_play=1)
    assert solve(state).value == -1
    state.set_up(black=[3], to_play=0)
    assert solve(state) == Solution(1, [4])


def test_it_raises_and_never_guesses():
    with pytest.raises(TimeoutError, match=r"not solved in 0\.1 seconds"):
        solve(Hex(7).new_state(), seconds=0.1)
    with pytest.raises(MemoryError, match="too little memory"):
        solve(Hex(7).new_state(), memory=0.01)
    for bad in ({"seconds": -1}, {"memory": 0}, {"seconds": "soon"}):
        with pytest.raises(ValueError, match=next(iter(bad))):
            solve(TicTacToe().new_state(), **bad)
    assert solve(replay(TicTacToe(), [0, 3, 1, 4, 2])) == Solution(-1, [])


@dataclass(frozen=True)
class Shuffle(TakeAway):
    """Taking the last one loses, and a player may put one back."""

    def play(self, position, action):
        position.taken += 1 if action or position.taken == 0 else -1
        position.turn = 1 - position.turn

    def write_mask(self, position, mask):
        mask[:2] = True

    def margin(self, position):
        return 1 - 2 * position.turn


def test_a_game_that_may_never_end_is_refused():
    with pytest.raises(ValueError, match=r"may never end\. It begins action 0"):
        solve(Shuffle(4).new_state())


def test_a_hook_that_leaves_out_the_best_move_is_refused():
    @dataclass(frozen=True)
    class Hasty(TakeAway):
        @hook
        def solver_moves(self, position, scores):
            scores[0] = 1

    with pytest.raises(ValueError, match="solver_moves left out the best moves"):
        check_game(Hasty())


def test_perfect_never_gives_up_a_result_and_minimax_ranks_any_game():
    pair = evaluate(TakeAway(21), "perfect", "mcts:sims=20", games=20, openings=0)
    assert pair.first.wins == 10
    openers = {seeded("perfect", Hex(4), seed).act(Hex(4).new_state()) for seed in range(30)}
    assert openers == {3, 6, 9, 12}
    state = replay(Kalah(), [0])
    exact = {at: one * (1 - 2 * state.to_play) for at, one in move_results(state).items()}
    assert dict(make_agent("minimax").rank(state)) == exact


def test_the_command(capsys):
    assert main(["solve", "--game", "hex", "--size", "4", "d1,a4"]) == 0
    assert "The first player is to move, and wins by" in capsys.readouterr().out
    assert main(["solve", "0", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["actions"] == [4]
    assert main(["solve", "0", "0"]) == 2
    assert main(["solve", "--game", "hex", "--seconds", "0.1"]) == 1
    assert "not solved in 0.1 seconds" in capsys.readouterr().err


@pytest.mark.slow
def test_it_reports_and_stops_at_ctrl_c():
    command = [sys.executable, "-m", "arena", "solve", "--game", "hex"]
    hears_it = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=hears_it) as run:
        assert any(line.startswith("Solving: ") for line in run.stderr)
        run.send_signal(signal.SIGINT)
        assert (run.wait(5), run.stderr.read()) == (130, "interrupted\n")
