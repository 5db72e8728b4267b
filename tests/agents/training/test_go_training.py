"""The trainer on Go and tic-tac-toe, which have planes and a recipe of their own."""

import csv
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from helpers import ROOT, arena, seeded, wait_until
from jigo.agents import load_net
from jigo.agents.game_specs import load_game
from jigo.agents.nets.net import Net
from jigo.agents.training import Recipe, ReplayBuffer, run_folder, self_play, train
from jigo.agents.training.playing import play_games
from jigo.agents.training.policy_head import PolicyHead
from jigo.agents.training.resnet import ResNet
from jigo.agents.training.samples import Encoding
from jigo.agents.training.start import begin_from, read_start
from jigo.arena.cli import main
from jigo.envs import Go, TicTacToe
from jigo.envs.declared import planes_of
from jigo.envs.game import replay

pytestmark = pytest.mark.slow

MINIATURE = ["train", "value", "--game", "go", "--size", "4", "3", "--games", "8", "--sims", "4"]
MINIATURE += ["--blocks", "1", "--channels", "8", "--warm-up", "1", "--rounds", "5"]


def go_games(net, size, simulations, seeds):
    recipe = Recipe.for_game(game := Go(size), simulations=simulations)
    return play_games(game, net, recipe, list(seeds), game.opening)


def log_of(folder):
    with Path(folder, "log.csv").open() as file:
        return list(csv.DictReader(file))


def test_a_tictactoe_run_learns():
    assert main(["train", "value", "--rounds", "7", "--out", "run"]) == 0
    first, second, *_, last = log_of("run")
    assert float(last["held-out policy"]) < float(second["held-out policy"]) - 0.1
    assert float(last["score v random"]) > max(0.8, float(first["score v random"]))
    assert Path("run/progress.png").read_bytes().startswith(b"\x89PNG")
    assert load_net("run").origin["command"].endswith("--game tictactoe --seed 0 --rounds 7")


def test_a_killed_run_resumes_to_the_same_weights(capsys):
    assert main([*MINIATURE, "--out", "whole", "--jobs", "1"]) == 0
    with subprocess.Popen([sys.executable, "-m", "arena", *MINIATURE, "--out", "killed"]) as run:
        wait_until(Path("killed/games/00002.npz").exists)
        run.send_signal(19)  # stopped, so that it still holds the folder
        assert main(["train", "value", "--resume", "killed"]) == 2
        run.kill()
    assert "another process is using killed" in capsys.readouterr().err
    assert len(log_of("killed")) < 5
    assert main(["train", "value", "--resume", "killed"]) == 0
    whole, resumed = (run_folder.load_checkpoint(Path(name))[0] for name in ("whole", "killed"))
    assert whole["steps"] > 0
    assert all(np.array_equal(whole[name], resumed[name]) for name in whole)
    assert seeded("mcts-value:net=killed", Go(6)).act(Go(6).new_state()) < 36

    checkpoint = Path("killed/checkpoint.safetensors")
    checkpoint.write_bytes(checkpoint.read_bytes()[:-9])
    assert main(["train", "value", "--resume", "killed"]) == 2
    assert main([*MINIATURE, "--out", "whole"]) == 2
    errors = capsys.readouterr().err
    assert "checkpoint.safetensors is cut off" in errors
    assert "whole already holds a training run" in errors


def test_a_small_board_among_the_other_sizes_gets_every_komi_and_often_a_fair_one():
    def komis(size):
        fair_at_20 = lambda state: (20 - state.game.komi) * (1 - 2 * state.to_play)  # noqa: E731
        random = np.random.default_rng(0)
        openings = (Go(9).opening(Go(size), [], random, fair_at_20, 0) for _ in range(2000))
        return np.array([game.komi for game, _ in openings])

    small, main_size, large = map(komis, (5, 9, 13))
    assert set(small) >= set(np.arange(-27.5, 28, 0.5))
    assert np.mean(abs(small - 20) <= 4) > 0.5
    assert np.mean(abs(main_size - 7.5) > 4) < 0.1 < np.mean(abs(large - 7.5) > 4) < 0.25


def test_a_run_and_a_net_saved_in_format_1_go_on():
    shutil.copytree(ROOT / "tests/data/training-format-1", "old")
    before, plan = run_folder.load_checkpoint(Path("old"))[1], ["--size", "4", "--games", "4"]
    assert main(["train", "value", "--start", "old", *plan, "--rounds", "1", "--out", "new"]) == 0
    assert load_net("new").origin["games"] == before[-1]["games"] + 4
    assert main(["train", "value", "--resume", "old", "--rounds", "3"]) == 0
    *kept, added = run_folder.load_checkpoint(Path("old"))[1]
    assert kept == before
    assert added["steps"] > before[-1]["steps"] > 0


