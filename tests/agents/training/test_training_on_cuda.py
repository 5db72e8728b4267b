import copy
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from new_nets import new_trainable

from jigo.agents import load_net
from jigo.agents.training import Learner, Recipe, ReplayBuffer, self_play, train
from jigo.agents.training.start import begin_from, read_start
from jigo.arena.cli import main
from jigo.envs import ConnectFour, Go

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs an NVIDIA GPU")


def go_batches(size, count):
    recipe, net = Recipe.for_game(Go(9), games=4, simulations=2, batch_size=size), load_net("go")
    buffer = ReplayBuffer(Go(9), net, recipe)
    buffer.add(self_play(Go(9), net, recipe))
    return list(buffer.held_out(count))


@pytest.mark.parametrize("is_alone", [False, True], ids=["threads", "graphs"])
def test_every_batch_gets_the_answers_of_the_exported_net(is_alone, monkeypatch):
    exact, trainable, start = load_net("go", "float32"), new_trainable(Go(9)), read_start("go")
    begin_from(start.weights, trainable.module)
    net = pickle.loads(pickle.dumps(trainable.as_net(start.exported, "", trainable.module.cuda())))
    view = exact.view_of(Go(9).new_state())
    batches = [go_batches(size, 1)[0].inputs for size in (40, 64, 65, 300, 1024)]
    batches += [planes[::-1].copy() for planes in batches]  # the same shapes again
    monkeypatch.setattr(threading, "active_count", lambda: 1 if is_alone else 6)
    with ThreadPoolExecutor(1 if is_alone else 5) as pool:
        answers = list(pool.map(lambda planes: net.judge(view, planes), batches))
    for planes, rough in zip(batches, answers, strict=True):
        wanted = exact.judge(view, planes)
        assert abs(wanted.values - rough.values).mean() < 0.02
        assert (wanted.logits.argmax(1) == rough.logits.argmax(1)).mean() > 0.85


def test_a_gpu_learns_as_a_cpu_does():
    net, found = new_trainable(Go(9), blocks=3, channels=16).module, []
    batches = go_batches(32, 120)
    for device in ("cpu", "cuda"):
        learner = Learner(copy.deepcopy(net).to(device), Recipe(learning_rate=0.004))
        learner.steps = 1000  # past the warm-up
        found.append([learner.learn(batches[:60]), learner.learn(batches[60:])])
    assert found[1][1]["policy"] < found[1][0]["policy"] - 0.2
    for on_cpu, on_gpu in zip(*found, strict=True):
        assert on_gpu == pytest.approx(on_cpu, rel=0.1, abs=0.03)


def test_a_run_moves_between_the_gpu_and_the_cpu():
    assert main(["train", "value", "--rounds", "3", "--out", "run"]) == 0
    hours = load_net("run").origin["gpu_hours"]
    assert main(["train", "value", "--resume", "run", "--rounds", "4", "--device", "cpu"]) == 0
    assert load_net("run").origin["gpu_hours"] == hours > 0
    assert main(["train", "value", "--resume", "run", "--rounds", "5"]) == 0


def test_a_run_leaves_the_callers_generator_alone_and_its_net_on_the_gpu():
    before = torch.cuda.get_rng_state()
    net = train(ConnectFour(), out="run", rounds=2, games=64)
    assert torch.cuda.get_rng_state().equal(before)
    assert net.is_on_an_accelerator
