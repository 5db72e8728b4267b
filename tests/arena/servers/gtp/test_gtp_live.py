import contextlib
import os
import re
import threading

import pytest

from gtp_talk import talk
from jigo.agents import Analysis
from jigo.agents.search.analysis import TopMove
from jigo.arena.servers.gtp import GtpServer
from jigo.arena.servers.gtp.live import info_line

ENTRY = re.compile(
    r"info move (\w+) visits (\d+) winrate \d+ prior \d+ lcb \d+ order \d+ pv \1(?: (?!info)\w+)* ?"
)


def visits_in(line):
    assert ENTRY.sub("", line.rstrip("\n")) == ""
    return [int(visits) for _, visits in ENTRY.findall(line)]


@contextlib.contextmanager
def client(spec):
    """Gives a function that sends a line, and the file of replies."""
    (hears, says), (reads, writes) = os.pipe(), os.pipe()
    requests, out, replies = os.fdopen(hears, "rb"), os.fdopen(writes, "wb"), os.fdopen(reads)
    with requests, out, replies:
        engine = threading.Thread(target=GtpServer(spec, 0).serve, args=(requests, out))
        engine.start()
        try:
            yield lambda line: os.write(says, f"{line}\n".encode()), replies
        finally:
            os.close(says)
            engine.join()


def rest_of_reply(replies):
    return list(iter(replies.readline, "\n"))


def test_the_format_is_leela_zeros():
    moves = (
        TopMove(81, 0, 0.0, (81,)),
        TopMove(40, 100, 0.625, (40, 81), prior=0.25),
        TopMove(0, 1, 1, (0,)),
    )
    assert info_line(Analysis(81, 0, 101, moves), 9) == (
        "info move E5 visits 100 winrate 6250 prior 2500 lcb 5250 order 0 pv E5 pass"
        " info move A9 visits 1 winrate 10000 prior 0 lcb 0 order 1 pv A9"
    )


@pytest.mark.parametrize("spec", ["rave", "mcts-value", "level4"])
def test_analysis_grows_until_the_next_command(spec):
    with client(spec) as (send, replies):
        send("boardsize 9")
        rest_of_reply(replies)
        send("7 lz-analyze W interval 10 maxmoves 82")
        assert replies.readline() == "=7\n"
        totals = [sum(visits_in(replies.readline())) for _ in range(4)]
        assert totals == sorted(set(totals))
        send("8 undo")
        assert all(map(visits_in, rest_of_reply(replies)))
        assert rest_of_reply(replies) == ["?8 cannot undo\n"]


def test_an_empty_line_or_the_end_of_the_input_stops_it():
    assert talk("lz-analyze", "", "2 lz-analyze 1000", spec="rave") == ["=", "=2"]


@pytest.mark.parametrize("spec", ["rave:sims=300", "mcts:sims=300"])
def test_genmove_analyze_spends_the_budget_and_plays_its_first_move(spec):
    lines = ["boardsize 9", "3 lz-genmove_analyze b 10 minmoves 82"]
    _, reply, board = talk(*lines, "showboard", spec=spec)
    start, *reports, move = reply.split("\n")
    assert (start, move) == ("=3", f"play {reports[-1].split()[2]}")
    assert 298 <= sum(visits_in(reports[-1])) <= 300
    assert board.count("X") == 1


def test_genmove_analyze_ends_in_a_solved_position():
    lines = ["boardsize 2", "play b a1", "play b b2", "komi 0", "play w pass"]
    reply = talk(*lines, "lz-genmove_analyze b 10", spec="rave:sims=1000000000")[-1]
    assert reply.endswith("\nplay pass")


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ("red", "syntax error"),
        ("b -5", "syntax error"),
        ("interval", "syntax error"),
        ("10 avoid b D4 1", "avoid is not supported"),
    ],
)
def test_bad_arguments_are_refused_before_the_reply_begins(arguments, error):
    lines = [f"lz-analyze {arguments}", f"lz-genmove_analyze {arguments}"]
    assert talk(*lines, spec="rave") == [f"? {error}"] * 2
