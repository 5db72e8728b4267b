import hashlib
import os
import pickle
import random
import subprocess
import sys
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch

from helpers import Nim, go_position, play_game, random_position, seeded, tictactoe_position
from jigo.agents import Budget, load_net, make_agent
from jigo.agents.go.hooks import GoHooks
from jigo.agents.nets.loading import net_file, open_net
from jigo.agents.nets.net import Net
from jigo.agents.nets.weight_files import SHIPPED
from jigo.agents.training.export import export_resnet
from jigo.agents.training.resnet import ResNet
from jigo.agents.training.tiny5 import Tiny5, export_tiny5
from jigo.agents.training.trainee import on_device
from jigo.arena.tournament import run_tournament
from jigo.envs import Go, TicTacToe
from jigo.envs.game import replay

pytestmark = pytest.mark.filterwarnings("ignore:.*takes several layouts")
THREE = [12, 7, 11]
FIVE_BOARDS = [{}, {"black": [12]}, {"white": [12]}, {"black": THREE}, {"white": THREE}]


def five_values(net, to_play=0):
    states = [Go(5, 0).new_state() for _ in FIVE_BOARDS]
    for state, stones in zip(states, FIVE_BOARDS, strict=True):
        state.set_up(**stones, to_play=to_play)
    return [net.value(state) for state in states]


@pytest.mark.slow
def test_tiny5_before_training():
    module = Tiny5()
    assert sum(weights.numel() for weights in module.parameters()) == 521
    net, expected = open_net(export_tiny5(module, {}), "new"), [244, 338, 406, 284, 337]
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


def test_playing_imports_neither_torch_nor_onnx_runtime():
    code = (
        "import sys; from jigo.agents import make_agent; from jigo.envs import Go, TicTacToe; "
        "[make_agent('mcts-value').act(game.new_state()) for game in (Go(), TicTacToe())]; "
        "print({'torch', 'onnxruntime'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.slow
@pytest.mark.parametrize("game", [TicTacToe(), Go(2), Go(9), Go(19)], ids=str)
def test_the_exported_graph_is_the_module(game):
    torch.manual_seed(0)
    module = ResNet("go" if isinstance(game, Go) else "tictactoe", blocks=3, channels=8)
    module(torch.rand(4, module.stem.weight.shape[1], 5, 5))  # so that normalising does something
    exported = export_resnet(module.eval(), {})
    onnx.checker.check_model(exported, full_check=True)
    net, state = open_net(exported, "new", "float32"), random_position(game, 3, random.Random(0))
    view = net.view_of(state)
    ours, torchs = (one.judge(view, view.planes(state)[None]) for one in (net, on_device(module)))
    for found, expected in zip(ours, torchs, strict=True):
        assert found == pytest.approx(expected, abs=1e-5)
    if isinstance(game, Go):
        ownership = module(torch.from_numpy(view.planes(state)[None])).ownership[0]
        assert net.ownership(state) == pytest.approx(ownership.detach().numpy(), abs=1e-5)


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


class Flattens(torch.nn.Module):
    """It was trained channels first, but takes any layout."""

    def forward(self, seen):
        return -0.9 * seen.flatten(1)[:, 14]


def test_a_net_that_fits_several_layouts_warns_unless_it_is_told_which():
    state = tictactoe_position(5)
    with pytest.warns(UserWarning, match="gets channels_last.*observation=channels_first"):
        assert load_net(Flattens()).value(state) == 0
    with warnings.catch_warnings(action="error"):
        assert load_net(Flattens(), observation="channels_first").value(state) == pytest.approx(
            -0.9
        )
        agent = seeded("mcts-value:sims=40,observation=channels_first", TicTacToe(), net=Flattens())
    assert agent.act(tictactoe_position()) == 5


def test_on_17x17_a_convolution_fits_either_way_round():
    layers = torch.nn.Conv2d(17, 1, 17), torch.nn.Flatten(), torch.nn.Tanh()
    with pytest.warns(UserWarning, match="several layouts"):
        load_net(torch.nn.Sequential(*layers)).value(Go(17).new_state())


def test_an_onnx_policy_is_told_its_layout():
    save_linear_net("own.onnx", np.outer(np.arange(18) == 14, np.arange(9) == 7))
    specs = "onnx:path=own.onnx", "onnx:path=own.onnx,observation=channels_first"
    assert [seeded(spec, TicTacToe()).act(tictactoe_position(5)) for spec in specs] == [0, 7]


def test_a_typo_in_forward_is_shown_with_its_own_traceback():
    class Typo(torch.nn.Conv2d):
        def forward(self, seen):
            return super().forward(seen).flaten(1)

    with pytest.raises(ValueError, match=r"flaten.*test_nets.py, line \d+: return super") as caught:
        seeded("mcts-value", TicTacToe(), net=Typo(2, 1, 3))
    assert isinstance(caught.value.__cause__, AttributeError)


def likes_the_centre(seen):
    return np.zeros(len(seen)), np.tile(np.log([1, 1, 1, 1, 9, 1, 1, 1, 1]), (len(seen), 1))


def test_a_function_is_a_net_and_the_analysis_has_its_priors():
    for net in (likes_the_centre, f"{__file__}:likes_the_centre"):
        agent = make_agent("mcts-value:sims=41,solve=false,observation=flat", net=net)
        found = agent.analyse(tictactoe_position(0), top=9)
        assert found.priors == pytest.approx(np.array([0, 1, 1, 1, 9, 1, 1, 1, 1]) / 16)
        assert found.top_moves[0].prior == pytest.approx(9 / 16)
        for move in found.top_moves:
            assert found.policy[move.action] == pytest.approx(move.visits / 40)
        values = [found.policy[one.action] * (2 * one.win_rate - 1) for one in found.top_moves]
        assert found.root_value == pytest.approx(sum(values))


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
    model = onnx.load(SHIPPED / "go-1.onnx")
    model.metadata_props[0].value = model.metadata_props[0].value.replace(old, new, 1)
    return model.SerializeToString()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: (SHIPPED / "go-1.onnx").read_bytes()[:-99], "cut off"),
        (lambda: b"", "cut off"),
        (lambda: (SHIPPED / "mlp.safetensors").read_bytes(), "not an ONNX model"),
        (lambda: relabelled('"format": 1', '"format": 3'), "format 3; this Jigo reads 1 to 2"),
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