def test_a_run_goes_on_from_a_trained_net():
    assert main([*MINIATURE, "--out", "first"]) == 0
    again = ["train", "value", "--start", "first", "--size", "4", "--games", "8", "--sims", "4"]
    assert main([*again, "--warm-up", "1", "--rounds", "2", "--out", "second"]) == 0
    state, first = replay(Go(4), [5, 6]), load_net("first")
    assert load_net("second").value(state) == first.value(state)  # it has only played so far

    shutil.rmtree("first")
    assert main(["train", "value", "--resume", "second", "--rounds", "3"]) == 0
    second = load_net("second")
    assert second.value(state) != first.value(state)
    assert second.origin["earlier_commands"] == [first.origin["command"]]
    assert "--start first" in second.origin["command"]
    assert (second.origin["rounds"], second.origin["channels"]) == (8, 8)
    assert second.origin["games"] == first.origin["games"] + 24
    assert second.origin["steps"] > first.origin["steps"]


def test_a_grown_net_answers_as_before_and_learns_with_its_new_parts():
    shipped, state = load_net("go", "float32"), replay(Go(9), [40, 41, 31])
    blocks, channels = shipped.origin["blocks"] + 1, shipped.origin["channels"] + 4
    grown, planes = ResNet(16, blocks, channels, PolicyHead(1)).eval(), planes_of(state)[None]
    begin_from(read_start("go").weights, grown)
    found, wanted = grown(torch.from_numpy(planes)), shipped.judge(shipped.view_of(state), planes)
    assert found.values.detach() == pytest.approx(wanted.values, abs=1e-4)
    assert found.logits.detach() == pytest.approx(wanted.logits, abs=1e-3)

    found.logits.square().sum().backward()
    assert grown.points.weight.grad[0, -4:].any()
    assert grown.blocks[-1].second.norm.weight.grad.any()


def test_a_game_does_not_depend_on_those_in_step_with_it():
    def counting(planes):
        scores = np.sin(planes.reshape(len(planes), -1, 16).cumsum(2).sum(1, dtype=float))
        return scores[:, 0] / 2, np.column_stack([scores, np.zeros(len(planes))])

    net = Net("counting", counting, {"net": "go"})
    together = go_games(net, 4, 64, range(200))
    for seed in (0, 77, 199):
        (alone,) = go_games(net, 4, 64, [seed])
        assert alone.moves.tolist() == together[seed].moves.tolist()
        assert (alone.policies == together[seed].policies).all()
    assert all(replay(played.game, played.moves).outcome for played in together)


def test_shares_and_handicaps_shape_a_round():
    flags = "--start go-1 --size 5 7 --shares 1 2 --handicap 0.5 --games 48 --sims 2 --rounds 1"
    assert main(["train", "value", *flags.split(), "--out", "run"]) == 0
    games = run_folder.load_games(Path("run"), 1, Go(5))
    large = [played for played in games if played.game.board_size == 7]
    assert (len(games), len(large)) == (48 + 25, 25)  # 96 * (5 / 7) ** 4
    assert 6 < sum(played.moves[1] == 49 for played in large) < 19
    assert not any(played.kept[:3].any() for played in large if played.moves[1] == 49)
    assert (
        """--handicap 0.5 --variants '{"board_size": 7}' --shares 1 2"""
        in load_net("run").origin["command"]
    )


def test_most_uneven_openings_get_a_komi_that_the_net_finds_fair():
    net, randoms = load_net("go"), map(np.random.default_rng, range(60))
    states = [replay(*Go(9).opening(Go(9), [], random, net.value, 1)) for random in randoms]
    assert all((state.board >= 0).all() and state.to_play == 1 for state in states)
    assert {int(state.board.sum()) for state in states} == {2, 3, 4}
    values = np.array([net.value(state) for state in states])
    assert np.mean(abs(values) < 0.4) > 0.5
    assert np.mean(values < -0.8) > 0.1


