"""The net that a run trains, made and tried before anything is written."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from ...envs import Game, State
from ...envs.declared import find_hook, layout_of
from ...envs.game import replay
from ...envs.identity import identify
from ..nets.function_net import as_outputs
from ..nets.loading import import_net, load_net, open_net
from ..nets.net import OBSERVING, RESNET, Net
from ..nets.probing import sample_positions
from ..nets.trained_game import HASHES, rules_of
from ..nets.views import PLANES, Reading, net_kind, observation_view, resnet_view
from ..specs import arguments_for, parse_user_spec
from ..users.loading import blamed_on, import_object
from .default_nets import UNITS_A_CHANNEL, BoardNet, Mlp, Ramps, check_planes_come_last
from .device_model import DeviceModel
from .devices import seeded
from .export import Exporter, PlayOutputs, unwrapped
from .openings import mix_of_games
from .plan import Plan, other_settings
from .policy_head import fit_policy_head, shown_board
from .resnet import ResNet
from .start import Start, begin_from

_EXAMPLES = 1024  # positions, from which the MLP's ramps are made


class Trainable:
    """`net` is a user's module or its spec. `stored` is the last net of a run that goes on."""

    def __init__(
        self, plan: Plan, game: Game, net: Any, start: Start | None, stored: Path | None
    ) -> None:
        self._plan, self._game, self._state = plan, game, game.new_state()
        earlier = _stored_origin(stored) if stored else start.origin if start else {}
        self._label: dict[str, Any] = {}  # what the net's file says of its input
        with seeded(plan.seed, torch.device("cpu")):
            if net is None:
                self.module = self._default_net(earlier)
            else:
                self.module = self._users_net(net, plan.observation or earlier.get("observation"))
        layouts = earlier.get("observation"), self._label.get("observation")
        if stored and layouts[0] != layouts[1] and np.ndim(self._state.observe(0)) > 1:
            raise other_settings("the net's layout", *layouts)
        if start is not None:
            self._begin_from(start)
        self._actions = len(self._state.legal_mask())
        outputs = PlayOutputs(self.module, self._actions, bool(find_hook(self._state, "owners")))
        self._has_owners, name = "ownership" in outputs.names, "observations"
        view = Net("", self.module, self._label).view_of(self._state)
        if view.has_own_planes and plan.recipe.augment and net_kind(self._state) is None:
            _check_planes_turn(game)
        name = name if view.convert else "planes"
        self._exporter = Exporter(self.module, view.shape, outputs.names, outputs.pick, name)
        self._label |= self._games_played()

    def export(self, module: nn.Module, origin: dict[str, Any]) -> bytes:
        return self._exporter.write(module, self._label["net"], origin | self._label)

    def as_net(self, exported: bytes, name: str, module: nn.Module | None = None) -> Net:
        """With the `module` that was exported, it plays on that one's device."""
        net = open_net(exported, name)
        if module is None:
            return net
        model = DeviceModel(PlayOutputs(module, self._actions, self._has_owners), net.forward)
        return Net(name, model, net.origin, "float16" if model.is_folded else "float32")

    def count_outputs(self) -> int:
        inputs = Net("", self.module, self._label).view_of(self._state).planes(self._state)
        return len(as_outputs(load_net(self.module).forward(np.stack([inputs] * 2))))

    def _users_net(self, net: Any, layout: str | None) -> nn.Module:
        module = unwrapped(_made_from(net) if isinstance(net, str) else net)
        if not isinstance(module, nn.Module):
            raise ValueError(f"training needs a torch module, not {type(module).__name__}")
        layout = load_net(module, observation=layout).layout_for(self._state, will_learn=True)
        tried = load_net(module, observation=layout)
        tried.policy(self._state)  # refuses a wrong answer, and sizes any lazy layers
        if not tried.has_policy:
            raise ValueError(f"to be trained, {tried!r} must return (values, logits)")
        if not any(weights.requires_grad for weights in module.parameters()):
            raise ValueError(f"{tried!r} has no weights to train")
        self._label = {"net": OBSERVING, "observation": layout}
        return module

    def _default_net(self, earlier: dict[str, Any]) -> nn.Module:
        plan, state, recipe = self._plan, self._state, self._plan.recipe
        shape, actions = np.shape(state.observe(0)), len(state.legal_mask())
        layout = self._board_layout(shape, actions, is_settled=bool(earlier))
        if layout is None:
            has_ramps = earlier.get("ramps", not (earlier or plan.has_old_net))
            self._label = {"net": OBSERVING, "observation": "flat", "ramps": has_ramps}
            units, view = UNITS_A_CHANNEL * recipe.channels, observation_view(state, "flat")
            ramps = None
            if has_ramps:
                examples = [view.planes(one) for one in sample_positions(state, _EXAMPLES)]
                ramps = Ramps(torch.from_numpy(np.stack(examples)))
            return Mlp(math.prod(shape), actions, recipe.blocks, units, ramps)
        if plan.has_old_net:
            # Unless a game says otherwise, channels_last stands for the order that it gives.
            is_turned = layout == "channels_first" and not layout_of(state)
            layout = "channels_last" if is_turned else "channels_first"
            self._label = {"net": OBSERVING, "observation": layout}
            shape = observation_view(state, layout).shape
            return BoardNet(shape, actions, recipe.blocks, recipe.channels)
        return self._resnet(layout, earlier)

    def _board_layout(self, shape: tuple[int, ...], actions: int, is_settled: bool) -> str | None:
        """Where the planes are, or None for a game that shows no board."""
        given, declared = self._plan.observation, layout_of(self._state)
        if find_hook(self._state, "write_planes") and not self._plan.has_old_net:
            declared = PLANES
        if given and (len(shape) != 3 or given == "flat" or declared == PLANES != given):
            use = "is the layout for a net of your own, or says where a board's planes are"
            raise ValueError(f"observation {use}: leave it out")
        if given and (declared or given == PLANES) and given != declared:
            raise ValueError(f"the game says that its layout is {declared}: leave observation out")
        if len(shape) != 3 or declared == "flat":
            return None
        if not (declared or given or is_settled):
            check_planes_come_last(shape, actions)
        return declared or given or "channels_last"

    def _resnet(self, layout: str, earlier: dict[str, Any]) -> ResNet:
        recipe, state = self._plan.recipe, self._state
        reading = Reading(layout)
        board = shown_board(state, resnet_view(state, reading))
        board = board if earlier.get("has_board", True) else None  # it may be declared by now
        sees_moves = layout != PLANES and board is not None and board.actions != "columns"
        view = resnet_view(state, reading._replace(sees_moves=sees_moves))
        policy = fit_policy_head(board, view)
        self._label = {"net": net_kind(state) or RESNET, "augment": recipe.augment}
        self._label |= {"corrects_rounding": True}
        if net_kind(state) is None:
            self._label |= {"observation": layout, "planes": view.shape[0], "passes": policy.passes}
            self._label |= {"has_board": board is not None, "sees_moves": sees_moves}
            self._label |= {"owners": bool(find_hook(state, "owners"))}
        sides = view.shape[1:] if recipe.embedding else ()
        return ResNet(view.shape[0], recipe.blocks, recipe.channels, policy, sides)

    def _begin_from(self, start: Start) -> None:
        origin, recipe = start.origin, self._plan.recipe
        if origin["net"] != self._label["net"]:
            ours = self._label["net"]
            raise ValueError(
                f"{self._plan.start} is a net of the kind {origin['net']!r}, not {ours!r}"
            )
        for name in ("blocks", "channels") if isinstance(self.module, ResNet) else ():
            if getattr(recipe, name) < origin[name]:
                raise ValueError(f"{self._plan.start} has {origin[name]} {name}: it can only grow")
        if origin.get("observation") != self._label.get("observation"):
            layout = origin.get("observation")
            raise ValueError(
                f"{self._plan.start} takes observation={layout}: leave observation out"
            )
        begin_from(start.weights, self.module)

    def _games_played(self) -> dict[str, Any]:
        """What the net's file says of the games that it may play."""
        games = [game for game, _, _ in mix_of_games(self._game, self._plan.recipe)]
        shapes = {(np.shape(one.observe(0)), len(one.legal_mask())) for one in _starts(games)}
        if len(shapes) > 1 and not getattr(self.module, "takes_any_size", False):
            wanted = (
                "Jigo's residual net with no embedding, and a board whose actions are its cells"
            )
            raise ValueError(f"to be played on several sizes, a game needs {wanted}")
        if self._label["net"] not in (RESNET, OBSERVING):  # its planes show all of the rules
            return {}
        plan, sees_planes = self._plan, self._label["observation"] == PLANES
        rules = [rules_of(*pair) for pair in zip(_starts(games), games, strict=True)]
        own, *others = (list(identify(one, sees_planes)) for one in rules if one is not None)
        label: dict[str, Any] = {"game": plan.game, **dict(zip(HASHES, own, strict=True))}
        label |= {"observation_shape": min(shapes)[0]} if len(shapes) == 1 else {}
        return label | ({"variants": others} if others else {})


