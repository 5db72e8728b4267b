"""Training with a user's game, or a user's net."""

import contextlib
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from helpers import ROOT, Nim, play_game
from jigo.agents import BatchSearch, load_net, make_agent
from jigo.agents.training import run_folder, train
from jigo.agents.training.curriculum import Assignment
from jigo.agents.training.default_nets import default_net
from jigo.agents.training.export import Exporter
from jigo.agents.training.learner import Learner
from jigo.agents.training.plan import Plan
from jigo.agents.training.resnet import ResNet
from jigo.agents.training.samples import RESULT, Encoding
from jigo.agents.training.self_play import play_games
from jigo.agents.training.trainable import on_device
from jigo.arena.cli import main
from jigo.envs import Batch, Go
from jigo.envs.game import replay, reward
from other_device import DEVICE, OtherDevice
from own_games import ConnectFour, Kalah, TakeAway

SMALL = {"games": 16, "simulations": 4, "progress": False}


class Mine(torch.nn.Module):
    def __init__(self, inputs=8, actions=3):
        super().__init__()
        torch.manual_seed(0)
        layers = torch.nn.Linear(inputs, 16), torch.nn.BatchNorm1d(16), torch.nn.Dropout(0.1)
        self.layers = torch.nn.Sequential(
            *layers, torch.nn.ReLU(), torch.nn.Linear(16, 1 + actions)
        )

    def forward(self, seen):
        outputs = self.layers(seen.flatten(1))
        return outputs[:, :1].tanh(), outputs[:, 1:]


def blind(game):
    actions = len(game.new_state().legal_mask())
    return load_net(
        lambda seen: (np.zeros(len(seen)), np.zeros((len(seen), actions))), None, "flat"
    )


@pytest.mark.slow
def test_the_default_net_learns_a_flat_game_and_its_folder_plays():
    net = train(
        TakeAway(), out="run", rounds=12, games=128, simulations=16, channels=8, keep_every=6
    )
    for left in (5, 6, 7, 9, 10, 11):  # the winning move leaves a multiple of four
        assert net.policy(replay(TakeAway(), [0] * (21 - left))).argmax() + 1 == left % 4
    agents = [make_agent("mcts-value:net=run,sims=30"), make_agent("minimax:depth=8")]
    assert play_game(TakeAway(), agents, 0).outcome.winner == 0
    assert [load_net(path).origin["rounds"] for path in sorted(Path("run/nets").iterdir())] == [
        6,
        12,
    ]
    events, log = (
        EventAccumulator("run/tensorboard").Reload(),
        run_folder.load_checkpoint(Path("run"))[1],
    )
    assert [(one.step, one.value) for one in events.Scalars("policy")] == [
        (row["round"], pytest.approx(row["policy"])) for row in log[1:]
    ]


@pytest.mark.slow
def test_a_users_module_resumes_to_the_same_weights_and_is_left_trained():
    whole, resumed, state = Mine(), Mine(), replay(Kalah(), [1])
    generator = torch.get_rng_state()
    net = train(Kalah(), whole, out="whole", rounds=4, jobs=1, **SMALL)
    assert torch.get_rng_state().equal(generator)
    train(Kalah(), Mine(), out="parts", rounds=2, jobs=2, **SMALL)
    with pytest.raises(ValueError, match=r"the rules of Kalah.* have changed"):
        train(Kalah(seeds=3), resumed, resume="parts")
    train(Kalah(), resumed, resume="parts", rounds=4)
    assert all(one.equal(resumed.state_dict()[name]) for name, one in whole.state_dict().items())
    assert load_net(whole).value(state) == pytest.approx(net.value(state), abs=1e-5)
    assert load_net(Mine()).value(state) != pytest.approx(net.value(state), abs=1e-3)
    assert str(ROOT).encode() not in Path("whole/net.onnx").read_bytes()


