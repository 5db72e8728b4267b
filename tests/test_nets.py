import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch

from helpers import Nim, go_position, play_game, random_position, seeded, tictactoe_position
from jigo.agents import Budget, load_net, make_agent
from jigo.agents.nets.onnx_net import open_onnx
from jigo.agents.training.device_net import on_device
from jigo.agents.training.export import export_resnet
from jigo.agents.training.resnet import ResNet
from jigo.agents.training.tiny5 import Tiny5, export_tiny5
from jigo.agents.weight_files import SHIPPED
from jigo.envs import Go, TicTacToe
from jigo.envs.game import replay

THREE = [12, 7, 11]
FIVE_BOARDS = [{}, {"black": [12]}, {"white": [12]}, {"black": THREE}, {"white": THREE}]


def five_values(net, to_play=0):
    states = [Go(5, 0).new_state() for _ in FIVE_BOARDS]
    for state, stones in zip(states, FIVE_BOARDS, strict=True):
        state.set_up(**stones, to_play=to_play)
    return [net.value(state) for state in states]


def test_tiny5_before_training():
    module = Tiny5()
    assert sum(weights.numel() for weights in module.parameters()) == 521
    net, expected = open_onnx(export_tiny5(module, {}), "new"), [244, 338, 406, 284, 337]
    assert five_values(net) == pytest.approx(np.divide(expected, 10_000), abs=5e-5)
    assert five_values(net, to_play=1) == [-value for value in five_values(net)]


def test_tiny5_after_training():
    empty, black, white, three_black, three_white = five_values(load_net("tiny5"))
    assert abs(empty) < 0.15
    assert three_white < min(white, -0.7) <= white < 0 < black <= max(black, 0.7) < three_black


@pytest.mark.parametrize("seat", [0, 1])
def test_tiny5_plays_either_colour(seat):
    agents = [make_agent("mcts-value:net=tiny5"), make_agent("level1")][:: 1 - 2 * seat]
    assert [play_game(Go(5, 0), agents, seed).outcome.winner for seed in range(4)] == [seat] * 4


def test_shipped_nets_are_small_and_say_how_they_were_made():
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 5_000_000
    for name in ("tictactoe", "go", "tiny5"):
        origin = load_net(name).origin
        assert origin["command"].startswith("python -m arena train")
        assert f"--seed {origin['seed']}" in origin["command"]
        assert origin["cpu_hours"] > 0


def test_values_and_policies_are_for_the_side_to_move():
    net = load_net("tictactoe")
    assert net.value(tictactoe_position(0, 3, 1, 4)) > 0.5
    assert net.value(tictactoe_position(0, 1, 4, 8, 6)) < -0.5
    assert net.value(tictactoe_position(0, 3, 1, 4, 2)) == -1
    policy = net.policy(tictactoe_position(0, 4, 1))
    assert (policy.argmax(), policy.sum(), policy[4]) == (2, pytest.approx(1), 0)