def _check_planes_turn(game: Game) -> None:
    """A symmetry speaks of the observation. A plane that stands for a direction may not follow."""
    view = resnet_view(game.new_state(), Reading())
    for state in sample_positions(game.new_state()):
        for actions, order in zip(view.symmetries, view.orders, strict=True):
            turned = view.planes(replay(game, actions[list(state.moves)].tolist()))
            if not np.allclose(view.planes(state).take(order), turned.ravel()):
                cause = "what write_planes writes does not turn with the game's symmetries"
                raise ValueError(f"after {state.moves}, {cause}: mend it, or give augment=False")


def _starts(games: list[Game]) -> list[State]:
    return [game.new_state() for game in games]


def _made_from(text: str) -> Any:
    if (spec := parse_user_spec(text)) is None or spec.source is None:
        raise ValueError(f"a torch module is named as file.py:Name[:key=value,...], not {text!r}")
    if not spec.options:
        return import_net(spec.source, spec.name)
    factory = import_object(spec.source, spec.name)
    arguments = arguments_for(factory, spec.options, {})
    with blamed_on(f"{spec.name}()"):
        return factory(**arguments)


def _stored_origin(stored: Path) -> dict[str, Any]:
    if not (origin := load_net(stored).origin):
        raise ValueError(f"cannot resume: the run did not write {stored}. Move it elsewhere")
    return origin
