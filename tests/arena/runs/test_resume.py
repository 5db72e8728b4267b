import contextlib
import functools
import json
import resource
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from helpers import arena, is_gone, saved_games, wait_until
from jigo.arena.cli import main
from jigo.arena.runs.resuming import extended
from jigo.arena.runs.settings import Settings
from jigo.arena.tournament import read_results, run_tournament

AGENT = """
import os, random, time
import helper
bias = open("weights.txt").read()
def play(seen):
    if os.path.exists("stall") and os.path.getsize("run/games.jsonl"):
        time.sleep(600)
    return random.choice(seen["action_mask"].nonzero()[0])
"""
FLAGS = ["--agents", "agent.py:play", "random", "--games", "300", "--jobs", "1"]


def write_users_files():
    for name, text in {"agent.py": AGENT, "helper.py": "", "weights.txt": "1"}.items():
        Path(name).write_text(text)


@pytest.fixture(autouse=True)
def users_files(scratch_folder):
    write_users_files()


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    with contextlib.chdir(tmp_path_factory.mktemp("unbroken")):
        write_users_files()
        assert main([*FLAGS, "--out", "run"]) == 0
        return saved_games("run")


def check_resumes_to(unbroken):
    assert 0 < read_results("run").pairs[0].games < 300
    assert main(["run", "--resume", "run", "--jobs", "1"]) == 0
    assert saved_games("run") == unbroken


@pytest.mark.slow
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_a_stopped_run_leaves_no_process_and_resumes(name, unbroken, capsys):
    Path("stall").touch()
    command = [sys.executable, "-m", "arena", *FLAGS, "--out", "run", "--json"]
    # A shell's background job inherits SIGINT as ignored.
    hear_ctrl_c = functools.partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with psutil.Popen(command, preexec_fn=hear_ctrl_c, **pipes) as process:
        try:
            games = Path("run/games.jsonl")
            wait_until(lambda: games.exists() and games.stat().st_size)
            assert main(["--resume", "run"]) == 2
            assert "another process is using run" in capsys.readouterr().err
            family = process.children(recursive=True)
            process.send_signal(getattr(signal, name))
            out, err = process.communicate(timeout=60)
        finally:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
    wait_until(lambda: all(is_gone(child.pid) for child in family), 10)
    assert "Traceback" not in err
    if name == "SIGINT":
        summary = json.loads(out)
        assert (process.returncode, summary["finished"]) == (130, False)
        assert summary["pairs"][0]["games"] == len(saved_games("run"))
        assert err.endswith("to go on: python -m arena run --resume run\n")
    Path("stall").unlink()
    check_resumes_to(unbroken)


@pytest.mark.slow
def test_a_full_disk_and_then_a_torn_line(unbroken):
    limit = functools.partial(resource.setrlimit, resource.RLIMIT_FSIZE, (9000, 9000))
    done = arena(*FLAGS, "--out", "run", preexec_fn=limit)
    assert done.returncode == 1
    assert "File too large: 'run/games.jsonl'; the finished games are saved in run" in done.stderr
    whole = len(saved_games("run"))
    Path("run/games.jsonl").write_bytes(Path("run/games.jsonl").read_bytes()[:-20])
    assert read_results("run").pairs[0].games == whole - 1
    check_resumes_to(unbroken)


@pytest.mark.slow
def test_more_games_and_another_agent_leave_the_old_games_alone():
    run_tournament(agents=["random", "mlp"], games=5, jobs=1, out="run")
    old = Path("run/games.jsonl").read_bytes()
    Path("run/games.jsonl").write_bytes(old.rstrip())
    assert main(["--resume", "run", "--games", "8", "--agents", "minimax", "--jobs", "1"]) == 0
    run_tournament(agents=["random", "mlp", "minimax"], games=8, jobs=1, out="whole")
    assert Path("run/games.jsonl").read_bytes().startswith(old)
    assert saved_games("run") == saved_games("whole")


