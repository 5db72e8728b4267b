import pickle
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import go_position, rarely_passing_move, vertex
from jigo.envs import Go, IllegalMove, Outcome
from jigo.envs.game import legal_actions, replay
from plain_go import PlainGo

KO_RULES = ["positional", "situational", "simple"]
KO = "B4 C4 A3 D3 B2 C2 C3 B3"
SEND_TWO_RETURN_ONE = "B1 A2 C2 B2 D1 E5 A1 C1"
SNAPBACK = "A3 A2 B3 B2 C2 E5 C1 E4 A1 B1"
SEKI = "A5 pass B5 D5 A4 E5 B4 D4 C4 E4 A3 D3 B3 E3 C3 C2 A2 D2 B2 E2 A1 D1 B1 E1 pass pass"
DEAD_STONE = "C1 D1 C2 D2 C3 D3 C4 D4 C5 D5 pass A3 pass pass"


def rows(state):
    return " ".join("".join(".XO"[stone] for stone in row) for row in state.board)


@pytest.mark.parametrize("ko", KO_RULES)
@pytest.mark.parametrize(
    ("moves", "attempt", "reason"),
    [(KO, "C3", "ko"), ("E5 A2 E4 B1", "A1", "suicide"), ("E5 A2 E4 B1", "E5", "occupied")],
)
def test_refusals_give_their_reason(moves, attempt, reason, ko):
    with pytest.raises(IllegalMove, match=f"{attempt} is illegal: .*{reason}"):
        go_position(moves, ko=ko).play(vertex(attempt, 5))


@pytest.mark.parametrize("ko", KO_RULES)
@pytest.mark.parametrize(
    ("moves", "board"),
    [
        (KO, "..... .XO.. XO.O. .XO.. ....."),
        (f"{KO} E5 E1 C3", "....X .XO.. X.XO. .XO.. ....O"),
        (f"{SNAPBACK} A1", "....O ....O XX... ..X.. X.X.."),
        ("A3 A2 B2 B1 C1 E5 A1", "....O ..... X.... .X... X.X.."),
    ],
)
def test_captures(moves, board, ko):
    assert rows(go_position(moves, ko=ko)) == board


def test_only_positional_superko_forbids_send_two_return_one():
    retake = vertex("B1", 5)
    allowed = [go_position(SEND_TWO_RETURN_ONE, ko=ko).legal_mask()[retake] for ko in KO_RULES]
    assert allowed == [False, True, True]
    with pytest.raises(IllegalMove, match="superko"):
        pickle.loads(pickle.dumps(go_position(SEND_TWO_RETURN_ONE))).play(retake)


@pytest.mark.parametrize(
    ("moves", "komi", "winner", "margin"),
    [
        (SEKI, 0.5, 0, 0.5),
        ("pass pass", 7.5, 1, -7.5),
        ("pass pass", 0, None, 0),
        ("pass pass", -0.25, 0, 0.25),
        ("C3 pass pass", 7.5, 0, 17.5),
        ("C3 pass pass", 25, None, 0),
        (DEAD_STONE, 0.5, 1, -6.5),
    ],
)
def test_scoring(moves, komi, winner, margin):
    assert go_position(moves, komi=komi).outcome == Outcome(winner, "two passes", margin)


def test_the_move_limit():
    assert Go(5).max_moves == 100
    assert go_position("C3 pass", max_moves=3).outcome is None
    assert go_position("C3 pass B2", max_moves=3).outcome == Outcome(0, "move limit", 17.5)
    assert go_position("C3 pass pass", max_moves=3).outcome.reason == "two passes"


def test_without_a_limit_a_cycle_goes_on():
    state = Go(2, ko="simple", max_moves=None).new_state()
    for _ in range(5000):
        state.play(legal_actions(state)[0])
    assert state.outcome is None


def test_move_sequences_on_2x2():
    counts, states = [], [Go(2).new_state()]
    for _ in range(8):
        states = [replay(s.game, [*s.moves, move]) for s in states for move in legal_actions(s)]
        counts.append(len(states))
    assert counts == [5, 21, 68, 156, 316, 604, 1088, 2184]


@pytest.mark.parametrize(("size", "positions"), [(2, 57), (3, 12_675)])
def test_play_reaches_exactly_the_legal_positions(size, positions):
    states, seen = [Go(size, ko="simple", max_moves=None).new_state()], set()
    for state in states:
        for action in legal_actions(state):
            child = state.copy()
            child.play(action)
            key = child.board.tobytes(), child.to_play
            if child.outcome is None and key not in seen:
                seen.add(key)
                states.append(child)
    assert len({board for board, _ in seen}) == positions


@pytest.mark.slow
@given(size=st.integers(2, 6), ko=st.sampled_from(KO_RULES), seed=st.integers(0, 2**32))
def test_random_games_agree_with_plain_rules(size, ko, seed):
    rng, state, plain = random.Random(seed), Go(size, 0, ko).new_state(), PlainGo(size, ko)
    while state.outcome is None:
        assert legal_actions(state) == [a for a in range(size**2 + 1) if plain.after(a)]
        action = rarely_passing_move(state, rng)
        state.play(action)
        plain.boards.append(plain.after(action))
        assert tuple(state.board.ravel()) == plain.boards[-1]
        assert state.score() == plain.area_lead()


@pytest.mark.parametrize(
    "order", [range(360), sorted(range(360), key=lambda point: point % 2 and point // 19 % 2)]
)
def test_the_largest_chain_is_captured(order):
    """Filling in a lattice first gives the chain the most liberties that it can have."""
    moves = [move for point in order for move in (point, 361)]
    state = replay(Go(19), [*moves[:-1], 360])
    assert state.board.sum() == -1
    assert state.score() == -361 - 7.5


@pytest.mark.parametrize(
    ("rules", "advice"),
    [
        *(({"board_size": size}, "from 2 to 19") for size in (1, 20, 9.0, "9", True, None)),
        *(({"komi": k}, "finite number") for k in ("7.5", float("nan"), float("inf"), 10**400)),
        ({"ko": "super"}, "'positional', 'situational' or 'simple'"),
        *(({"max_moves": limit}, "1 or more") for limit in (0, -1, 2.5, "none")),
    ],
)
def test_bad_rules_are_refused_at_once(rules, advice):
    with pytest.raises(ValueError, match=advice):
        Go(**rules)
