import json
import shlex
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

from helpers import arena, tictactoe_position
from jigo.agents import make_agent
from jigo.agents.basic.ranking import all_states, best_actions
from jigo.agents.nets.weight_files import SHIPPED, save_weights
from jigo.agents.training.mlp import count_best_moves, train_mlp
from jigo.envs.game import legal_actions

SHIPPED_FILE = SHIPPED / "mlp.safetensors"
WEIGHTS = safetensors.numpy.load_file(SHIPPED_FILE)


def test_the_shipped_net_plays_a_best_move_everywhere_by_its_outputs_alone():
    agent = make_agent("mlp")
    states = [state for state in all_states() if state.outcome is None]
    assert len(states) == 4520
    for state in states:
        highest = max(legal_actions(state), key=agent.scores(state).__getitem__)
        assert agent.act(state) == highest
        assert highest in best_actions(state)


def test_the_architecture():
    assert sum(array.size for array in WEIGHTS.values()) == 297
    hidden = WEIGHTS["hidden.weight"] @ [0, 1, 0, 0, 0, -1, 0, 0, 0]
    expected = WEIGHTS["output.weight"] @ hidden.clip(0) + WEIGHTS["output.bias"]
    assert make_agent("mlp").scores(tictactoe_position(1, 5)) == pytest.approx(expected, abs=1e-3)


@pytest.mark.slow
def test_training_learns_and_a_seed_fixes_its_weights():
    done = arena("train", "mlp", "--steps", 300, "--seed", 1, "--out", "new folder/a,b.safetensors")
    assert done.returncode == 0, done.stderr
    trained = Path("new folder/a,b.safetensors")
    for seed in (1, 2):
        train_mlp(Path(f"{seed}.safetensors"), seed, 300, lambda: None)
    assert Path("1.safetensors").read_bytes() == trained.read_bytes()
    one, two = (safetensors.numpy.load_file(f"{seed}.safetensors") for seed in (1, 2))
    assert (one["output.bias"] != two["output.bias"]).all()
    right, _ = count_best_moves(trained)
    assert right > 3500
    assert f"{right:,} of 4,520" in done.stdout
    suggested_spec = shlex.split(done.stdout.splitlines()[-1])[-1]
    assert make_agent(suggested_spec).scores(tictactoe_position()).shape == (9,)


def test_training_overwrites_nothing():
    Path("mine").write_text("precious")
    assert "already exists" in arena("train", "mlp", "--out", "mine").stderr
    assert Path("mine").read_text() == "precious"


def labelled(**label):
    return safetensors.numpy.save(WEIGHTS, {"jigo": json.dumps(label)})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "cut off"),
        (SHIPPED_FILE.read_bytes()[:-4], "cut off"),
        (b"PK\x03\x04 a torch pickle", "not a safetensors file"),
        (safetensors.numpy.save(WEIGHTS), "not written by"),
        (labelled(format=2, net="mlp"), "has format 2"),
        (labelled(format=1, net="go"), "for 'go'"),
    ],
    ids=["empty", "short", "pickle", "unlabelled", "newer", "other net"],
)
def test_bad_files_are_refused(content, message):
    Path("bad").write_bytes(content)
    with pytest.raises(ValueError, match=message):
        make_agent("mlp:weights=bad")


@pytest.mark.parametrize(("bias", "message"), [([0] * 8, "shapes"), ([np.nan] * 9, "not finite")])
def test_bad_weights_are_refused(bias, message):
    save_weights(Path("bad"), "mlp", {**WEIGHTS, "output.bias": np.float32(bias)}, {})
    with pytest.raises(ValueError, match=message):
        make_agent("mlp:weights=bad")


def test_a_huge_file_is_refused_unread():
    with Path("huge").open("wb") as file:
        file.truncate(65 * 2**20)
    with pytest.raises(ValueError, match="limit of 64 MB"):
        make_agent("mlp:weights=huge")