@pytest.mark.slow
def test_the_command_takes_a_game_and_a_net_from_files(capsys):
    shutil.copy(ROOT / "examples/connect_four.py", ".")
    Path("net.py").write_text(
        "import torch\n"
        "class Net(torch.nn.Linear):\n"
        "    def __init__(self, actions): super().__init__(84, 1 + actions)\n"
        "    def forward(self, seen):\n"
        "        outputs = super().forward(seen.flatten(1))\n"
        "        return outputs[:, 1:], outputs[:, 0].tanh()\n"
    )
    flags = "--game connect_four.py:ConnectFour --net net.py:Net:actions=7"
    flags += " --observation channels_first"
    assert main(["train", "value", *flags.split(), "--games=8", "--rounds=1", "--out=run"]) == 0
    assert main(["train", "value", "--resume", "run", "--rounds", "2"]) == 0
    assert "--game connect_four.py:ConnectFour --agents" in capsys.readouterr().out
    net = load_net("run")
    assert net.layout_for(ConnectFour().new_state()) == "channels_first"
    assert "--net net.py:Net" in net.origin["command"]
    assert net.origin["steps"] > 0
    assert "blocks" not in net.origin
    assert main(["train", "value", "--game", "connect_four.py:ConnectFour", "--start", "run"]) == 2
    assert "only Jigo's own net for Go or tic-tac-toe" in capsys.readouterr().err
    Path("elsewhere").mkdir()
    with contextlib.chdir("elsewhere"):
        assert main(["train", "value", "--resume", "../run"]) == 2
    assert "from the folder in which it began" in capsys.readouterr().err


@pytest.mark.slow
def test_a_run_does_not_resume_with_other_rules():
    def game(**members):
        return type("Kalah", (Kalah,), {"compiled": False, **members})()

    net = train(game(), Mine(), out="run", rounds=1, **SMALL)
    assert net.origin["command"] == (
        "train(Kalah(pits=3, seeds=2), net=Mine(), games=16, simulations=4, seed=0, rounds=1)"
    )

    def margin(self, position):
        return -Kalah.margin(self, position)

    def write_observation(self, position, player, observation):
        Kalah.write_observation(self, position, 0, observation)

    for members in ({"margin": margin}, {"write_observation": write_observation}):
        with pytest.raises(ValueError, match=r"(rules|observations) of Kalah.* have changed"):
            train(game(**members), Mine(), resume="run", rounds=2, progress=False)
    redrawn = game(to_text=lambda self, position: "")
    assert train(redrawn, Mine(), resume="run", rounds=2, progress=False).origin["rounds"] == 2


@pytest.mark.parametrize("game", [Kalah(), Nim(12, again=True)], ids=str)
def test_targets_are_the_movers_when_turns_do_not_alternate(game):
    games = play_games(blind(game), Assignment(game, list(range(12))), 8)
    samples, row, repeats = Encoding(game, "flat").samples(games), 0, 0
    for played in games:
        outcome = replay(game, played.moves).outcome
        for move in played.kept.nonzero()[0]:
            before, after = (replay(game, played.moves[:end]) for end in (move, move + 1))
            is_answered = after.outcome is None and after.to_play != before.to_play
            assert samples.targets[row, RESULT] == reward(outcome, before.to_play)
            assert samples.policies[row, 1].any() == is_answered
            row, repeats = row + 1, repeats + (after.to_play == before.to_play)
        assert samples.targets[row - 1] == pytest.approx(
            samples.targets[row - 1, 0] * np.array([1, 0, 1, 1])
        )
    assert (row, repeats > 5) == (len(samples.targets), True)


def test_a_games_own_symmetry_turns_the_board_and_the_policy_together():
    game, encoding = ConnectFour(), Encoding(ConnectFour(), "channels_first")
    (played,) = play_games(blind(game), Assignment(game, [0]), 8)
    state = replay(game, played.moves[:-1])
    batch = encoding.minibatch(
        encoding.samples([played]).take(np.full(2, -1)), np.random.default_rng(0)
    )
    seen, policy = state.observe(state.to_play).transpose(2, 0, 1), played.policies[-1]
    expected = [(seen, policy), (seen[:, :, ::-1], policy[::-1])]
    found = zip(batch.inputs, batch.policies[:, 0], strict=True)
    assert sorted((a.tolist(), b.tolist()) for a, b in found) == sorted(
        (a.tolist(), b.tolist()) for a, b in expected
    )


class Fails(Mine):
    fails = False

    def forward(self, seen):
        values, logits = super().forward(seen)
        return values, logits * (torch.nan if self.training and self.fails else 1)