@pytest.mark.parametrize("size", [5, 9, 13])
def test_the_go_net_reads_the_komi_for_both_colours_up_to_13x13(size):
    values = [load_net("go").value(Go(size, komi).new_state()) for komi in (-40, 40)]
    assert values[0] > 0.5 > -0.5 > values[1]
    whites = [load_net("go").value(replay(Go(size, komi), [size**2 // 2])) for komi in (40, -40)]
    assert whites[0] > 0.5 > -0.5 > whites[1]


@pytest.mark.parametrize(
    "spec", ["mcts-value", "mcts-value:mix=0.5", "mcts-value:prior=uniform,sims=1000"]
)
def test_it_never_loses_to_minimax(spec):
    agents = [make_agent(spec), make_agent("minimax")]
    for seed in range(16):
        assert play_game(TicTacToe(), agents[:: 1 - 2 * (seed % 2)], seed).outcome.winner is None


@pytest.mark.parametrize("size", [7, 9])
def test_it_beats_level_3(size):
    agents = [make_agent("mcts-value:sims=50"), make_agent("level3")]
    assert [play_game(Go(size), agents, seed).outcome.winner for seed in range(3)] == [0] * 3


def test_playing_imports_no_torch():
    code = (
        "import sys; from jigo.agents import make_agent; from jigo.envs import Go, TicTacToe; "
        "[make_agent('mcts-value').act(game.new_state()) for game in (Go(), TicTacToe())]; "
        "print({'torch', 'onnx'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize("game", [TicTacToe(), Go(2), Go(9), Go(19)], ids=str)
def test_the_exported_graph_is_the_module(game):
    torch.manual_seed(0)
    module = ResNet("go" if isinstance(game, Go) else "tictactoe", blocks=3, channels=8)
    module(torch.rand(4, module.stem.weight.shape[1], 5, 5))  # so that normalising does something
    exported = export_resnet(module.eval(), {})
    onnx.checker.check_model(exported, full_check=True)
    net, state = open_onnx(exported, "new"), random_position(game, 3, random.Random(0))
    view = net.view_of(state)
    ours, torchs = (one.judge(view, view.planes(state)[None]) for one in (net, on_device(module)))
    for found, expected in zip(ours, torchs, strict=True):
        assert found == pytest.approx(expected, abs=1e-5)


class LikesSquare5(torch.nn.Module):
    """The side to move is lost if the other holds square 5, unless it is in training mode."""

    def __init__(self, layout="last"):
        super().__init__()
        shape = {"last": (3, 3, 2), "first": (2, 3, 3), "flat": (18,)}[layout]
        self.mask = torch.nn.Parameter(torch.zeros(shape))
        self.mask.data.view(-1)[14 if layout == "first" else 11] = -0.9
        self.batch_sizes = []

    def forward(self, seen):
        self.batch_sizes.append(len(seen))
        return (seen * self.mask).flatten(1).sum(1, keepdim=True) * float(not self.training)


@pytest.mark.parametrize("layout", ["last", "first", "flat"])
def test_a_users_torch_module_in_any_layout(layout):
    module = LikesSquare5(layout)
    agent = seeded("mcts-value:sims=40,batch=4", TicTacToe(), net=module)
    assert load_net(module).value(tictactoe_position(5)) == pytest.approx(-0.9)
    assert agent.act(tictactoe_position()) == 5
    assert (module.training, max(module.batch_sizes)) == (True, 4)


@pytest.mark.filterwarnings("ignore")
def test_a_users_onnx_file_with_a_fixed_batch_and_a_module_by_spec():
    torch.onnx.export(LikesSquare5().eval(), (torch.zeros(1, 3, 3, 2),), "own.onnx", dynamo=False)
    for net in ("own.onnx", f"{__file__}:LikesSquare5"):
        assert seeded(f"mcts-value:sims=40,net={net}", TicTacToe()).act(tictactoe_position()) == 5


class Answers(torch.nn.Module):
    def __init__(self, answer):
        super().__init__()
        self.forward = lambda seen: answer(len(seen))


def test_a_users_policy_gives_the_priors_in_a_users_game():
    module = Answers(lambda n: (torch.tensor([[0.0, 0, 9]] * n), torch.zeros(n)))
    state = Nim(50).new_state()

    def visits(prior):
        analysis = make_agent(f"mcts-value:prior={prior}", net=module).analyse(state, Budget(31))
        return {move.action: move.visits for move in analysis.top_moves}

    assert visits("policy") == {2: 30}
    assert min(visits("uniform").values()) >= 8


def test_mix_blends_in_playouts():
    module, state = Answers(torch.zeros), go_position("", size=9, komi=-100)
    for mix in (0, 0.25, 1):
        assert make_agent(f"mcts-value:mix={mix},sims=9", net=module).analyse(state).value == mix


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda n: torch.zeros(n, 4), "must give values of shape"),
        (lambda n: (torch.zeros(n), torch.zeros(n, 8)), "must give values of shape"),
        (lambda n: torch.full((n,), 2.0), r"outside \[-1, 1\]"),
        (lambda n: (torch.zeros(n), torch.full((n, 9), torch.nan)), "NaN"),
        (lambda n: 1 / 0, "ZeroDivisionError"),
    ],
)
def test_a_net_that_answers_wrongly_is_refused(answer, message):
    with pytest.raises(ValueError, match=message):
        seeded("mcts-value", TicTacToe(), net=Answers(answer))


def relabelled(old, new):
    model = onnx.load(SHIPPED / "go.onnx")
    model.metadata_props[0].value = model.metadata_props[0].value.replace(old, new, 1)
    return model.SerializeToString()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: (SHIPPED / "go.onnx").read_bytes()[:-99], "cut off"),
        (lambda: b"", "cut off"),
        (lambda: (SHIPPED / "mlp.safetensors").read_bytes(), "not an ONNX model"),
        (lambda: relabelled('"format": 1', '"format": 2'), "format 2; this Jigo reads 1"),
        (lambda: relabelled('"go"', '"tictactoe"'), "takes the shape"),
        (lambda: (SHIPPED / "tictactoe.onnx").read_bytes(), "is for tic-tac-toe, not for 9x9 Go"),
        (lambda: (SHIPPED / "tiny5.onnx").read_bytes(), "is for 5x5 Go, not for 9x9 Go"),
    ],
)
def test_bad_weights_are_explained(content, message, capfd):
    Path("net.onnx").write_bytes(content())
    with pytest.raises(ValueError, match=f"net.onnx.*{message}"):
        seeded("mcts-value:net=net.onnx", Go(9))
    assert capfd.readouterr().err == ""
