import copy
import pickle
import random
import sys

import numpy as np
import pyspiel
import pytest

from helpers import play_game, seeded
from jigo.agents import make_agent
from jigo.envs import ConnectFour, Hex, IllegalMove, OpenSpielGame, Othello, check_game
from jigo.envs.declared import find_hook, layout_of, parse_action
from jigo.envs.game import legal_actions, replay

KINDS = [kind for kind in pyspiel.registered_games() if kind.default_loadable]
SUITABLE = [
    kind.short_name
    for kind in KINDS
    if (kind.dynamics.name, kind.chance_mode.name, kind.information.name, kind.utility.name)
    == ("SEQUENTIAL", "DETERMINISTIC", "PERFECT_INFORMATION", "ZERO_SUM")
]
SMALL = OpenSpielGame("breakthrough(rows=5,columns=4)")


@pytest.mark.parametrize("name", SUITABLE)
def test_every_suitable_game_goes_as_in_openspiel(name):
    state, theirs = OpenSpielGame(name).new_state(), pyspiel.load_game(name).new_initial_state()
    first, rng = theirs.current_player(), random.Random(0)
    assert state.observe(0).ravel().tolist() == theirs.observation_tensor(first)
    assert layout_of(state) == ("channels_first" if state.observe(0).ndim == 3 else "flat")
    while not theirs.is_terminal():
        assert state.outcome is None
        assert (state.to_play == 0) == (theirs.current_player() == first)
        assert legal_actions(state) == sorted(theirs.legal_actions())
        state.play(action := rng.choice(theirs.legal_actions()))
        theirs.apply_action(action)
    assert state.outcome.winner == {1: 0, -1: 1, 0: None}[np.sign(theirs.returns()[first])]
    assert (state.moves, legal_actions(state), state.to_play in (0, 1)) == (
        theirs.history(),
        [],
        True,
    )


def test_the_list_of_suitable_games_is_no_accident():
    assert {"chess", "breakthrough", "mancala", "dots_and_boxes"} <= set(SUITABLE)


@pytest.mark.parametrize("name", [SMALL.name, "dots_and_boxes", "misere(game=tic_tac_toe())"])
def test_the_contract_holds(name):
    check_game(OpenSpielGame(name), games=3)


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("backgammon", "it has chance in it$"),
        ("chess(chess960=true)", "chance"),
        ("dark_hex", "it has hidden information$"),
        ("kuhn_poker", "chance in it and has hidden information"),
        ("oshi_zumo", "do not take turns"),
        ("chinese_checkers(players=3)", "has 3 players"),
        ("morpion_solitaire", "has 1 player and .*is not zero-sum"),
        ("chees", "no game 'chees': try chess"),
        ("hex(sides=3)", "Unknown parameter 'sides'"),
        ("hex(board_size=x)", "cannot play OpenSpiel's hex"),
        (7, "takes a name"),
    ],
)
def test_any_other_game_is_refused_with_the_reason(name, reason):
    with pytest.raises(ValueError, match=reason):
        OpenSpielGame(name)


def test_without_openspiel_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspiel", None)
    with pytest.raises(ValueError, match="pip install open-spiel"):
        OpenSpielGame("hex(board_size=3)")


def test_chess_has_white_first_and_its_moves_names_and_a_search_finds_the_mate():
    state = OpenSpielGame("chess").new_state()
    for name in ("f3", "e5", "g4"):
        state.play(parse_action(state, name))
    with pytest.raises(IllegalMove):
        state.play(0)
    for twin in (pickle.loads(pickle.dumps(state)), copy.deepcopy(state)):
        assert (twin.to_play, str(twin)) == (1, str(state))
    assert seeded("mcts:sims=40,solve=true", state.game).act(state) == parse_action(state, "Qh4#")
    state.play(parse_action(state, "qh4#"))
    assert (state.outcome.winner, state.outcome.margin) == (1, -1)


@pytest.mark.parametrize("moves", [[], [4], [4, 1]])
def test_a_playout_is_for_the_first_player_whoever_is_to_move(moves):
    def exact(state):
        if state.outcome is not None:
            return state.outcome.margin
        return np.mean(
            [exact(replay(state.game, [*state.moves, one])) for one in legal_actions(state)]
        )

    state, rng = replay(OpenSpielGame("tic_tac_toe"), [0, 8, 2, 6, *moves]), random.Random(0)
    mean = np.mean([find_hook(state, "play_out")(rng) for _ in range(2000)])
    assert mean == pytest.approx(exact(state), abs=0.08)


@pytest.mark.parametrize(
    "spec", ["mcts:sims=200", "rave:sims=100", "minimax:depth=6", "openspiel:sims=200"]
)
def test_the_searches_beat_random_and_repeat_themselves(spec):
    agents = [make_agent("random"), make_agent(spec)]
    games = [play_game(SMALL, agents, seed) for seed in (0, 1, 2, 0)]
    assert [state.outcome.winner for state in games] == [1] * 4
    assert games[0].moves == games[3].moves


def test_the_openspiel_agent_plays_the_shipped_games_that_openspiel_has():
    agents = [make_agent("openspiel:sims=100"), make_agent("random")]
    for game in (ConnectFour(), Hex()):
        assert play_game(game, agents, 0).outcome.winner == 0
    assert seeded("openspiel:sims=5", Othello()).act(Othello().new_state()) in (19, 26, 37, 44)

    small = Othello(4)
    vars(small)["compiled"] = False
    with pytest.raises(ValueError, match="OpenSpiel has no 4x4 Othello"):
        seeded("openspiel", small)