@pytest.mark.slow
@pytest.mark.parametrize(("asked", "seen"), [({}, "1"), ({"ORT_DISABLE_TELEMETRY": "0"}, "0")])
def test_telemetry_is_off_before_onnx_runtime_loads_unless_it_is_asked_for(asked, seen):
    Path("onnxruntime.py").write_text(  # a stand-in, so that the real one never runs with it on
        "import os; print(os.environ.get('ORT_DISABLE_TELEMETRY'), flush=True); os._exit(0)"
    )
    environment = {key: one for key, one in os.environ.items() if not key.startswith("ORT_")}
    code = "from jigo.agents import load_net; load_net('tiny5')"
    command = [sys.executable, "-c", code]
    assert subprocess.check_output(command, env=environment | asked, text=True) == f"{seen}\n"


class Normalised(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.norm, self.dropout = torch.nn.BatchNorm1d(18), torch.nn.Dropout().eval()

    def forward(self, seen):
        time.sleep(0.0005)  # so that the threads overlap
        return self.norm(seen.flatten(1)).mean(1).tanh()


def test_threads_and_agents_that_share_a_module_leave_it_as_it_was():
    module = Normalised()
    agents = [seeded("mcts-value:threads=2,seconds=0.3", TicTacToe(), net=module) for _ in range(2)]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda agent: agent.act(tictactoe_position()), agents))
    assert module.norm.num_batches_tracked == 0
    assert [part.training for part in module.modules()] == [True, True, False]


def save_linear_net(name, weights, kind=onnx.TensorProto.FLOAT, batch="batch", **options):
    """Its logits are `weights` applied to tic-tac-toe's flat observation."""
    make, tensor = onnx.helper, onnx.helper.make_tensor_value_info
    nodes = [
        make.make_node("Cast", ["seen"], ["floats"], to=1),
        make.make_node("MatMul", ["floats", "weights"], ["logits"]),
        make.make_node("ReduceMin", ["floats"], ["value"], axes=[1]),
    ]
    outputs = [tensor("value", 1, [batch, 1]), tensor("logits", 1, [batch, 9])]
    stored = [onnx.numpy_helper.from_array(np.float32(weights), "weights")]
    graph = make.make_graph(nodes, "net", [tensor("seen", kind, [batch, 18])], outputs, stored)
    model = make.make_model(graph, opset_imports=[make.make_opsetid("", 17)], ir_version=8)
    onnx.save(model, name, **options)


