import json
import pickle
import random
import threading
from collections import Counter
from pathlib import Path

import pytest

from helpers import ROOT, Nim, saved_games
from jigo.agents import make_agent
from jigo.agents.spec_rewriting import with_defaults
from jigo.agents.specs import BUILT_IN, parse_spec
from jigo.arena.cli import main
from jigo.arena.runs.schedule import derive_seed, fixtures
from jigo.arena.runs.settings import label_agents
from jigo.arena.tournament import read_results, run_tournament
from jigo.envs import Go, TicTacToe
from jigo.envs.game import replay

AGENTS = """
import random, sys
import numpy as np

def global_generators(observation):
    legal = np.flatnonzero(observation["action_mask"])
    return random.choice([np.random.choice(legal), legal[hash("text") % len(legal)]])

class Remembering:
    def __init__(self): self.rng = random.Random(0)
    def act(self, state): return self.rng.choice(np.flatnonzero(state.legal_mask()))

class Seeded:
    def reset(self, game, seed): pass
    def act(self, state):
        import torch  # late, and so only in some referees' first games
        legal = np.flatnonzero(state.legal_mask())
        return legal[(torch.randint(99, ()).item() + random.randrange(99)) % len(legal)]
"""


@pytest.fixture(autouse=True)
def users_file(scratch_folder):
    Path("bots.py").write_text(AGENTS)


@pytest.mark.slow
def test_the_games_depend_on_neither_the_referees_nor_the_other_entrants():
    agents = ["mcts:sims=30", "bots.py:global_generators", "bots:Remembering", "bots:Seeded"]
    alone = run_tournament(Go(4), agents, games=7, jobs=1, seed=5, out="one")
    shared = run_tournament(Go(4), agents, games=7, jobs=2, seed=5, out="two")
    assert saved_games("one") == saved_games("two")
    assert alone.to_dict()["pairs"] == shared.to_dict()["pairs"]
    assert not any(pair.forfeits for pair in alone.pairs)
    run_tournament(Go(4), agents[1::-1], games=3, jobs=1, seed=5, out="part")
    assert [game in saved_games("one") for game in saved_games("part")] == [True] * 3


def test_the_numbers_are_those_of_the_records():
    agents = ["random", "minimax:name=perfect", "mlp"]
    results = run_tournament(TicTacToe(), agents, games=41, jobs=1)
    records = saved_games(results.folder)
    assert results.folder.parent == Path("runs")
    assert len({record["id"] for record in records}) == 123
    for record in records:
        outcome = replay(TicTacToe(), record["moves"]).outcome
        assert [record[key] for key in vars(outcome)] == list(vars(outcome).values())

    def recount(name, games):
        winners = Counter(None if g["winner"] is None else g["players"][g["winner"]] for g in games)
        return winners[name], winners[None], len(games) - winners[name] - winners[None]

    for pair in results.pairs:
        first = [game for game in records if game["players"] == [pair.a, pair.b]]
        second = [game for game in records if game["players"] == [pair.b, pair.a]]
        assert {len(first), len(second)} == {20, 21}
        for series, games in ((pair, first + second), (pair.first, first), (pair.second, second)):
            assert (series.wins, series.draws, series.losses) == recount(pair.a, games)
            assert series.distinct == len({(*g["players"], *g["moves"]) for g in games})
    for standing in results.standings:
        wins, draws, _ = recount(
            standing.name, [g for g in records if standing.name in g["players"]]
        )
        assert standing.score == pytest.approx(100 * (wins + draws / 2) / 82)
    assert results.standings[-1].name == "random"
    assert "random v perfect" in str(results)
    stored = json.loads((results.folder / "settings.json").read_text())
    assert [(one["name"], one["spec"]) for one in stored["agents"]] == [
        *zip(["random", "perfect", "mlp"], agents, strict=True)
    ]
    assert list(stored["agents"][2]["hashes"]) == ["shipped:mlp.safetensors"]
    assert "numba" in json.loads((results.folder / "history.jsonl").read_text())["versions"]
    assert read_results(results.folder).to_dict() == results.to_dict()


