"""A game gets its check, once, wherever it enters."""

import gymnasium
import numpy as np
import pettingzoo
import pytest

from helpers import Nim
from jigo.envs import Batch, Go, IllegalMove, Symmetry, TicTacToe, contract
from jigo.envs.contract import admit, admit_for_training
from own_games import TakeAway, interpreted, variant


@pytest.fixture
def checked(monkeypatch, tmp_path):
    """The games that get the check, in a process and a cache that have met none."""
    games, check = [], contract._check_games
    monkeypatch.setattr(contract, "_PASSED", set())
    monkeypatch.setattr(contract, "cache_folder", lambda: tmp_path)
    monkeypatch.setattr(
        contract, "_check_games", lambda game, *rest: games.append(game) or check(game, *rest)
    )
    return games


def test_jigos_own_games_and_equal_games_are_not_checked_again(checked):
    plain = interpreted(TakeAway())
    different = [TakeAway(), plain, type(plain)(heap=5), Nim(5), Nim(6)]
    for game in (
        Go(19),
        TicTacToe(),
        *different,
        Nim(5),
        TakeAway(),
        variant(TakeAway()),
        type(plain)(),
    ):
        admit(game)
    assert checked == different


def test_a_later_process_checks_compiled_rules_only_if_they_have_changed(checked):
    admit(TakeAway())
    contract._PASSED.clear()
    admit(TakeAway())
    assert len(checked) == 1
    symmetry = Symmetry([2, 1, 0], lambda seen: seen)
    for _ in range(2):
        with pytest.raises(ValueError, match="is no symmetry"):
            admit(variant(TakeAway(), symmetries=lambda self: [symmetry]))
    with pytest.raises(ValueError, match="no legal move"):
        admit(variant(TakeAway(), start=lambda self, position: setattr(position, "taken", 22)))


@pytest.mark.parametrize(
    "enter",
    [
        lambda game: Batch(game, 2),
        lambda game: Batch.from_states([Nim(3).new_state()], game=game),
        lambda game: Batch.from_states([interpreted(TakeAway()).new_state(), game.new_state()]),
        lambda game: pettingzoo.make("aec", "jigo/game-v0", game=game),
        lambda game: gymnasium.make("jigo/Game-v0", game=game),
        lambda game: gymnasium.make_vec("jigo/Game-v0", 2, game=game),
    ],
)
def test_a_game_that_leaves_no_legal_move_is_blamed_where_it_enters(enter):
    game = variant(TakeAway(), compiled=False, is_over=lambda self, position: False)
    with pytest.raises(ValueError, match=r"Variant breaks the contract.*no legal move"):
        enter(game)


def test_a_plain_game_is_never_given_an_action_that_is_out_of_range():
    for env in (
        pettingzoo.make("aec", "jigo/game-v0", game=Nim(9)),
        gymnasium.make("jigo/Game-v0", game=Nim(9), seat=0),
    ):
        env.reset()
        with pytest.raises(IllegalMove, match="from 0 to 2"):
            env.unwrapped.step(-1)


def test_only_training_refuses_an_observation_that_never_changes():
    def write_observation(self, position, player, observation):
        observation = np.full(self.heap + 1, position.taken)  # noqa: F841

    game = variant(TakeAway(), compiled=False, write_observation=write_observation)
    admit(game)
    admit_for_training(interpreted(TakeAway()))
    with pytest.raises(ValueError, match=r"same observation.*observation\[:\] ="):
        admit_for_training(game)
