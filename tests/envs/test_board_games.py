"""Connect Four, Hex and Othello. Each set of options compiles anew, so most sizes run as Python."""

import pickle
import random

import numpy as np
import pyspiel
import pytest

from helpers import random_position
from jigo.envs import ConnectFour, Hex, IllegalMove, Othello, Outcome, check_game
from jigo.envs.compiling.rng import new_rng
from jigo.envs.game import legal_actions, replay
from own_games import interpreted

COMPILED = [ConnectFour(), Hex(), Othello()]


def children(state):
    for action in legal_actions(state):
        child = state.copy()
        child.play(action)
        yield child


def seen(state):
    return state.to_play, state.observe(0).tobytes()


def solver():
    """Gives the first player's result under perfect play."""
    known = {}

    def result(state):
        if state.outcome:
            return np.sign(state.outcome.margin)
        if (key := seen(state)) not in known:
            side, best = 1 - 2 * state.to_play, -1
            for child in children(state):
                if (best := max(best, side * result(child))) == 1:
                    break
            known[key] = side * best
        return known[key]

    return result


def openspiel_twin(game):
    """OpenSpiel's game, and a function from its observation to the two players' pieces."""
    if isinstance(game, ConnectFour):
        twin = pyspiel.load_game("connect_four", {"rows": game.rows, "columns": game.columns})
        return twin, lambda planes: planes[:2, ::-1]
    if isinstance(game, Hex):
        twin = pyspiel.load_game("hex", {"board_size": game.size})
        return twin, lambda planes: [planes[5:].sum(0), planes[:4].sum(0)]
    return pyspiel.load_game("othello"), lambda planes: planes[1:]


@pytest.mark.parametrize(
    ("game", "games"),
    [
        (ConnectFour(), 300),
        (Hex(), 100),
        (Othello(), 100),
        *[(interpreted(ConnectFour(*sides)), 20) for sides in [(3, 3), (1, 9), (9, 1), (4, 5)]],
        (interpreted(ConnectFour(26, 26)), 2),
        *[(interpreted(Hex(size)), games) for size, games in [(2, 20), (3, 20), (11, 3), (26, 1)]],
        (interpreted(Othello()), 2),
    ],
    ids=str,
)
def test_every_move_matches_openspiel(game, games):
    (twin, pieces), rng = openspiel_twin(game), random.Random(0)
    for _ in range(games):
        ours, theirs = game.new_state(), twin.new_initial_state()
        assert len(ours.legal_mask()) == twin.num_distinct_actions()
        while not theirs.is_terminal():
            assert ours.to_play == theirs.current_player()
            assert legal_actions(ours) == theirs.legal_actions()
            action = rng.choice(theirs.legal_actions())
            ours.play(action)
            theirs.apply_action(action)
        assert np.sign(ours.outcome.margin) == theirs.returns()[0]
        planes = np.reshape(theirs.observation_tensor(0), twin.observation_tensor_shape())
        expected = np.stack(pieces(planes), -1)
        np.testing.assert_array_equal(ours.observe(0)[..., :2], expected)
        np.testing.assert_array_equal(ours.observe(1)[..., :2], expected[..., ::-1])


def flips(discs, square, player):
    """Othello's rule on a dictionary of squares, for the sizes that OpenSpiel lacks."""
    flipped = []
    for step in [complex(down, right) for down in (-1, 0, 1) for right in (-1, 0, 1)]:
        run = [square + step]
        while discs.get(run[-1]) == 1 - player:
            run.append(run[-1] + step)
        if discs.get(run[-1]) == player:
            flipped += run[:-1]
    return flipped


@pytest.mark.parametrize(("size", "games"), [(4, 40), (6, 5), (10, 2), (26, 1)])
def test_othello_follows_the_rule_at_other_sizes(size, games):
    rng, half, game = random.Random(0), size // 2, interpreted(Othello(size))
    squares = [complex(row, column) for row in range(size) for column in range(size)]

    def moves(player):
        empty = [(action, one) for action, one in enumerate(squares) if one not in discs]
        return [action for action, one in empty if flips(discs, one, player)]

    for _ in range(games):
        state, player = game.new_state(), 0
        discs = {complex(half - y, half - x): int(y == x) for y in (0, 1) for x in (0, 1)}
        while (legal := moves(player)) or moves(1 - player):
            assert (state.to_play, legal_actions(state)) == (player, legal or [size * size])
            state.play(action := rng.choice(legal_actions(state)))
            if legal:
                square = squares[action]
                discs |= dict.fromkeys([square, *flips(discs, square, player)], player)
            player = 1 - player
        reason = "board full" if len(discs) == size * size else "neither player can move"
        lead = len(discs) - 2 * sum(discs.values())
        assert (state.outcome.reason, state.outcome.margin) == (reason, lead)


def test_connect_four_has_the_known_positions_on_4x4():
    level, count = [ConnectFour(4, 4).new_state()], 0
    while level:
        count += len(level)
        level = list({seen(child): child for state in level for child in children(state)}.values())
    assert count == 161_029


def test_othello_has_the_known_sequences():
    level, counts = [Othello().new_state()], []
    for _ in range(6):
        level = [child for state in level for child in children(state)]
        counts.append(len(level))
    assert counts == [4, 12, 56, 244, 1396, 8200]