def test_a_users_game_travels_to_the_referees():
    results = run_tournament(Nim(7), ["mcts", "minimax:depth=7"], games=4, jobs=1)
    assert (results.pairs[0].first.wins, results.pairs[0].second.losses) == (2, 2)


def test_seeds_are_stable():
    fixture = next(fixtures([("minimax", "mcts")], 1, 0))
    assert fixture == ("6256f87c828286c4", ("mcts", "minimax"), 0, 508654322)
    seeds = [fixture.seed for seed in (0, 1) for fixture in fixtures(["ab", "ac", "bc"], 10, seed)]
    assert len(set(seeds)) == 60


def test_an_agent_can_meet_itself():
    assert list(label_agents(["random", "random"])) == ["random", "random#2"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"game": "chess"}, "use tictactoe, go, .* or file.py:Name"),
        ({"game": Go}, "not the class Go"),
        ({"agents": "random"}, "a list of two or more"),
        ({"agents": ["random", 3]}, "an agent is a spec, an object"),
        ({"agents": ["random", threading.Lock()]}, "cannot be sent to another process"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(ValueError, match=message):
        run_tournament(**options, jobs=1)


@pytest.mark.slow
def test_weights_drawn_while_torch_is_first_imported_are_seeded():
    import torch  # at the top, each process that gets an agent from this file would import it

    Path("drawn.py").write_text(
        "import torch\nweights = torch.rand(9).numpy()\n"
        "def play(seen): return (weights * seen['action_mask']).argmax()"
    )
    run_tournament(agents={"drawn": "drawn.py:play", "b": "random"}, games=6, jobs=1, out="run")
    weights = torch.rand(9, generator=torch.Generator().manual_seed(derive_seed(0, "drawn")))
    for game in saved_games("run"):
        assert game["forfeit"] is None
        for turn in range(game["players"].index("drawn"), len(game["moves"]), 2):
            free = set(range(9)) - set(game["moves"][:turn])
            assert game["moves"][turn] == max(free, key=lambda square: weights[square])


@pytest.mark.slow
def test_live_objects_and_lambdas():
    class Last:
        def act(self, state):
            return state.legal_mask().nonzero()[0][-1]

    step = 1
    agents = [
        Last(),
        lambda seen: seen["action_mask"].nonzero()[0][::step][0],
        make_agent("mcts-value:net=tictactoe"),
    ]
    results = run_tournament(agents=agents, games=2, jobs=1, out="run")
    assert (results.standings[0].name, results.standings[0].forfeits) == ("NetAgent", 0)
    assert [pair.b for pair in results.pairs] == ["lambda", "NetAgent", "NetAgent"]
    assert "<td" in results._repr_html_()
    assert run_tournament(agents=agents, games=4, jobs=1, resume="run").pairs[0].games == 4
    step = -1
    with pytest.raises(ValueError, match="'lambda' has changed"):
        run_tournament(agents=agents, jobs=1, resume="run")
    with pytest.raises(ValueError, match="'Last' is a live object"):
        run_tournament(resume="run")


def test_openings_are_shared_and_played_from_both_seats():
    agents = ["mlp", "minimax:deterministic=true", "random"]
    results = run_tournament(agents=agents, games=20, openings=3, gauntlet=True, jobs=1)
    starts = Counter((game["round"], *game["moves"][:3]) for game in saved_games(results.folder))
    assert list(starts.values()) == [4] * 10
    assert len({start[1:] for start in starts}) > 7
    assert [pair.a for pair in results.pairs] == ["mlp", "mlp"]
    assert results.pairs[0].wins == results.pairs[0].losses


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("list.txt", "\ufeff# two\r\nC3, b2, 7\r\n\r\n[0, 25, 1]".encode()),
        ("list.txt", "12 16 7\n0 pass 1\n".encode("utf-16")),
        ("games.SGF", b"(;SZ[5];B[cc];W[bd];B[cb])(;SZ[5];B[aa];W[];B[ba];W[];B[])"),
    ],
)
def test_openings_from_a_file(name, content):
    Path(name).write_bytes(content)
    run_tournament(Go(5), ["random"] * 2, openings=name, opening_moves=2, jobs=1, out="run")
    starts = sorted(game["moves"][:2] for game in saved_games("run"))
    assert starts == [[0, 25], [0, 25], [12, 16], [12, 16]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0\n4 4", "line 2: move 2"),
        ("e5", "line 1: 'e5'"),
        ("0 3 1 4 2", "ends the game"),
        ("", "no opening"),
    ],
)
def test_bad_openings(text, message):
    Path("openings").write_text(text)
    with pytest.raises(ValueError, match=message):
        run_tournament(openings="openings")


