"""The net that a run trains, made and tried before anything is written."""

import copy
import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import nn

from ...envs import Game
from ..nets.loading import OBSERVING, load_net
from ..nets.net import Net
from ..nets.torch_net import TorchModel
from ..nets.views import observation_view
from .default_nets import default_net
from .export import Exporter, export_resnet, restore_resnet
from .learner import chosen_device
from .plan import Plan
from .play_hash import play_hash
from .resnet import ResNet
from .start import Start


class Trainee:
    """`make_net` gives a user's module. `earlier` is the origin of the net that it starts from."""

    def __init__(
        self,
        plan: Plan,
        game: Game,
        make_net: Callable[[], Any] | None,
        device: str | None,
        start: Start | None = None,
    ) -> None:
        if plan.built_in_game() is None:
            if plan.play_hash not in ("", found := play_hash(game)):
                change = f"the rules or the observations of {plan.game} have changed"
                raise ValueError(f"cannot resume: {change}, so the run's games no longer fit them")
            plan = dataclasses.replace(plan, play_hash=found)
        self.plan, self.game, self.device = plan, game, chosen_device(device)
        self.start = start.exported if start else None
        self.earlier = start.origin if start else {}
        self.layout: str | None = None  # of the observations, unless it takes planes
        with torch.random.fork_rng([]):
            torch.manual_seed(plan.seed)
            if plan.has_planes:
                self.module: nn.Module = ResNet(plan.game, plan.blocks, plan.channels)
            else:
                self._adopt(make_net)
        if start is not None:
            restore_resnet(self.module, start.exported)

    def export(self, module: nn.Module, origin: dict[str, Any]) -> bytes:
        if isinstance(module, ResNet):
            return export_resnet(module, origin)
        shape = np.shape(self.game.new_state().observe(0))
        inputs = {"game": self.plan.game, "observation": self.layout, "observation_shape": shape}
        return self._exporter.write(module, OBSERVING, origin | inputs)

    def _adopt(self, make_net: Callable[[], Any] | None) -> None:
        plan, state = self.plan, self.game.new_state()
        layout: str | None
        if make_net is None:
            shape = np.shape(state.observe(0))
            self.module, layout = default_net(
                shape, len(state.legal_mask()), plan.blocks, plan.channels
            )
        else:
            self.module, layout = make_net(), plan.observation or None
            if not isinstance(self.module, nn.Module):
                raise ValueError(f"training needs a torch module, not {type(self.module).__name__}")
        net = load_net(self.module, observation=layout)
        net.value(state)  # refuses a wrong answer, and sizes any lazy layers
        if not net.has_policy:
            raise ValueError(f"to be trained, {net!r} must return (values, logits)")
        if not any(weights.requires_grad for weights in self.module.parameters()):
            raise ValueError(f"{net!r} has no weights to train")
        self.layout = net.layout_for(state)
        self._exporter = Exporter(self.module, observation_view(state, self.layout).shape)


def on_device(module: nn.Module, layout: str | None = None) -> Net:
    """A frozen copy of the module, run by torch wherever its weights are."""
    frozen = copy.deepcopy(module).eval()
    origin = {"net": frozen.kind} if isinstance(frozen, ResNet) else {}
    return Net("in training", TorchModel(frozen, 3 if origin else None), origin, layout=layout)
