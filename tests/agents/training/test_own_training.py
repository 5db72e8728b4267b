"""Training with a user's game, or a user's net."""

import contextlib
import copy
import operator
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import psutil
import pytest
import torch
from new_nets import new_resnet, new_trainable
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from helpers import ROOT, Nim, play_game
from jigo.agents import BatchSearch, load_net, make_agent
from jigo.agents.nets.net import Net
from jigo.agents.training import Learner, Recipe, ReplayBuffer, run_folder, self_play, train
from jigo.agents.training.openings import longest_opening, random_moves
from jigo.agents.training.samples import Encoding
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
def test_a_users_module_resumes_to_the_same_weights_and_is_left_trained(monkeypatch):
    whole, resumed, state = Mine(), Mine(), replay(Kalah(), [1])
    generator = torch.get_rng_state()
    with monkeypatch.context() as patch:
        patch.setattr(torch.cuda, "manual_seed_all", lambda _: pytest.fail("a GPU was reseeded"))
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
    assert main(["train", "value", "--start", "run"]) == 2
    assert "run is a net of the kind 'observing'" in capsys.readouterr().err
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
    games = list(self_play(game, net := blind(game), Recipe(games=12, simulations=8, kept_share=1)))
    encoding, row, repeats = Encoding(game, net, Recipe()), 0, 0
    batch = encoding.minibatch(encoding.samples(games), np.random.default_rng(0))
    for played in games:
        outcome = replay(game, played.moves).outcome
        for move in played.kept.nonzero()[0]:
            before, after = (replay(game, played.moves[:end]) for end in (move, move + 1))
            is_answered = after.outcome is None and after.to_play != before.to_play
            assert batch.results[row] == reward(outcome, before.to_play)
            assert batch.replies[row].any() == is_answered
            assert (batch.inputs[row] == before.observe(before.to_play).ravel()).all()
            row, repeats = row + 1, repeats + (after.to_play == before.to_play)
        last = batch.values[row - 1], batch.short_values[row - 1]
        assert last == pytest.approx([batch.results[row - 1]] * 2)
    assert (row, repeats > 5, batch.leads.any()) == (len(batch.values), True, False)


def test_a_games_own_symmetry_turns_the_board_and_the_policy_together():
    game, net = ConnectFour(), load_net(lambda _: None, observation="channels_first")
    played = next(self_play(game, blind(game), Recipe(games=2, simulations=8, kept_share=1)))
    state, encoding = replay(game, played.moves[:-1]), Encoding(game, net, Recipe())
    samples = encoding.samples([played]).take(np.full(2, -1))
    batch = encoding.minibatch(samples, np.random.default_rng(0))
    seen, policy = state.observe(state.to_play).transpose(2, 0, 1), played.policies[-1].clip(0)
    expected = [(seen, policy), (seen[:, :, ::-1], policy[::-1])]
    found = zip(batch.inputs, batch.policies, strict=True)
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
    trainable, recipe, found = new_trainable(game, channels=8), Recipe(games=2, simulations=2), []
    exported = trainable.export(trainable.module, {})
    buffer = ReplayBuffer(game, net := trainable.as_net(exported, "new"), recipe)
    buffer.add(self_play(game, net, recipe))
    batch = next(buffer.batches())
    for device in (torch.device("cpu"), DEVICE):
        module = copy.deepcopy(trainable.module)
        with OtherDevice():
            learner = Learner(module.to(device), recipe)
            learner.learn([batch] * 2)
            learner.restore(operator.or_(*learner.state()))
            losses, net = learner.learn([batch]), trainable.as_net(exported, "", learner.average)
            values = BatchSearch(Batch(game, 2), net, 2, threads=1).run().values
        assert net.is_on_an_accelerator == (device == DEVICE)
        found.append([*losses.values(), *values])
    assert found[1] == pytest.approx(found[0], abs=1e-3)


@pytest.mark.parametrize("game", [ConnectFour(), Nim(12, again=True)], ids=str)
def test_a_gpu_gets_a_sweep_at_once_and_finds_the_same(game):
    def searched_on(device):
        def forward(seen):
            calls.append(len(seen))
            answers = np.sin(seen.astype(float) @ weights)
            return answers[:, 0].astype("f"), 2 * answers[:, 1:].astype("f")

        calls, forward.example, batch = [], torch.empty(0, device=device), Batch(game, 40)
        net, found = Net("spy", forward, {}, layout="flat"), []
        search = BatchSearch(batch, net, 48, threads=1, rescale=False, considered=6)
        for _ in range(20):
            found.append(search.run(np.arange(40) + 9))
            batch.step(found[-1].actions)
        return len(calls), found

    state = game.new_state()
    shape = np.size(state.observe(0)), 1 + len(state.legal_mask())
    weights = np.random.default_rng(0).normal(size=shape)
    (many, wanted), (few, found) = searched_on("cpu"), searched_on(DEVICE)
    assert few < 0.7 * many
    for one, other in zip(wanted, found, strict=True):
        assert (one.visits == other.visits).all()
        assert (one.actions == other.actions).all()
        assert one.policies == pytest.approx(other.policies, abs=1e-5)


@pytest.mark.slow
def test_processes_play_the_games_that_threads_do_and_end_with_the_run(monkeypatch):
    def trained(out):
        children = []
        net = train(
            Kalah(),
            out=out,
            rounds=3,
            games=8,
            in_step=2,
            callback=lambda _: children.extend(psutil.Process().children()),
        )
        return net.policy(Kalah().new_state()).tolist(), set(children)

    wanted, before = trained("threads")
    monkeypatch.setattr("jigo.agents.training.run.playing_processes", lambda *_: 2)
    found, children = trained("processes")
    assert found == wanted
    assert children > before
    assert not any(one.is_running() for one in children - before)


def test_a_gpus_batches_have_few_sizes_and_are_nearly_all_live_games():
    def sizes_on(device):
        def forward(seen):
            sizes.append(len(seen))
            return np.zeros(len(seen)), np.zeros((len(seen), 7))

        sizes, forward.example = [], torch.empty(0, device=device)
        recipe = Recipe(games=256, simulations=4, in_step=256)
        list(self_play(ConnectFour(), Net("spy", forward, {}, layout="flat"), recipe))
        return sizes

    live, padded = sizes_on("cpu"), sizes_on(DEVICE)
    assert len(set(padded)) <= 36 < len(set(live))
    assert 0.9 < sum(live) / sum(padded) < 1


@pytest.mark.slow
def test_the_alphazero_example_is_short_and_resumes():
    script = ROOT / "examples/alphazero.py"
    assert len(script.read_text().splitlines()) < 100
    for rounds in ("2", "3"):
        done = subprocess.run([sys.executable, script, rounds, "8"], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
    assert "after round 2" in done.stderr
    assert "against random" in done.stdout


@pytest.mark.slow
@pytest.mark.parametrize(("game", "longest"), [(TakeAway(9), 4), (TakeAway(400), 64)])
def test_random_openings_reach_most_of_a_game_and_never_its_end(game, longest):
    assert longest_opening(game, Recipe()) == longest
    assert random_moves(game, 500, np.random.default_rng(0)).outcome is None


@pytest.mark.slow
def test_onnx_runtime_can_fuse_an_exported_nets_normalisation():
    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath, options.log_severity_level = "fused.onnx", 3
    onnxruntime.InferenceSession(new_resnet(Go(3), blocks=1, channels=8)[1], options)
    assert "BatchNormalization" not in {node.op_type for node in onnx.load("fused.onnx").graph.node}
