"""Life and death inside large eyes, against the proverbs and against GNU Go."""

import random
from contextlib import closing

import pytest
from eye_shapes import random_shape, turned

from helpers import go_diagram, random_position
from jigo.agents import judge_life
from jigo.agents.outside.gtp_engine import Engine
from jigo.envs import Go, save_sgf
from jigo.envs.go.notation import parse_move

BOARDS = {  # with the dead stones, those in seki, and Black's lead
    "five stones in seki": (
        "XO.XXO.X. XOOXXO.X. XXOX.O.X. .XOOOO.X. .X.....X. .XXXXXXXX XXOOOOOOO OOO...... .........",
        (0, 16, -2.5),
    ),
    "rabbity six": (
        "XOO.OOX.. XOXXXOX.. XOXX.OX.. XOOOOOX.. XXXXXXX.. XXXXXXXXX OOOOOOOOO ......... .........",
        (13, 0, 26.5),
    ),
    "bent four": (
        "XXX.OX... .OOOOX... OOXXXX... XXX...... ......... XXXXXXXXX OOOOOOOOO ......... .........",
        (7, 0, 26.5),
    ),
    "open walls": ("...X.O..." * 8 + "." * 9, (0, 0, -0.5)),
    # Neither side can fill the corner, but both have eyes to spare.
    "no seki": (
        ".OO...... XOXOO.... .XXXO.... ...XO.... ...XO.... ...XO.... ...XO.... ...XO.... ...XO....",
        (0, 0, -20.5),
    ),
}
WAYS = [(turns, flips, sign) for turns in range(4) for flips in (0, 1) for sign in (1, -1)]


@pytest.mark.parametrize(("diagram", "expected"), BOARDS.values(), ids=BOARDS)
def test_shapes_that_playouts_misjudge(diagram, expected):
    life = judge_life(go_diagram(diagram, komi=0.5))
    assert (len(life.dead), len(life.seki), life.score) == expected


def test_a_large_eye_is_dead_or_seki_as_the_proverbs_say():
    rng, kills = random.Random(7), 0
    for _ in range(100):
        state, white, inside, can_kill = random_shape(rng, rng.choice(["centre", "side"]))
        life = judge_life(state)
        expected = (white, []) if can_kill else ([], sorted(white + inside))
        assert (list(life.dead), list(life.seki)) == expected, f"\n{state}"
        kills += can_kill
    assert 30 < kills < 70


@pytest.mark.slow
def test_gnugo_agrees_in_the_corner_where_the_proverbs_do_not_hold(gnugo_path):
    rng, exceptions = random.Random(7), 0
    with closing(Engine([gnugo_path, "--mode", "gtp", "--chinese-rules"], 60)) as gnugo:
        for _ in range(40):
            state, white, _, can_kill = random_shape(rng, "corner")
            save_sgf("shape.sgf", state)
            gnugo.ask("loadsgf shape.sgf")
            dead = sorted(parse_move(at, 13) for at in gnugo.ask("final_status_list dead").split())
            assert list(judge_life(state).dead) == dead, f"\n{state}"
            exceptions += dead == white and not can_kill
    assert exceptions


def test_no_judgement_depends_on_how_the_board_lies_or_on_the_colours():
    rng = random.Random(0)
    states = [random_position(Go(5, komi=0), rng.randint(4, 22), rng) for _ in range(8)]
    states += [go_diagram(BOARDS[name][0], komi=0) for name in ("open walls", "bent four")]
    states += [go_diagram("X.O ... O.X", komi=0), go_diagram("X. .O", komi=0)]
    for state in states:
        life = judge_life(state, handicap_compensation=False)
        for way in rng.sample(WAYS, 6):
            twin, order = turned(state, *way)
            other = judge_life(twin, handicap_compensation=False)
            for status in ("dead", "seki"):
                assert sorted(order[list(getattr(other, status))]) == list(getattr(life, status))
            assert other.score == way[2] * life.score
