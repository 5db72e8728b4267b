import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest

from helpers import seeded, tictactoe_position
from jigo.agents import load_net
from jigo.agents.nets.weight_files import SHIPPED
from jigo.arena.tournament import run_tournament
from jigo.envs import Go, TicTacToe


def test_an_onnx_policy_is_told_its_layout():
    save_linear_net("own.onnx", np.outer(np.arange(18) == 14, np.arange(9) == 7))
    specs = "onnx:path=own.onnx", "onnx:path=own.onnx,observation=channels_first"
    assert [seeded(spec, TicTacToe()).act(tictactoe_position(5)) for spec in specs] == [0, 7]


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
        (
            lambda: (SHIPPED / "tictactoe.onnx").read_bytes(),
            "is for the game 'tictactoe', not for 9x9",
        ),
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