@pytest.mark.parametrize("size", [4, 6, 8])
def test_othello_knows_of_just_the_wins_by_a_move_that_takes_every_disc(size):
    game, draws, wins = Othello(size), random.Random(0), 0
    for _ in range(150):
        state = game.new_state()
        while not state.outcome and len(state.moves) < 14:
            mine, after = 1 - 2 * state.to_play, []
            for action in legal_actions(state):
                (child := state.copy()).play(action)
                after.append((int((game.grid(child.position) == -mine).sum()), action))
            known = game.known_result(state.position)
            assert known == mine if min(after)[0] == 0 else np.isnan(known)
            wins += known == mine
            is_greedy = state.to_play == 0 and draws.random() < 0.9
            state.play((min(after) if is_greedy else draws.choice(after))[1])
    assert wins


def test_the_second_player_wins_othello_on_4x4():
    assert solver()(interpreted(Othello(4)).new_state()) == -1


@pytest.mark.parametrize(("size", "winning"), [(1, [0]), (2, [1, 2]), (3, [2, 3, 4, 5, 6])])
def test_hex_has_the_known_winning_first_moves(size, winning):
    result, start = solver(), interpreted(Hex(size)).new_state()
    assert [child.moves[0] for child in children(start) if result(child) == 1] == winning


@pytest.mark.parametrize(
    ("game", "moves"), [(ConnectFour(2, 5), [0, 0, 1, 1]), (Hex(3), [4, 0]), (Hex(3), [0, 4, 3])]
)
def test_a_playout_has_the_odds_of_uniformly_random_moves(game, moves):
    game, rng, playouts = interpreted(game), new_rng(0), 1000
    odds = {}

    def mean_result(state):
        if state.outcome:
            return state.outcome.margin
        if seen(state) not in odds:
            odds[seen(state)] = np.mean([mean_result(child) for child in children(state)])
        return odds[seen(state)]

    state = replay(game, moves)
    results = [game.play_out(state.position, rng) for _ in range(playouts)]
    error = np.std(results) / playouts**0.5
    assert np.mean(results) == pytest.approx(mean_result(state), abs=3.5 * error)


@pytest.mark.parametrize(
    ("game", "symmetries"),
    [
        (ConnectFour(), 1),
        (Hex(), 1),
        (Othello(), 3),
        (interpreted(ConnectFour(1, 1)), 0),
        (interpreted(Hex(1)), 0),
        (interpreted(Othello(4)), 3),
    ],
    ids=str,
)
def test_the_contract_holds_in_every_symmetry(game, symmetries):
    check_game(game, games=4)
    assert len(game.symmetries()) == symmetries


def test_further_planes_mark_the_board_and_the_observers_direction():
    state = replay(Hex(), [3, 10])
    assert (state.observe(0)[..., 2:] == [1, 0]).all()
    assert (state.observe(1)[..., 2:] == [0, 1]).all()
    assert Othello().new_state().observe(1)[..., 2].all()


@pytest.mark.parametrize(
    ("game", "moves", "outcome"),
    [
        (ConnectFour(), [0, 3, 0, 4, 0, 5, 1, 6], Outcome(1, "four in a row", -1)),
        (interpreted(ConnectFour(1, 2)), [0, 1], Outcome(None, "board full", 0)),
        (interpreted(Hex(2)), [0, 1, 2], Outcome(0, "top joined to bottom", 1)),
        (interpreted(Hex(2)), [0, 1, 3, 2], Outcome(1, "left joined to right", -1)),
        (Othello(), [19, 18, 17, 11, 4, 43, 51, 20, 29], Outcome(0, "neither player can move", 13)),
    ],
)
def test_endings(game, moves, outcome):
    assert replay(game, moves).outcome == outcome


@pytest.mark.parametrize(
    ("game", "moves", "message"),
    [
        (ConnectFour(), [2] * 7, "c is illegal: the column is full"),
        (Hex(), [9, 9], "c2 is illegal: the cell is occupied"),
        (Othello(), [27], "d4 is illegal: the square is occupied"),
        (Othello(), [0], "a1 is illegal: it flips no disc"),
        (Othello(), [64], "pass is illegal: a player who can move may not pass"),
    ],
)
def test_refusals(game, moves, message):
    state = replay(game, moves[:-1])
    with pytest.raises(IllegalMove, match=message):
        state.play(moves[-1])


@pytest.mark.parametrize("game", COMPILED, ids=str)
def test_the_board_shows_what_the_first_player_observes(game):
    state = random_position(game, 6, random.Random(0))
    drawn = [line.split()[1:] for line in str(state).splitlines()[1:]]
    assert drawn == np.array(list(".XO"))[state.observe(0)[..., :2] @ [1, 2]].tolist()


@pytest.mark.parametrize(
    ("kind", "name", "wrong"),
    [
        (ConnectFour, "rows", [0, 27, 6.0, True]),
        (ConnectFour, "columns", [0, 27, "7"]),
        (Hex, "size", [0, 27, None]),
        (Othello, "size", [2, 7, 28]),
    ],
)
def test_options_beyond_the_limits_are_refused(kind, name, wrong):
    for value in wrong:
        with pytest.raises(ValueError, match=f"{name} must be"):
            kind(**{name: value})


@pytest.mark.parametrize("game", COMPILED, ids=str)
def test_a_game_pickles_as_its_options(game):
    game.new_state()
    assert pickle.dumps(game) == pickle.dumps(type(game)())
    assert pickle.loads(pickle.dumps(game)) == game


def test_names():
    assert list(map(str, COMPILED)) == ["6x7 Connect Four", "7x7 Hex", "8x8 Othello"]
    assert repr(Hex(np.int64(5))) == "Hex(size=5)"