@pytest.mark.slow
def test_an_sprt_stops_at_the_same_game_on_any_number_of_cores():
    options = {"agents": ["mcts:sims=12", "random"], "sprt": (0, 40)}
    runs = [run_tournament(**options, jobs=jobs) for jobs in (1, 2)]
    assert saved_games(runs[0].folder) == saved_games(runs[1].folder)
    assert (runs[0].verdict, runs[0].to_dict()["finished"]) == ("H1", True)
    assert 4 < runs[0].pairs[0].games < 200
    assert run_tournament(resume=runs[0].folder, jobs=1).pairs[0].games == runs[0].pairs[0].games
    assert "H0 accepted" in str(
        run_tournament(agents=options["agents"][::-1], sprt=(0, 40), jobs=1)
    )


def test_an_sprt_decides_between_agents_that_repeat_games_by_chance():
    def careful(seen):  # its first move is random, and decides the game
        legal = seen["action_mask"].nonzero()[0]
        return random.choice([0, 1]) if len(legal) == 9 else legal[0]

    results = run_tournament(agents=["mlp", careful], sprt=(0, 10), games=2000, jobs=1)
    (pair,) = results.pairs
    assert (results.verdict, pair.stochastic, pair.distinct) == ("H1", True, 3)


@pytest.mark.slow
@pytest.mark.parametrize("sprt", [None, (0, 50)])
def test_every_field_of_the_json_is_an_attribute(sprt):
    def check(thing, fields):
        for name, value in fields.items():
            found = getattr(thing, name)
            assert name in dir(thing)
            if name in ("first", "second"):
                check(found, value)
            elif name in ("pairs", "standings"):
                for row, row_fields in zip(found, value, strict=True):
                    check(row, row_fields)
            else:
                assert (str(found) if name == "folder" else found) == value

    results = run_tournament(agents=["mlp", "random"], games=10, sprt=sprt, jobs=1)
    fields = json.loads(json.dumps(results.to_dict(), allow_nan=False))
    check(results, fields)
    check(pickle.loads(pickle.dumps(results)), fields)
    assert not hasattr(results, "elo")


@pytest.mark.slow
def test_a_toml_file_finds_its_neighbours_and_yields_to_flags(capsys):
    flags = ["--games", "2", "--jobs", "1", "--json"]
    assert main(["run", str(ROOT / "examples/tournament.toml"), *flags]) == 0
    summary = json.loads(capsys.readouterr().out)
    assert [one["name"] for one in summary["agents"]][2:] == ["quick mcts", "greedy"]
    assert (summary["seed"], summary["openings"], summary["pairs"][0]["games"]) == (7, 2, 2)
    assert Path(summary["folder"]).parent == Path("runs").absolute()
    assert main(["--resume", summary["folder"], "--games", "4", "--jobs", "1"]) == 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gmaes = 3", "unknown key 'gmaes'"),
        ("games = 'x'", "--games"),
        ("games =", "line 1"),
        ("agents = [1]", "an agent is"),
    ],
)
def test_bad_toml(text, message, capsys):
    Path("t.toml").write_text(text + "\n")
    assert main(["t.toml"]) == 2
    error = capsys.readouterr().err
    assert "t.toml" in error
    assert message in error


def test_every_built_in_agent_can_be_stored_in_a_run():
    for name in BUILT_IN:
        assert parse_spec(with_defaults(name, "go")).name == name


def test_perfect_enters_a_tournament(tmp_path):
    results = run_tournament("tictactoe", ["perfect", "random"], games=20, jobs=1, out=tmp_path)
    assert (results.pairs[0].games, results.pairs[0].losses) == (20, 0)
