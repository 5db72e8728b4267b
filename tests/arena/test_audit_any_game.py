import csv
import json
import math
import random
from pathlib import Path

import pytest

from jigo.agents import BatchedPolicy, solve
from jigo.agents.training import train
from jigo.arena.auditing.positions import choose_positions
from jigo.arena.cli import main
from jigo.arena.evaluation import audit
from jigo.envs import Hex, TicTacToe
from jigo.envs.game import legal_actions, replay
from own_games import Kalah, TakeAway, interpreted


class Solving:
    """Perfect, but for the moves in `slips`, by the moves so far."""

    def __init__(self, slips=()):
        self.slips = dict(slips)

    def act(self, state):
        return self.slips.get(tuple(state.moves), solve(state).actions[0])


def test_the_rate_is_the_share_of_the_drawn_positions_in_which_it_errs():
    game, first = Kalah(), lambda seen: seen["action_mask"].argmax()
    states = choose_positions(game, 300, seed=5)
    wrong = sum(legal_actions(one)[0] not in solve(one).actions for one in states)
    found = audit(game, first, positions=300, seed=5)
    assert (found.mistakes, found.mistake_rate, found.unsolved) == (wrong, wrong / 300, 0)
    assert found.interval[0] < found.mistake_rate < found.interval[1] < found.mistake_rate + 0.07
    assert sum(stage.mistakes for stage in found.stages) == wrong > 0
    assert sum(stage.positions for stage in found.stages) == 300
    for example in found.examples:
        assert solve(replay(game, example.moves)).actions == example.best
        assert f"It plays action {example.played}." in repr(found)


def test_the_positions_depend_on_the_rules_and_the_seed_alone():
    drawn = [
        [state.moves for state in choose_positions(game, 4, seed)]
        for game, seed in ((TakeAway(), 0), (interpreted(TakeAway()), 0), (TakeAway(), 1))
    ]
    assert drawn[0] == drawn[1] != drawn[2]
    assert drawn[0] == [
        [0, 1],
        [],
        [0, 0, 1, 1, 0, 2, 0, 0],
        [2, 1, 2],
    ]  # two labs must get the same


@pytest.mark.parametrize("agent", ["perfect", "minimax", Solving()])
def test_no_line_beats_perfect_play(agent):
    found = audit(TicTacToe(), agent, positions=50)
    assert (found.mistakes, found.can_lose, found.losing_line) == (0, False, None)


def test_losing_from_a_lost_seat_is_no_fault_but_wasting_a_gift_is():
    assert audit(TakeAway(8), "perfect", positions=20).can_lose is False
    # The first player is lost, takes one, and is then handed a heap of six.
    found = audit(TakeAway(8), Solving({(0, 0): 0}), positions=1)
    assert (found.can_lose, found.losing_seat, found.losing_line[:3]) == (True, 0, [0, 0, 0])
    assert replay(TakeAway(8), found.losing_line).outcome.winner == 1


def test_one_rare_slip_is_found_though_no_drawn_position_shows_it():
    found = audit(TicTacToe(), Solving({(8, 4, 0): 2}), positions=30)
    assert (found.mistakes, found.can_lose, found.losing_line[:4]) == (0, True, [8, 4, 0, 2])
    assert replay(TicTacToe(), found.losing_line).outcome.winner == 0


def test_chance_proves_nothing():
    class Fickle:
        def act(self, state):
            return random.choice(solve(state).actions)

    assert audit(TakeAway(9), Fickle(), positions=5).can_lose is None
    assert audit(TicTacToe(), "minimax:epsilon=1e-9", positions=5).can_lose is True


def test_an_illegal_move_is_a_mistake_even_in_a_lost_position():
    found = audit(TakeAway(8), lambda seen: 7, positions=40)
    assert (found.mistake_rate, found.can_lose) == (1, True)
    assert "makes an illegal move" in repr(found)


def test_a_batched_policy_is_asked_in_batches():
    sizes = []
    policy = BatchedPolicy(lambda seen, masks: sizes.append(len(masks)) or masks.argmax(1))
    found = audit(Kalah(), policy, positions=300, seed=5)
    assert (max(sizes), len(sizes) < 100) == (300, True)
    first = lambda seen: seen["action_mask"].argmax()  # noqa: E731
    assert found.mistakes == audit(Kalah(), first, positions=300, seed=5).mistakes


def test_what_is_too_hard_is_counted_and_named():
    found = audit(Hex(), "random", positions=100, effort=3000)
    assert found.solved + found.unsolved == 100
    assert 0 < found.solved == sum(stage.solved for stage in found.stages) < 100
    assert (found.stages[0].solved, found.can_lose) == (0, None)
    assert f"leaves out {found.unsolved} positions" in repr(found)
    assert math.isnan(audit(Hex(), "random", positions=[[]], effort=3000).mistake_rate)


def test_the_command_reads_positions_from_a_file(capsys):
    Path("positions.txt").write_text("a1 b2\n\n# a comment\nc3\n")
    words = ["audit", "perfect", "--game", "hex:size=4", "--positions", "positions.txt"]
    assert main([*words, "--json", "--effort", "100000"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["positions"], found["solved"], found["mistake_rate"]) == (2, 2, 0)
    Path("positions.txt").write_text("a1 b2\na1 a1\n")
    assert main(words) == 2
    assert main([*words[:4], "--samples", "5"]) == 2
    assert "positions.txt, line 2" in capsys.readouterr().err


@pytest.mark.slow
def test_a_training_folder_gets_its_mistakes_against_time(capsys):
    train(TicTacToe(), out="run", rounds=6, keep_every=1, opponents=(), progress=False)
    assert main(["audit", "run", "--sims", "1", "--positions", "400"]) == 0
    assert "CPU minutes" in capsys.readouterr().out
    with Path("run/audit.csv").open() as file:
        first, *others = (
            {name: float(one) for name, one in row.items()} for row in csv.DictReader(file)
        )
    assert len(others) == 5
    assert (others[-1]["step"] > first["step"], others[-1]["high"] < first["low"]) == (True, True)
    assert Path("run/audit.png").read_bytes().startswith(b"\x89PNG")
