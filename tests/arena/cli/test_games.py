"""Every game that has a name, in every command and environment."""

import io
import json
from pathlib import Path

import gymnasium
import pettingzoo
import pytest

from jigo.agents.game_specs import load_game
from jigo.arena.cli import main
from jigo.arena.servers.messages import read_request
from jigo.envs import ConnectFour, Go, Hex, OpenSpielGame, Othello

BREAKTHROUGH = "openspiel:breakthrough(rows=5,columns=4)"


@pytest.mark.parametrize(
    ("spec", "flags", "game"),
    [
        ("connect-four", {}, ConnectFour()),
        ("connect-four:rows=5, columns=6", {}, ConnectFour(5, 6)),
        ("hex", {"size": 11}, Hex(11)),
        ("othello:size=6", {}, Othello(6)),
        ("go:board_size=13,ko=simple", {"komi": 6}, Go(13, 6, "simple")),
        ("openspiel:chess", {}, OpenSpielGame("chess")),
    ],
)
def test_names_and_options(spec, flags, game):
    assert load_game(spec, **flags) == game


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("connect4", "did you mean connect-four?"),
        ("connect-four --size 5", "or write connect-four:rows=...,columns=..."),
        ("hex --komi 3", "hex takes no --komi: add --game go"),
        ("hex:rows=3", "hex has no option 'rows': it has size"),
        ("hex:size=5 --size 7", "its size only once"),
        ("othello --size 7", "size must be even"),
        ("openspiel:chess --size 5", "takes no --size"),
        ("openspiel:pig", "it has chance in it"),
    ],
)
def test_a_wrong_name_or_option_is_refused(flags, message, capsys):
    assert main(["--game", *flags.split()]) == 2
    assert message in capsys.readouterr().err


def test_a_users_module_may_have_the_name_of_a_shipped_game():
    Path("othello.py").write_text("from helpers import Nim\ndef Mine(): return Nim(5)")
    assert load_game("othello:Mine").counters == 5


@pytest.mark.slow
@pytest.mark.parametrize(
    ("spec", "title"), [("hex", "Hex 7x7"), (BREAKTHROUGH, BREAKTHROUGH)], ids=["hex", "openspiel"]
)
def test_a_run_is_resumed_reported_and_made_a_scale(spec, title, capsys):
    flags = ["--agents", "random", "mcts:sims=3", "--jobs", "1", "--out", "run"]
    assert main(["--game", spec, *flags, "--games", "20"]) == 0
    assert main(["--resume", "run", "--games", "40", "--jobs", "1"]) == 0
    assert main(["--resume", "run", "--game", "othello"]) == 2
    capsys.readouterr()
    assert main(["report", "run"]) == 0
    assert title in capsys.readouterr().out
    assert main(["rate", "mcts:sims=2", "--scale", "run", "--games", "20", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)[0]["games"] == 20


@pytest.mark.parametrize(
    ("spec", "typed", "shown"),
    [
        ("connect-four", "4;d", ["'4' is not a move, such as a or b", "X . . .\n\nYour move"]),
        ("hex", "B 1;b1", ["You are Red (X)", "  1 . X .", "b1 is illegal: the cell is occupied"]),
        ("othello", "pass;d3", ["pass is illegal", " 3 . . "]),
        ("openspiel:chess", "99999;e4", ["the first player", "no action 99999", "4P3"]),
    ],
)
def test_the_terminal_takes_and_prints_moves_by_name(spec, typed, shown, monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.StringIO(typed.replace(";", "\n")))
    assert main(["play", "--game", spec, "--first", "--agent", "random", "--seed", "1"]) == 0
    printed = capsys.readouterr().out
    assert [text for text in shown if text not in printed] == []
    assert not printed.partition("random plays ")[2][0].isdigit()


def test_the_worker_takes_the_shipped_games():
    request = {"type": "choose", "requestId": 1, "game": "connect-four", "columns": 7, "moves": [3]}
    found = read_request(request, {})
    assert (found.game, found.state.moves) == (ConnectFour(), [3])


@pytest.mark.parametrize(
    ("aec", "name", "game"),
    [
        ("connect_four", "ConnectFour", ConnectFour()),
        ("hex", "Hex", Hex()),
        ("othello", "Othello", Othello()),
    ],
)
def test_the_environments_have_ids(aec, name, game):
    assert pettingzoo.make("aec", f"jigo/{aec}-v0").game == game
    env = gymnasium.make(
        f"jigo/{name}-v0", render_mode="rgb_array", screen_height=64, **vars_of(game)
    )
    env.reset(seed=0)
    assert (env.game, env.render().shape) == (game, (64, 64, 3))
    assert gymnasium.make_vec(f"jigo/{name}-v0", 2, **vars_of(game)).game == game


def vars_of(game):
    return {name: value for name, value in vars(game).items() if name[0] != "_"}
