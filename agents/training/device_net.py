"""The net that plays a round's games where training does not run on a CPU."""

import copy

from ..nets.net import Net
from ..nets.torch_net import TorchModel
from .resnet import ResNet


def on_device(net: ResNet) -> Net:
    """A frozen copy of the net, run by torch wherever its weights are."""
    model = TorchModel(copy.deepcopy(net).eval())
    return Net("in training", lambda planes: model(planes)[:3], {"net": net.kind})
