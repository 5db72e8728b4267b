"""A run goes on only with its own game and net, and a trained net plays only its own game."""

import contextlib
import json
import operator
import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch
from torch import nn

from helpers import ROOT, seeded
from jigo.agents import BatchSearch, load_net, make_agent
from jigo.agents.training import Learner, Recipe, run_folder, train
from jigo.agents.training.default_nets import check_planes_come_last
from jigo.agents.training.devices import chosen_device
from jigo.agents.training.samples import Minibatch
from jigo.arena.cli import main
from jigo.arena.evaluation import evaluate
from jigo.arena.rating.curve import as_entrant
from jigo.envs import Batch, Go
from jigo.envs.game import replay
from own_games import TakeAway, variant
from stones import Stones

SMALL = {"games": 8, "simulations": 2, "jobs": 1, "progress": False}
NEW_IN_GAMES = {"format", "winners", "margins", "options"}
CHANGES = [({"last_loses": True}, "rules"), ({"is_reversed": True}, "observations")]


class Mine(nn.Module):
    def __init__(self, activation=torch.relu, inputs=12, actions=3):
        super().__init__()
        torch.manual_seed(0)
        self.first, self.second = nn.Linear(inputs, 8), nn.Linear(8, 1 + actions)
        self.activation = activation

    def forward(self, seen):
        outputs = self.second(self.activation(self.first(seen)))
        return outputs[:, 0].tanh(), outputs[:, 1:]


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained") / "run"
    train(Stones(), Mine(), out=folder, rounds=2, **SMALL)
    return folder


@pytest.fixture
def run(trained):
    return Path(shutil.copytree(trained, "run"))


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != ".lock")
    return {path: path.read_bytes() for path in files}


@contextlib.contextmanager
def refused(folder, message):
    before = contents(folder)
    with pytest.raises(ValueError, match=message):
        yield
    assert contents(folder) == before


def resume(game=None, net=None):
    return train(game or Stones(), net or Mine(), resume="run", rounds=3, progress=False)


def as_format_2(run):
    plan = json.loads((ROOT / "tests/data/bfe7fa5/training-objects/training.json").read_text())
    plan |= {"game": "Stones()", "net": "Mine", "games": 8, "sims": 2}
    (run / "training.json").write_text(json.dumps(plan))
    for path in run.glob("games/*.npz"):
        arrays = dict(np.load(path))
        np.savez(path, rules=[], **{name: arrays[name] for name in arrays.keys() - NEW_IN_GAMES})


@pytest.mark.slow
@pytest.mark.parametrize(("change", "part"), CHANGES)
def test_a_run_refuses_a_changed_game(run, change, part):
    with refused(run, f"the {part} of Stones.* have changed"):
        resume(Stones(**change))


@pytest.mark.slow
@pytest.mark.parametrize("is_old", [False, True])
def test_a_runs_own_games_show_a_rare_rule_and_other_names_do_not_matter(run, is_old):
    line = tuple(run_folder.load_games(run, 1, Stones())[3].moves.tolist())
    if is_old:
        as_format_2(run)
    with refused(run, "game 4 of round 1 goes otherwise.*winner"):
        resume(Stones(losing_line=line))
    net = resume(type("Renamed", (Stones,), {})(), type("Other", (Mine,), {})())
    assert net.origin["rounds"] == 3
    assert json.loads((run / "training.json").read_text())["rules_hash"] == net.origin["rules_hash"]


@pytest.mark.slow
def test_a_run_of_the_last_release_refuses_reversed_rules():
    run = Path(shutil.copytree(ROOT / "tests/data/bfe7fa5/training-own-game", "run"))
    game = variant(TakeAway(10), compiled=False, margin=lambda _, position: 1 - 2 * position.turn)
    with refused(run, "game 1 of round 1 goes otherwise: it has another winner"):
        train(game, resume=run, rounds=3, progress=False)


@pytest.mark.slow
def test_the_command_resumes_with_a_game_and_a_net_that_have_moved(run, capsys):
    Path("moved").mkdir()
    source = (ROOT / "tests/support/stones.py").read_text()
    Path("moved/game.py").write_text(f"# A comment\n{source.replace('Stones', 'Pebbles')}")
    flags = ["train", "value", "--resume", "run", "--net", f"{__file__}:Mine", "--game"]
    assert main([*flags, "moved/game.py:Pebbles:last_loses=true"]) == 2
    assert "have changed" in capsys.readouterr().err
    assert main([*flags, "moved/game.py:Pebbles"]) == 0
    assert main(["train", "value", "--resume", "run", "--rounds", "3"]) == 0
    assert "--game moved/game.py:Pebbles" in load_net(run).origin["command"]


