import copy

import pytest
import torch

from jigo.agents.training import resnet
from jigo.agents.training.default_nets import Ramps
from jigo.agents.training.optimizers import Muon
from jigo.agents.training.policy_head import PolicyHead
from jigo.agents.training.resnet import ResNet


@pytest.mark.slow
@pytest.mark.parametrize("is_training", [True, False])
@pytest.mark.parametrize(
    ("shape", "channels"),
    [
        ((5, 16, 2, 2), 16),
        ((7, 16, 9, 9), 48),
        ((3, 4, 6, 7), 32),
        ((1, 16, 19, 19), 64),
        ((30, 19, 8, 2), 16),
        ((30, 3, 1, 1), 16),
    ],
)
def test_fused_layers_give_torchs_answers_gradients_and_statistics(shape, channels, is_training):
    torch.manual_seed(shape[2])
    fused, planes = ResNet(shape[1], 3, channels, PolicyHead(1), shape[2:]), torch.rand(shape)
    torch.nn.init.normal_(fused.embedding)
    fused(planes)  # so that the running statistics are not trivial
    plain = copy.deepcopy(fused.train(is_training)).double()

    def run(net, planes):
        outputs = torch.cat([one.flatten() for one in net(planes)])
        (outputs * torch.arange(len(outputs)).cos()).sum().backward()
        return [outputs, *(one.grad for one in net.parameters()), *net.buffers()]

    assert resnet.can_fuse(planes, channels)
    assert not resnet.can_fuse(planes.double(), channels)
    for found, expected in zip(run(fused, planes), run(plain, planes.double()), strict=True):
        assert (found - expected).double().norm() <= 0.01 * expected.double().norm()


@pytest.mark.parametrize("shape", [(16, 144), (40, 27)])
def test_muon_steps_as_torchs_does(shape):
    torch.manual_seed(0)
    start, gradients = torch.randn(shape), torch.randn(5, *shape)
    ours, theirs = (torch.nn.Parameter(start.clone()) for _ in range(2))
    optimisers = {
        ours: Muon([ours], 0.1, 0.1),
        theirs: torch.optim.Muon([theirs], weight_decay=0.1, adjust_lr_fn="match_rms_adamw"),
    }
    for weights, optimiser in optimisers.items():
        optimiser.param_groups[0]["lr"] = 0.1
        for weights.grad in gradients.clone():
            optimiser.step()
    assert (ours - theirs).norm() < 0.03 * (theirs - start).norm()


def test_a_count_becomes_ramps_and_a_flag_does_not():
    ramps = Ramps(torch.tensor([[0.0, 0], [1, 1], [0, 3], [1, 4]]))
    assert ramps(torch.tensor([[1.0, 2], [0, 9]])).tolist() == [[1, 2, 1, 0.5, 0], [0, 9, 1, 1, 1]]
    assert 256 < len(Ramps(torch.rand(100, 300)).columns) <= 1024
    assert len(Ramps(torch.rand(10, 2000)).columns) == 0
