import tracemalloc
from pathlib import Path

import numpy as np
import pytest

from helpers import Nim, saved_games
from jigo.arena.datasets import load_positions, stream_positions
from jigo.arena.tournament import run_tournament
from jigo.envs import Go, OpenSpielGame, load_sgf

GAMES = (
    "(;SZ[5]KM[0.5]PB[A]BR[3k]PW[B]WR[1d]DT[2020-01-02]RE[W+R];B[cc];W[bb];B[])"
    "(;SZ[5]HA[2]RU[Japanese]RE[B+3]AB[bb][dd];W[cc];W[aa];B[ba])"
    "(;SZ[5]RE[0];B[aa])"
)


@pytest.fixture
def games():
    Path("games.sgf").write_text(GAMES)
    return "games.sgf"


def test_a_row_for_each_move_as_its_player_saw_it(games):
    data = load_positions(games)
    assert data.actions.tolist() == [12, 6, 25, 12, 0, 1, 0]
    assert data.to_play.tolist() == [0, 1, 0, 1, 1, 0, 0]
    assert data.values.tolist() == [-1, 1, -1, -1, -1, 1, 0]
    assert data.game_indices.tolist() == [0, 0, 0, 1, 1, 1, 2]
    for row, (game, move) in enumerate([(1, 0), (1, 1), (1, 2), (2, 0), (2, 1), (2, 2), (3, 0)]):
        state = load_sgf(games, move, game)
        assert (data.observations[row] == state.observe(state.to_play)).all()
        assert (data.masks[row] == state.legal_mask()).all()
    first, second, _ = data.games
    assert (first.players, first.ranks, first.date) == (("A", "B"), ("3k", "1d"), "2020-01-02")
    assert (second.number, second.result, second.handicap, second.rules) == (
        2,
        "B+3",
        2,
        "Japanese",
    )
    assert (len(data), data.skipped) == (7, ())


def test_layouts(games):
    last = load_positions(games).observations
    first = load_positions(games, observation="channels_first").observations
    assert (last.shape, first.shape) == ((7, 5, 5, 17), (7, 17, 5, 5))
    assert first.flags.c_contiguous
    assert (first == last.transpose(0, 3, 1, 2)).all()
    assert (load_positions(games, observation="flat").observations == last.reshape(7, -1)).all()


def test_layouts_of_a_game_that_has_its_planes_first():
    game = OpenSpielGame("connect_four")
    run = run_tournament(game, ["random", "random"], games=1, jobs=1, progress=False).folder
    first = load_positions(run, game=game, observation="channels_first").observations
    assert first.shape[1:] == (3, 6, 7)
    assert np.array_equal(load_positions(run, game=game).observations, first.transpose(0, 2, 3, 1))


def test_a_folder_says_what_it_skipped_and_why():
    Path("all/deeper").mkdir(parents=True)
    bad = "(;SZ[5];B[aa])(;SZ[5]RE[B+R];B[aa];W[aa])(;SZ[5]RE[B+R])(;SZ[5]RE[B+R];B[zz])"
    Path("all/a.sgf").write_text(f"{bad}{GAMES}(;SZ[9]RE[B+R];B[aa])")
    Path("all/deeper/b.SGF").write_text(GAMES)
    Path("all/empty.sgf").touch()
    Path("all/notes.txt").write_text(GAMES)
    with pytest.warns(UserWarning, match="skipped 6 of the games.*a.sgf, game 1"):
        data = load_positions("all", size=5)
    assert len(data) == 14
    assert [(one.path.name, one.number, one.reason) for one in data.skipped] == [
        ("a.sgf", 1, "its result, '', names no winner and no draw"),
        ("a.sgf", 2, "move 2 (A5) is illegal: the point is occupied"),
        ("a.sgf", 3, "it has no moves"),
        ("a.sgf", 4, "move 1: 'zz' is not a point on a 5x5 board"),
        ("a.sgf", 8, "its board is 9x9, not 5x5"),
        ("empty.sgf", 1, "there is no SGF record in it"),
    ]
    with pytest.warns(UserWarning, match="skipped 11 of the games so far"):
        assert [part.masks.shape for part in stream_positions("all", size=9)] == [(1, 82)]
    with pytest.raises(ValueError, match=r"a.sgf, game 8 is 9x9, and earlier games are 5x5.*size="):
        load_positions("all")


def test_a_game_that_repeats_a_position_keeps_its_moves_legal():
    Path("ko.sgf").write_text("(;SZ[2]RE[B+R];B[aa];W[bb];B[ba];W[ab];B[aa];W[ba];B[aa])")
    data = load_positions("ko.sgf")
    assert data.masks[np.arange(7), data.actions].all()


@pytest.mark.filterwarnings("ignore:skipped")
def test_a_stream_gives_the_same_rows_in_bounded_memory():
    Path("many.sgf").write_text("(;RE[B+R];B[aa];W[bb];B[cc];W[dd])" * 1500 + "(;RE[?])")
    whole = next(stream_positions("many.sgf", rows=10**6))
    sizes, skipped = [], []
    tracemalloc.start()
    try:
        for part in stream_positions("many.sgf", rows=98):
            assert (part.observations == whole.observations[sum(sizes) :][: len(part)]).all()
            sizes.append(len(part))
            skipped += part.skipped
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (sizes, len(skipped)) == ([100] * 60, 1)
    assert peak < whole.observations.nbytes / 4


@pytest.mark.slow
def test_a_run_of_go_without_its_forfeits(nasty_run):
    with pytest.warns(UserWarning, match="it was forfeited"):
        data = load_positions(nasty_run)
    played = [game for game in saved_games(nasty_run) if not game["forfeit"]]
    assert (len(data.games), len(data.skipped)) == (4, 8)
    assert sorted(
        (list(info.players), data.actions[data.game_indices == index].tolist())
        for index, info in enumerate(data.games)
    ) == sorted((game["players"], game["moves"]) for game in played)


def test_a_run_of_a_users_game_with_extra_turns():
    game = Nim(9, again=True)
    run = run_tournament(game, ["random", "random:name=b"], games=6, jobs=1, progress=False).folder
    with pytest.raises(ValueError, match="give that game as game="):
        load_positions(run)
    data = load_positions(run, game=game, observation="channels_first")
    for index in range(6):
        to_play, values = (one[data.game_indices == index] for one in (data.to_play, data.values))
        assert (values == np.where(to_play == to_play[-1], 1, -1)).all()  # the last mover wins
    assert data.observations.shape == (len(data), 9)
    for other in (Nim(2), Nim(10, again=True), Nim(9)):
        with pytest.raises(ValueError, match="was played under other rules"):
            load_positions(run, game=other)


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("missing.sgf", {}, "cannot read missing.sgf"),
        ("empty", {}, "neither a run nor any .sgf file"),
        ("games.sgf", {"size": 9}, "no game that can be used.*5x5, not 9x9"),
        ("games.sgf", {"size": 20}, "from 2 to 19"),
        ("games.sgf", {"observation": "nchw"}, "'channels_first' or 'flat'"),
        ("games.sgf", {"game": Go(5)}, "game= is for a run's folder"),
    ],
)
def test_refusals(games, source, options, message):
    Path("empty").mkdir()
    with pytest.raises(ValueError, match=message):
        load_positions(source, **options)