@pytest.mark.slow
def test_a_net_is_what_it_does(run):
    with refused(run, "with the same weights, Mine answers otherwise"):
        resume(net=Mine(nn.LeakyReLU()))
    # As after a kill between writing the net and the checkpoint, which is then a round behind.
    checkpoint = (run / "checkpoint.safetensors").read_bytes()
    resume()
    (run / "checkpoint.safetensors").write_bytes(checkpoint)
    assert resume(net=Mine(lambda sums: (sums + sums.abs()) / 2)).origin["rounds"] == 3


@pytest.mark.slow
@pytest.mark.parametrize(("change", "part"), CHANGES)
def test_a_trained_net_refuses_another_game_on_every_path(run, change, part):
    specs = "mcts-value:sims=2,net=run", "gumbel:sims=2,net=run", "onnx:path=run/net.onnx"
    other, message = Stones(**change), f"trained for Stones.*other {part}.*any_game"
    for spec in specs:
        agent = seeded(spec, Stones())
        assert agent.act(replay(Stones(), [0])) in range(3)
        with pytest.raises(ValueError, match=message):
            agent.reset(other, 0)
        assert seeded(f"{spec},any_game=true", other).act(replay(other, [0])) in range(3)
    with pytest.raises(ValueError, match=message):
        BatchSearch(Batch(other, 2), "run")
    with pytest.raises(ValueError, match=message):
        evaluate(other, as_entrant(run, 2), games=2)  # as `rate` enters a folder
    net = load_net("run")
    for ask in (net.value, net.policy, make_agent(specs[0]).act, make_agent(specs[2]).act):
        with pytest.raises(ValueError, match=message):
            ask(other.new_state())
        with pytest.raises(ValueError, match="cannot tell"):
            ask(replay(other, [0]))
    net.value(Stones().new_state())
    assert net.value(replay(Stones(), [0])) == load_net(run, any_game=True).value(
        replay(Stones(), [0])
    )
    with pytest.raises(ValueError, match="cannot tell"):
        net.value(replay(other, [0]))


@pytest.mark.slow
def test_a_net_of_format_1_has_no_hashes_and_plays(run):
    model = onnx.load(run / "net.onnx")
    label = json.loads(model.metadata_props[0].value) | {"format": 1}
    del label["rules_hash"], label["observations_hash"]
    model.metadata_props[0].value = json.dumps(label)
    onnx.save(model, "old.onnx")
    assert abs(load_net("old.onnx").value(replay(Stones(), [0]))) < 1


@pytest.mark.slow
def test_ones_own_go_net_knows_its_komi_and_not_the_move_limit():
    net = train(Go(3), Mine(inputs=153, actions=10), out="run", rounds=1, **SMALL)
    assert net.value(Go(3, max_moves=None).new_state()) == net.value(Go(3).new_state())
    with pytest.raises(ValueError, match="other rules"):
        BatchSearch(Batch.from_states([Go(3).new_state(), Go(3, 0.5).new_state()]), net)


@pytest.mark.slow
def test_no_net_is_replaced_by_a_run_that_starts_again(run):
    (run / "checkpoint.safetensors").unlink()
    with refused(run, r"checkpoint\.safetensors is missing"):
        resume()
    Path("mine").mkdir()
    Path("mine/net.onnx").write_text("my own")
    with refused(Path("mine"), r"would replace mine/net\.onnx"):
        train(Stones(), Mine(), out="mine", rounds=1, **SMALL)


@pytest.mark.slow
def test_a_run_goes_on_without_a_file_of_games_and_clears_partial_files(run):
    (run / "games/00001.npz").unlink()
    for name in (".net.onnx.1.partial", "games/.00003.npz.1.partial"):
        (run / name).touch()
    with pytest.warns(UserWarning, match=r"00001\.npz is missing"):
        assert resume().origin["rounds"] == 3
    assert not list(run.rglob("*.partial"))


