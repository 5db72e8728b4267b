import json
from pathlib import Path

import pytest

from helpers import arena, saved_games
from jigo.arena.cli import main


@pytest.mark.slow
def test_no_arguments():
    done = arena()
    assert done.returncode == 0, done.stderr
    assert "mlp drew 100.0% of its 100 games against minimax" in done.stdout
    assert "1000/1000" in done.stderr
    (folder,) = Path("runs").iterdir()
    players = {name for game in saved_games(folder) for name in game["players"]}
    assert players == {"random", "minimax", "mlp", "mcts", "mcts-value"}
    assert max(map(len, done.stdout.splitlines())) <= 80


@pytest.mark.slow
def test_json_stays_valid_when_an_agent_prints():
    Path("loud.py").write_text(
        "import os\nprint('imported')\n"
        "def play(observation):\n    os.write(1, b'native')\n    return 9\n"
    )
    rules = ["--game", "go", "--size", "3", "--komi", "-0.5", "--ko", "simple", "--max-moves", "9"]
    done = arena("run", *rules, "--agents", "loud.py:play", "mcts", "--games", 1, "--json")
    summary = json.loads(done.stdout)
    assert "imported" in done.stderr
    assert "native" in done.stderr
    assert list(summary["game"].values()) == ["go", 3, -0.5, "simple", 9]
    (pair,) = summary["pairs"]
    keys = "a", "b", "games", "wins", "draws", "losses", "forfeits", "distinct"
    assert [pair[key] for key in keys] == ["loud.py:play", "mcts", 1, 0, 0, 1, 0, 1]
    assert (pair["first"]["games"], pair["second"]["games"]) == (1, 0)


def test_names_stay_text(capsys):
    names = "[red]a[/blue]", "\x1b[2J:smile:"
    assert main(["--games", "1", "--agents", *(f"random:name={name}" for name in names)]) == 0
    assert r"[red]a[/blue] v \x1b[2J:smile:" in capsys.readouterr().out


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ("--agents random nobody", "use random, minimax, mlp, mcts"),
        ("--agents random mcts:depth=3", "use sims, seconds, c, reuse"),
        ("--agents random", "two or more"),
        ("--agents random:name=a mcts:name=a", "name=..."),
        ("--game go --agents random mlp", "mlp plays only tic-tac-toe; random, minimax and mcts"),
        ("--game chess", "tictactoe"),
        ("--game go --size 20", "from 2 to 19"),
        ("--game go --size 9x9", "a whole number such as 9"),
        ("--game go --komi nan", "finite number"),
        ("--game go --komi 7,5", "such as 7.5"),
        ("--size 9", "add --game go"),
        ("--games 0", "1 or more"),
        ("--jobs 0", "from 1 to"),
        ("--seed -1", "0 or more"),
        ("--colour", "--help"),
        ("fight", "use run, report"),
        ("--openings 9", "do not outlast 9"),
        ("--openings 2 --games 3", "must be even"),
        ("--openings missing.txt", "cannot read missing.txt"),
        ("--sprt 0 10", "exactly two agents"),
        ("--agents mlp mcts --sprt 10 0", "elo0 below elo1"),
        ("--anchor nobody", "the anchor must be"),
        ("--move-timeout 0", "move timeout"),
        ("--resume nowhere", "holds no run"),
        ("report nowhere", "holds no run"),
        ("--agents random model.zip", "sb3:path=model.zip"),
        ("audit level1", "only Go"),
        ("serve --port 99999", "--port"),
        ("train mlp --steps 0", "10 or more"),
    ],
)
def test_refusals_take_one_line_and_leave_nothing(arguments, advice, capfd):
    assert main(arguments.split()) == 2
    out, err = capfd.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert advice in err
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize("held", ["run/games.jsonl", "run/settings.json", "run"])
def test_a_folder_in_use_is_refused_and_kept(held, capsys):
    Path(held).parent.mkdir(exist_ok=True)
    Path(held).write_text("precious")
    assert main(["--out", "run"]) == 2
    assert "name a new or empty folder" in capsys.readouterr().err
    assert Path(held).read_text() == "precious"


def test_a_file_in_the_way_of_the_default_folder(capsys):
    Path("runs").touch()
    assert main(["--jobs", "1"]) == 2
    assert "'runs'): name a new, writable folder" in capsys.readouterr().err
