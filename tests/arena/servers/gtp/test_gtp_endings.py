import pytest

from gtp_talk import talk
from jigo.arena.servers.gtp import GtpServer

SEARCH = "rave:sims=500"
WALLS = [f"play {move}{row}" for row in range(1, 10) for move in ("b e", "w f")]  # 45 to 36
HANDICAP = ["boardsize 9", "komi 5.5", "set_free_handicap b2 b8 c5 c3", *WALLS]
INVADED = ["boardsize 9", *WALLS, "play b b3", "play b b7", "play w h3", "play w h7"]
INVADED += ["play b c5", "play b a5", "play b d5", "play w a1", "play b j9"]
STATUSES = [f"final_status_list {status}" for status in ("dead", "seki", "alive")]


def test_dead_stones_are_listed_and_left_out_of_the_score():
    *_, score, dead, seki, alive = talk(*INVADED, "final_score", *STATUSES)
    assert (score, dead, seki, len(alive.split()) - 1) == ("= B+1.5", "= J9 A1", "=", 25)
    *_, score, dead, seki, alive = talk(*INVADED, "final_score", *STATUSES, all_alive=True)
    assert (score, dead, seki, len(alive.split()) - 1) == ("= W+4.5", "=", "=", 27)


def test_stones_in_seki_are_neither_dead_nor_alive():
    black, white = "b5 a4 b4 c4 a3 b3 a2 b2 a1 b1", "d5 d4 e4 c3 d3 e3 c2 d2 e2 c1 d1 e1"
    moves = [
        f"play {c} {at}" for c, stones in (("b", black), ("w", white)) for at in stones.split()
    ]
    dead, seki, alive = talk("boardsize 5", *moves, *STATUSES)[-3:]
    assert (dead, len(seki.split()) - 1, alive) == ("=", 22, "=")


@pytest.mark.parametrize(
    ("lines", "flags", "score"),
    [
        ([], {}, "W+0.5"),
        (["kgs-rules chinese"], {"all_alive": True}, "W+0.5"),
        (["kgs-rules aga"], {}, "B+0.5"),
        (["kgs-rules new_zealand", "komi 4.5"], {}, "B+4.5"),
        ([], {"rules": "aga"}, "B+0.5"),
        ([], {"all_alive": True}, "B+3.5"),
        (["clear_board", *WALLS], {}, "B+3.5"),
    ],
)
def test_whites_compensation_follows_the_rules(lines, flags, score):
    assert talk(*HANDICAP, *lines, "final_score", **flags)[-1] == f"= {score}"


def test_black_does_not_take_a_loss_by_compensation_for_a_win():
    """Two neutral points are open, and one is enough to win."""
    lines = [line for line in HANDICAP if line not in ("play w f1", "play b e1", "play w f9")]
    lines += ["play b d1", "play b d2", "play w g1", "play w g2", "play w g8", "play w g9"]
    lines += ["komi 6.5", "play w pass", "final_score", "genmove b"]
    assert talk(*lines, spec=SEARCH, all_alive=True)[-2:] == ["= B+3.5", "= pass"]
    for flags in ({}, {"pass_early": True}):
        score, move = talk(*lines, spec=SEARCH, **flags)[-2:]
        assert score == "= W+0.5"
        assert move != "= pass"


def test_dead_stones_are_captured_unless_the_controller_will_take_them_off():
    assert talk(*INVADED, "genmove b")[-1] != "= pass"
    assert talk(*INVADED, "genmove b", pass_early=True)[-1] == "= pass"
    assert talk("kgs-rules chinese", *INVADED, "genmove b")[-1] == "= pass"
    assert talk("kgs-rules chinese", *INVADED, "genmove b", all_alive=True)[-1] != "= pass"


@pytest.mark.parametrize("spec", [SEARCH, "level2"])
def test_cleanup_passes_only_when_the_dead_stones_are_gone(spec):
    server = GtpServer(spec, 0)
    talk("kgs-rules chinese", *INVADED, server=server)
    moves = [talk("play w pass", "kgs-genmove_cleanup b", server=server)[1] for _ in range(3)]
    assert (sorted(moves[:2]), moves[2]) == (["= A2", "= B1"], "= pass")
    assert talk("final_status_list dead", server=server) == ["= J9"]


def test_it_resigns_only_when_asked_and_after_three_hopeless_moves():
    lost = ["boardsize 9", "komi 60", *WALLS, *["play w pass"] * 9, "play w h5"]
    moves = ["reg_genmove b"] * 3
    replies = talk(*lost, *moves, "clear_board", *lost[2:], *moves[:2], spec=SEARCH, resign=0.05)
    assert [at for at, reply in enumerate(replies) if reply == "= resign"] == [len(lost) + 2]
    assert "= resign" not in talk(*lost, *moves, spec=SEARCH)
    assert "= resign" not in talk(*lost[:2], *moves, spec=SEARCH, resign=0.05)
    with pytest.raises(ValueError, match="does not search"):
        GtpServer("level2", 0, resign=0.05)