LIKES_7 = np.outer(np.ones(18), np.arange(9) == 7) * 9
BESIDE = {"save_as_external_data": True, "location": "own.onnx.data", "size_threshold": 0}


@pytest.mark.parametrize("kind", ["UINT8", "INT32", "INT16", "DOUBLE", "BOOL"])
@pytest.mark.parametrize("batch", ["batch", 1, 3, 32])
def test_an_onnx_file_may_take_any_number_type_and_a_fixed_batch(kind, batch):
    save_linear_net("own.onnx", LIKES_7, getattr(onnx.TensorProto, kind), batch)
    for spec in ("onnx:path=own.onnx", "mcts-value:net=own.onnx,sims=60,solve=false"):
        assert seeded(spec, TicTacToe()).act(tictactoe_position(0)) == 7


def test_weights_beside_an_onnx_file_travel_in_its_pickle():
    save_linear_net("own.onnx", LIKES_7, **BESIDE)
    pickled = pickle.dumps(load_net("own.onnx"))
    Path("own.onnx.data").unlink()
    assert pickle.loads(pickled).policy(tictactoe_position(0)).argmax() == 7
    with pytest.raises(ValueError, match=r"cannot read the weights that own\.onnx names"):
        load_net("own.onnx")


@pytest.mark.slow
@pytest.mark.parametrize("spec", ["mcts-value:sims=4,net=own.onnx", "onnx:path=own.onnx"])
def test_a_run_notices_a_change_in_the_weights_beside_an_onnx_file(spec):
    save_linear_net("own.onnx", LIKES_7, **BESIDE)
    run_tournament(TicTacToe(), [spec, "random"], games=2, jobs=1, out="run")
    Path("own.onnx.data").write_bytes(np.float32(-LIKES_7).tobytes())
    with pytest.raises(ValueError, match=r"own\.onnx\.data differs"):
        run_tournament(resume="run", games=4, jobs=1)


def test_frozen_nets_never_change():
    digest = hashlib.sha256(net_file("go-1").read_bytes()).hexdigest()
    assert digest == "41b53e06eafd73547e57299e75b7979bf64aef0e5be1c1cf0c4f8f83511a1ef3"


@pytest.mark.parametrize("name", ["go-1", "go"])
def test_ownership_is_for_the_side_to_move_and_sees_a_dead_stone(name):
    state = Go(7).new_state()
    state.set_up(black=range(3, 49, 7), white=[*range(4, 49, 7), 21])
    blacks = load_net(name).ownership(state)
    state.set_up(to_play=1)
    for ownership in (blacks, -load_net(name).ownership(state)):
        assert ownership[:, :4].min() > 0 > ownership[:, 4:].max()


def counting(net):
    sizes, forward = [], net._forward
    return Net("counting", lambda one: sizes.append(len(one)) or forward(one), net.origin), sizes


def test_the_cache_spares_the_net_and_gives_the_answers_that_it_gave():
    net, sizes = counting(load_net("go-1"))
    agent, state = seeded("mcts-value:reuse=false,batch=1", Go(5), net=net), replay(Go(5), [11, 7])
    sizes.clear()
    first, asked = agent.analyse(state, Budget(400), top=9), sum(sizes)
    assert asked < 380  # transpositions
    assert agent.analyse(state, Budget(400), top=9) == first
    assert sum(sizes) < asked + 10  # a few keys shared a slot
    assert agent.analyse(replay(Go(5, -30), [11, 7]), Budget(50)).value > 0.9
    assert agent.analyse(replay(Go(5, 40), [11, 7]), Budget(50)).value < -0.9


def test_the_cache_tells_turns_passes_and_kos_apart():
    def key(state):
        return GoHooks().cache_key(state.position)

    ko = replay(Go(4), [1, 2, 4, 7, 9, 10, 15, 5, 6])
    states = [ko, ko.copy(), ko.copy(), ko.copy()]
    states[1].set_up(to_play=1)  # the same, with the ko lifted
    states[2].set_up(to_play=0)
    states[3].play(16)
    assert len({key(state) for state in states}) == 4
    assert key(replay(Go(4), [1, 2, 4])) == key(replay(Go(4), [4, 2, 1]))