@pytest.mark.slow
def test_a_run_that_failed_in_its_first_round_does_not_block_a_retry(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Learner, "learn", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            train(Stones(), Mine(), out="run", rounds=1, **SMALL)
    assert train(Stones(), Mine(), out="run", rounds=1, **SMALL).origin["rounds"] == 1


def minibatch(shape):
    random = np.random.default_rng(0)
    inputs, policies, values = (random.random((4, *one), "f") for one in (shape, (3,), ()))
    return Minibatch(inputs, policies, policies > 0, *[values] * 4, policies, policies[:, :0])


def test_a_nan_gradient_under_a_finite_loss_stops_the_round():
    module = Mine(lambda sums: sums + (0 * sums).sqrt())
    with pytest.raises(ValueError, match="weights became NaN"):
        Learner(module, Recipe()).learn([minibatch((12,))])


def test_a_buffer_of_minus_infinity_stays_so():
    module = Mine()
    module.register_buffer("mask", torch.tensor([0, -torch.inf]))
    learner = Learner(module, Recipe())
    learner.learn([minibatch((12,))])
    assert learner.average.mask.equal(module.mask)


def test_a_net_in_channels_last_memory_resumes_to_the_same_weights():
    def new_learner():
        torch.manual_seed(0)
        module = nn.Sequential(nn.Conv2d(2, 3, 2), nn.Flatten(), Mine())
        return Learner(module.to(memory_format=torch.channels_last), Recipe(learning_rate=0.1))

    whole, resumed, batches = new_learner(), new_learner(), [minibatch((2, 3, 3))] * 3
    whole.learn(batches)
    resumed.restore(operator.or_(*whole.state()))
    for learner in (whole, resumed):
        learner.learn(batches)
    assert all(one.equal(resumed.state()[0][name]) for name, one in whole.state()[0].items())


def test_only_cuda_is_chosen_unasked_and_it_is_tried_first(monkeypatch):
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: torch.device("mps"))
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert chosen_device(None).type == "cpu"
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    if not torch.version.cuda:
        with pytest.raises(ValueError, match=r"cannot use the device 'cuda'.*cpu"):
            train(Stones(), out="run")
        assert not list(Path().iterdir())


@pytest.mark.slow
@pytest.mark.parametrize("wrap", [torch.compile, nn.DataParallel])
def test_a_wrapped_module_is_trained_as_the_plain_one(wrap, trained):
    module, state = Mine(), Stones().new_state()
    train(Stones(), wrap(module), out="run", rounds=2, **SMALL)
    assert load_net(module).value(state) == pytest.approx(load_net(trained).value(state), abs=1e-6)


class Softmax(Mine):
    def forward(self, seen):
        values, logits = super().forward(seen)
        return values, logits.softmax(1)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("game", "make", "message"),
    [
        (Stones(), lambda: torch.jit.trace(Mine(), torch.zeros(1, 12)), "give the plain module"),
        (Stones(), lambda: nn.Sequential(nn.DataParallel(Mine())), "part '0' is a DataParallel"),
        (Stones(), Softmax, "softmax"),
        (Stones(is_blind=True), Mine, "same observation"),
        (Stones(shape=(2, 3, 2)), lambda: nn.Sequential(nn.Flatten(), Mine()), "several layouts"),
        (Stones(shape=(3, 6, 7)), lambda: None, "channels_first for 3 planes of 6x7"),
    ],
)
def test_what_would_be_learned_wrongly_is_refused_before_anything_is_written(game, make, message):
    with pytest.raises(ValueError, match=message):
        train(game, make(), out="run", rounds=1, **SMALL)
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("board", "planes", "actions"),
    [((6, 7), 2, 7), ((6, 7), 3, 7), ((3, 3), 2, 9), ((8, 8), 1, 65), ((8, 8), 12, 4096)],
)
def test_a_board_is_told_from_its_planes(board, planes, actions):
    check_planes_come_last((*board, planes), actions)
    with pytest.raises(ValueError, match="cannot tell which axes"):
        check_planes_come_last((planes, *board), actions)


@pytest.mark.parametrize(("shape", "actions"), [((3, 3, 3), 9), ((6, 6, 7), 7), ((8, 7, 6), 42)])
def test_a_shape_that_leaves_the_board_open_is_refused(shape, actions):
    with pytest.raises(ValueError, match="cannot tell which axes"):
        check_planes_come_last(shape, actions)


@pytest.mark.slow
def test_the_default_net_is_told_that_the_planes_come_first():
    game = Stones(shape=(3, 6, 7))
    train(game, None, "channels_first", out="run", rounds=1, blocks=1, channels=4, **SMALL)
    net = train(game, resume="run", rounds=2, progress=False)
    weights = run_folder.load_checkpoint(Path("run"))[0]
    assert weights["net/embedding"].shape == (6, 7, 4)
    assert abs(net.value(replay(game, [1]))) < 1