@pytest.mark.slow
def test_nan_is_named_and_leaves_the_checkpoint_usable():
    train(Kalah(), Fails(), out="run", rounds=2, **SMALL)
    before, failing = Path("run/checkpoint.safetensors").read_bytes(), Fails()
    failing.fails = True
    with pytest.raises(ValueError, match="NaN"):
        train(Kalah(), failing, resume="run", rounds=3)
    assert Path("run/checkpoint.safetensors").read_bytes() == before
    assert train(Kalah(), Fails(), resume="run", rounds=3).origin["rounds"] == 3


class Branches(Mine):
    def forward(self, seen):
        return super().forward(seen if seen.sum() > 0 else -seen)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"net": Mine(actions=4)}, "must give values of shape"),
        ({"net": Mine(inputs=9)}, "fails on a batch of every shape"),
        ({"net": torch.nn.Sequential(torch.nn.Linear(8, 1), torch.nn.Tanh())}, "values, logits"),
        ({"net": lambda seen: seen}, "needs a torch module"),
        ({"net": Branches()}, r"cannot export Branches.*test_own_training.py, line"),
        ({"observation": "flat"}, "a net of your own"),
        ({"rounds": 0}, "rounds must be"),
        ({"out": None}, "either out"),
    ],
)
def test_what_cannot_be_trained_is_refused_before_anything_is_written(options, message):
    with pytest.raises(ValueError, match=message):
        train(Kalah(), **{"out": "run"} | options)
    assert not list(Path().iterdir())


@pytest.mark.filterwarnings("ignore:.*copying from a non-meta")  # the imitated device has that name
@pytest.mark.parametrize("game", [ConnectFour(), Go(5)], ids=str)
def test_search_and_learning_keep_their_tensors_on_the_nets_device(game):
    is_go, found = game == Go(5), []
    for device in (torch.device("cpu"), DEVICE):
        torch.manual_seed(0)
        module, layout = (ResNet("go", 3, 8), None) if is_go else default_net((6, 7, 2), 7, 3, 8)
        encoding = Encoding(game, layout)
        samples = encoding.samples(play_games(blind(game), Assignment(game, [0]), 2))
        batch = encoding.minibatch(samples, np.random.default_rng(0))
        with OtherDevice():
            learner = Learner(module, device, batch.policies.shape[-1], 0.004)
            learner.learn([batch] * 2)
            learner.restore(learner.tensors())
            losses, net = learner.learn([batch]), on_device(learner.average, layout)
            values = BatchSearch(Batch(game, 2), net, 2, threads=1).run().values
        assert net.is_on_an_accelerator == (device == DEVICE)
        found.append([*losses.values(), *values])
    assert found[1] == pytest.approx(found[0], abs=1e-3)


@pytest.mark.slow
def test_the_alphazero_example_is_short_and_runs():
    script = ROOT / "examples/alphazero.py"
    assert len(script.read_text().splitlines()) < 100
    done = subprocess.run([sys.executable, script, "2", "8"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "against random" in done.stdout


@pytest.mark.slow
@pytest.mark.parametrize(("game", "longest"), [(TakeAway(9), 2), (TakeAway(400), 16)])
def test_an_own_games_random_openings_reach_its_middle(game, longest):
    ((assignment, _, _),) = Plan.for_game(repr(game)).curriculum(game)
    random = np.random.default_rng(0)
    lengths = {len(assignment.opening(game, None, random)[1].moves) for _ in range(300)}
    assert lengths == set(range(longest + 1))


@pytest.mark.slow
def test_onnx_runtime_can_fuse_an_exported_nets_normalisation_and_gets_new_weights():
    module, _ = default_net((4, 4, 2), 5, 1, 8)
    exporter, boards = Exporter(module, (2, 4, 4)), torch.rand(3, 2, 4, 4)
    for weights in module.parameters():
        torch.nn.init.normal_(weights, std=0.3)
    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath, options.log_severity_level = "fused.onnx", 3
    session = onnxruntime.InferenceSession(exporter.write(module, "observing", {}), options)
    assert "BatchNormalization" not in {node.op_type for node in onnx.load("fused.onnx").graph.node}
    logits = session.run(None, {"observations": boards.numpy()})[1]
    assert logits == pytest.approx(module.eval()(boards)[1].detach().numpy(), abs=1e-5)
