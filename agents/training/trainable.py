"""The net that a run trains, made and tried before anything is written."""

import copy
import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from ...envs import Game, State
from ...envs.contract import admit_for_training
from ...envs.declared import layout_of
from ...envs.identity import Identity, identify
from ..nets.loading import OBSERVING, load_net
from ..nets.net import Net
from ..nets.torch_net import TorchModel
from ..nets.trained_game import HASHES, changed_part, rules_of
from ..nets.views import observation_view
from .default_nets import check_planes_come_last, default_net
from .export import Exporter, export_resnet, restore_resnet, unwrapped
from .learner import chosen_device
from .plan import Plan, other_settings
from .resnet import ResNet
from .run_folder import stored_net
from .start import Start


class Trainable:
    """`make_net` gives a user's module. `earlier` is the origin of the net that it starts from.

    `resumed` is the folder of a run that goes on.
    """

    def __init__(
        self,
        plan: Plan,
        game: Game,
        make_net: Callable[[], Any] | None,
        device: str | None,
        start: Start | None = None,
        resumed: Path | None = None,
    ) -> None:
        admit_for_training(game)
        self.is_game_known = plan.built_in_game() is not None or bool(plan.rules_hash)
        if plan.built_in_game() is None:
            plan = _identified(plan, game)
        self.plan, self.game, self.device = plan, game, chosen_device(device)
        self.start = start.exported if start else None
        self.earlier = start.origin if start else {}
        self.layout: str | None = None  # of the observations, unless it takes planes
        with torch.random.fork_rng([]):
            torch.manual_seed(plan.seed)
            if plan.has_planes:
                self.module: nn.Module = ResNet(plan.game, plan.blocks, plan.channels)
            else:
                self._adopt(make_net, resumed and stored_net(resumed))
        if start is not None:
            restore_resnet(self.module, start.exported)

    def export(self, module: nn.Module, origin: dict[str, Any]) -> bytes:
        if isinstance(module, ResNet):
            return export_resnet(module, origin)
        shape = np.shape(self.game.new_state().observe(0))
        inputs = {"game": self.plan.game, "observation": self.layout, "observation_shape": shape}
        return self._exporter.write(module, OBSERVING, origin | inputs | self._hashes)

    def _adopt(self, make_net: Callable[[], Any] | None, stored: Path | None) -> None:
        plan, state = self.plan, self.game.new_state()
        earlier = _stored_layout(stored) if stored else None
        layout: str | None
        if make_net is None:
            self.module, layout = self._default_net(state, is_settled=earlier is not None)
        else:
            self.module, layout = unwrapped(make_net()), plan.observation or earlier
            if not isinstance(self.module, nn.Module):
                raise ValueError(f"training needs a torch module, not {type(self.module).__name__}")
        if earlier not in (None, layout) and np.ndim(state.observe(0)) > 1:
            raise other_settings("the net's layout", earlier, layout)
        self.layout = load_net(self.module, observation=layout).layout_for(state, will_learn=True)
        net = load_net(self.module, observation=self.layout)
        net.policy(state)  # refuses a wrong answer, and sizes any lazy layers
        if not net.has_policy:
            raise ValueError(f"to be trained, {net!r} must return (values, logits)")
        if not any(weights.requires_grad for weights in self.module.parameters()):
            raise ValueError(f"{net!r} has no weights to train")
        self._exporter = Exporter(self.module, observation_view(state, self.layout).shape)
        rules = rules_of(state, self.game)
        assert rules is not None
        is_hashed = plan.rules_hash and rules is self.game
        identity = (plan.rules_hash, plan.observations_hash) if is_hashed else identify(rules)
        self._hashes = dict(zip(HASHES, identity, strict=True))

    def _default_net(self, state: State, is_settled: bool) -> tuple[nn.Module, str]:
        """`is_settled` if the run has already learned with the planes where the plan has them."""
        plan, shape, actions = self.plan, np.shape(state.observe(0)), len(state.legal_mask())
        if plan.observation and (len(shape) != 3 or plan.observation == "flat"):
            use = "is the layout for a net of your own, or says where a board's planes are"
            raise ValueError(f"observation {use}: leave it out")
        if declared := layout_of(state):
            if plan.observation not in ("", declared):
                raise ValueError(
                    f"the game says that its layout is {declared}: leave observation out"
                )
        elif len(shape) == 3 and not (plan.observation or is_settled):
            check_planes_come_last(shape, actions)
        return default_net(shape, actions, plan.blocks, plan.channels, declared, plan.observation)


def on_device(module: nn.Module, layout: str | None = None) -> Net:
    """A frozen copy of the module, run by torch wherever its weights are."""
    frozen = copy.deepcopy(module).eval()
    origin = {"net": frozen.kind} if isinstance(frozen, ResNet) else {}
    return Net("in training", TorchModel(frozen, 3 if origin else None), origin, layout=layout)


def _identified(plan: Plan, game: Game) -> Plan:
    stored, found = Identity(plan.rules_hash, plan.observations_hash), identify(game)
    if stored.rules and (part := changed_part(stored, found)):
        change = f"the {part} of {plan.game} have changed, so the run's games no longer fit them"
        raise ValueError(f"cannot resume: {change}. Undo the change, or train in a new folder")
    return dataclasses.replace(plan, rules_hash=found.rules, observations_hash=found.observations)


def _stored_layout(stored: Path) -> str:
    if not (layout := load_net(stored).origin.get("observation")):
        raise ValueError(f"cannot resume: the run did not write {stored}. Move it elsewhere")
    return str(layout)
