"""Untrained residual nets, made and exported as the trainer does."""

import torch

from jigo.agents.training import Recipe
from jigo.agents.training.plan import Plan, Stage, name_of
from jigo.agents.training.trainable import Trainable


def new_trainable(game, net=None, observation="", **changes):
    recipe = Recipe.for_game(game, **changes)
    name = type(net).__name__ if net else ""
    plan = Plan(name_of(game), (Stage(recipe),), 1, net=name, observation=observation)
    return Trainable(plan, game, net, None, None)


def new_resnet(game, **changes):
    """Its module and its file. No weight is left at a value that would hide a fault."""
    trainable = new_trainable(game, **changes)
    module, draws = trainable.module, torch.Generator().manual_seed(0)
    view = trainable.as_net(trainable.export(module, {}), "new").view_of(game.new_state())
    for weights in module.parameters():
        weights.data += 0.3 * torch.randn(weights.shape, generator=draws) * (weights == 0)
    module(torch.rand(4, *view.shape, generator=draws))  # so that normalising does something
    return module.eval().requires_grad_(False), trainable.export(module, {})