def test_annealing_lowers_the_rate_and_may_be_added_to_a_run():
    assert main([*MINIATURE, "--anneal", "4", "5", "--out", "whole"]) == 0
    assert main([*MINIATURE, "--out", "plain"]) == 0
    assert main([*MINIATURE, "--rounds", "3", "--out", "late"]) == 0
    before = run_folder.load_checkpoint(Path("late"))[0]["net/stem.matrix"].clone()
    assert main(["train", "value", "--resume", "late", "--anneal", "4", "5", "--rounds", "5"]) == 0
    whole, plain, late = (
        run_folder.load_checkpoint(Path(name))[0]["net/stem.matrix"]
        for name in ("whole", "plain", "late")
    )
    assert whole.equal(late)
    assert 0 < (whole - before).norm() < 0.5 * (plain - before).norm()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--size 9", "add --game go"),
        ("--game go --size 20", "board size"),
        ("--start tiny5", "only from a net that `train value` made"),
        ("--start nowhere", "there is no net"),
        ("--start tictactoe --game go", "is a net of the kind 'tictactoe'"),
        ("--start tictactoe --blocks 1", "has 2 blocks: it can only grow"),
        ("--game go --size 9 13 --shares 1", "one share for each of the 2 sizes"),
        ("--game go --handicap 2", "from 0 to 1"),
        ("--handicap 0.1", "needs a game with the hook opening"),
        ("--anneal 5 4", "the last round of annealing"),
        ("--sims 1", "simulations must be"),
        ("--device nonsense", "cannot use the device"),
        ("--resume nowhere", "holds no training run"),
        ("--window many", "window must be a whole number of 1"),
        ("--method minimax", "method must be 'gumbel' or 'puct'"),
        ("--variants size=5", "each of variants must be a dict"),
        ('--variants {"size":5}', "cannot make tic-tac-toe with the options"),
        ("--game othello --size 4 6 --embedding", "on several sizes"),
        ("--opponents nobody", "nobody"),
        ("--minutes 0", "minutes must be"),
    ],
)
def test_bad_options_leave_nothing_behind(flags, message, capsys):
    assert main(["train", "value", *flags.split()]) == 2
    assert message in capsys.readouterr().err
    assert not list(Path().iterdir())


def test_samples_are_labelled_for_the_side_to_move_and_turn_as_one():
    other, played = go_games(net := load_net("go"), 5, 4, [2, 3])
    encoding, end = Encoding(played.game, net, Recipe()), replay(played.game, played.moves)
    samples, margin = encoding.samples([other, played]), end.outcome.margin
    for row, move in enumerate(played.kept.nonzero()[0], other.kept.sum()):
        state, side = replay(played.game, played.moves[:move]), 1 - 2 * (move % 2)
        batch = encoding.minibatch(samples.take(np.full(8, row)), np.random.default_rng(0))
        assert (batch.results == side * np.sign(margin)).all()
        assert batch.leads == pytest.approx(side * margin / (abs(margin) + 5))
        assert (batch.owners.sum(1) == side * (margin + played.game.komi)).all()
        assert any((planes == planes_of(state)).all() for planes in batch.inputs)
        assert (batch.masks[:, :-1] == batch.inputs[:, 8].reshape(8, -1)).all()
        assert batch.policies.sum(1) == pytest.approx(1, abs=0.01)
        is_followed = played.kept[move + 1 : move + 2].any()
        reply = samples.policies[row + 1, 0] if is_followed else 0
        assert (samples.policies[row, 1] == reply).all()
        assert (batch.values * batch.results > -0.5).all()
        own_stones = batch.inputs[:, :4].sum(1).reshape(8, -1)
        assert len(set((batch.owners * own_stones).sum(1))) == 1


def test_validation_is_split_by_game():
    games = [*{abs(one.outcome.margin): one for one in go_games(None, 4, 4, range(8))}.values()][:3]
    buffer = ReplayBuffer(Go(4), load_net("go"), Recipe(batch_size=500))
    buffer.add(games)
    own = [np.float32(abs(one.outcome.margin) / (abs(one.outcome.margin) + 4)) for one in games]
    assert len(set(own)) == 3
    assert {*abs(next(buffer.held_out(1)).leads)} == {own[1]}
    assert {*abs(next(buffer.batches()).leads)} == {own[0], own[2]}


@pytest.mark.parametrize("game", [Go(3, ko="simple"), "go:board_size=3,max_moves=7"], ids=str)
def test_go_under_any_rules_gets_gos_net_and_is_played_by_them(game):
    net = train(game, out="run", rounds=1, games=4, blocks=1, channels=4, opponents=())
    assert (net.origin["net"], net.precision) == ("go", "int8")
    assert abs(net.value(Go(9).new_state())) < 1
    name = json.loads(Path("run/training.json").read_text())["game"]
    games = run_folder.load_games(Path("run"), 1, load_game(name))
    rules = ("positional", 7) if isinstance(game, str) else ("simple", 48)
    assert {(one.game.ko, one.game.max_moves) for one in games} == {rules}
    with pytest.raises(ValueError, match="the game was 'go:board_size=3"):
        train(Go(3), resume="run")


def test_self_play_search_improves_on_a_blind_net():
    def blind(planes):
        return np.zeros(len(planes)), np.zeros((len(planes), 9))

    wins = 0
    net = Net("blind", blind, {"net": "tictactoe"})
    for played in self_play(TicTacToe(), net, Recipe(games=40, simulations=64, kept_share=1)):
        if replay(TicTacToe(), played.moves).outcome.winner is not None:
            assert played.policies[-1][played.moves[-1]] > 0.1
            assert played.values[-1] == 1
            wins += 1
    assert wins > 10


def test_tiny5_trains_and_plays():
    done = arena("train", "tiny5", "--games", 20, "--steps", 20, "--out", "tiny.onnx")
    assert "mcts-value:net=tiny.onnx" in done.stdout
    assert load_net("tiny.onnx").origin["games"] == 20