@pytest.mark.slow
def test_changes_are_refused_by_name(capsys):
    agents = ["agent.py:play", "mcts:sims=5,name=m"]
    flags = ["--game", "go", "--size", "3", "--games", "2", "--jobs", "1", "--out", "run"]
    assert main([*flags, "--agents", *agents]) == 0
    before = {path: path.read_bytes() for path in Path("run").glob("*.json*")}

    def refusal(*flags):
        capsys.readouterr()
        assert main(["--resume", "run", "--jobs", "1", *flags]) == 2
        return capsys.readouterr().err

    assert "seed was 0, and is now 5" in refusal("--seed", "5")
    assert "komi was 7.5, and is now 0.5" in refusal("--komi", "0.5")
    assert "name was 'go', and is now 'tictactoe'" in refusal("--game", "tictactoe")
    assert "agent 'm' was 'mcts:sims=5,name=m'" in refusal("--agents", "mcts:name=m")
    assert "fewer games" in refusal("--games", "1")
    for name, expected in (
        *(
            (name, f"'agent.py:play' has changed: {name}")
            for name in ("agent.py", "helper.py", "weights.txt")
        ),
        ("run/settings.json", "edited: game komi was 7.5, and is now 8.5"),
    ):
        text = Path(name).read_text()
        Path(name).write_text(
            text.replace("7.5", "8.5") + "\nedited = 1" * name.endswith(".py") + "\n"
        )
        assert expected in refusal()
        Path(name).write_text(text)
    assert before == {path: path.read_bytes() for path in before}


def test_a_run_from_before_hashes_and_history_opens_and_grows():
    Path("old").mkdir()
    Path("old/settings.json").write_text(
        '{"format": 1, "jigo": "0.1.0", "game": {"name": "tictactoe"}, "seed": 0,'
        ' "games_per_pair": 1,'
        ' "agents": [{"name": "minimax", "spec": "minimax"}, {"name": "mcts", "spec": "mcts"}]}'
    )
    Path("old/games.jsonl").write_text(
        '{"id": "6256f87c828286c4", "players": ["mcts", "minimax"], "round": 0, "seed": 508654322,'
        ' "moves": [0, 3, 1, 4, 2], "winner": 0, "reason": "three in a row", "margin": 1.0,'
        ' "forfeit": null}\n'
    )
    assert read_results("old").pairs[0].losses == 1
    pair = run_tournament(resume="old", games=2, jobs=1).pairs[0]
    assert (pair.games, pair.losses) == (2, 1)
    games = Path("old/games.jsonl")
    games.write_text("{oops\n" + games.read_text())
    with pytest.raises(ValueError, match=r"games.jsonl, line 1, is not JSON"):
        read_results("old")


@pytest.mark.parametrize(
    ("old", "new", "is_a_move"),
    [
        ("a/bot.py:Bot:weights=a/w.npy", "b/bot.py:Bot:weights=b/w.npy", True),
        ("a/bot.py:Bot:folder=x/a", "a/bot.py:Bot:folder=y/a", True),
        ("a/bot.py:Bot:share=1/2", "a/bot.py:Bot:share=3/2", False),
        ("a/bot.py:Bot:model=ours/base", "b/bot.py:Bot:model=theirs/base", False),
        ("a/bot.py:Bot:tag=7", 'a/bot.py:Bot:tag:="7"', False),
    ],
)
def test_only_the_paths_of_an_agents_own_files_may_differ_in_its_spec(old, new, is_a_move):
    game, hashes = {"name": "tictactoe"}, {"bot": {"a/bot.py": "", "a/w.npy": ""}}
    stored = Settings(game, {"bot": old, "random": "random"}, 2, 0, hashes=hashes)
    asked = {"game": game, "agents": {"bot": new}}
    if is_a_move:
        assert extended(stored.with_full_specs(), asked).spec_of("bot") == new
    else:
        with pytest.raises(ValueError, match="other settings: agent 'bot' was"):
            extended(stored, asked)
