import copy
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from jigo.agents import load_net
from jigo.agents.training.curriculum import Assignment
from jigo.agents.training.export import restore_resnet
from jigo.agents.training.learner import Learner
from jigo.agents.training.resnet import ResNet
from jigo.agents.training.self_play import play_games
from jigo.agents.training.start import read_start
from jigo.agents.training.trainable import on_device
from jigo.agents.training.window import Window
from jigo.arena.cli import main
from jigo.envs import Go

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs an NVIDIA GPU")


@pytest.fixture(scope="module")
def window():
    window = Window()
    window.add(play_games(load_net("go"), Assignment(Go(9), [0, 1, 2, 3]), 2), 1)
    return window


def test_every_thread_gets_the_answers_of_the_exported_net(window):
    exact = load_net("go", "float32")
    module = ResNet("go", exact.origin["blocks"], exact.origin["channels"])
    restore_resnet(module, read_start("go").exported)
    net, view = on_device(module.cuda()), exact.view_of(Go(9).new_state())
    random = np.random.default_rng(0)
    batches = [next(window.minibatches(1, 81 * n, random)).inputs for n in (40, 64, 65, 300, 1024)]
    with ThreadPoolExecutor(5) as pool:
        answers = list(pool.map(lambda planes: net.judge(view, planes), batches))
    for planes, rough in zip(batches, answers, strict=True):
        wanted = exact.judge(view, planes)
        assert abs(wanted.values - rough.values).mean() < 0.02
        assert (wanted.logits.argmax(1) == rough.logits.argmax(1)).mean() > 0.85


def test_a_gpu_learns_as_a_cpu_does(window):
    torch.manual_seed(0)
    net, found = ResNet("go", 3, 16), []
    batches = list(window.minibatches(120, 81 * 32, np.random.default_rng(0)))
    for device in ("cpu", "cuda"):
        learner = Learner(copy.deepcopy(net), torch.device(device), 82, 0.004)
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
