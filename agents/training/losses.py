"""What a net is taught, and the figures that the log shows of it."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from ..nets.function_net import as_outputs
from .recipe import Recipe
from .resnet import Prediction
from .samples import Minibatch

Figures = dict[str, Tensor]

_USUAL = Recipe()


def default_loss(outputs: Any, batch: Minibatch, recipe: Recipe = _USUAL) -> Tensor:
    """The loss that `train` descends unless it is given another, which may add to this one.

    Args:
        outputs: All that the net returned.
        batch: The positions and their targets.
        recipe: Its `value_loss`, `value_weight` and `extra_weight` count.

    Examples:
        >>> def loss(outputs, batch):
        ...     return default_loss(outputs, batch, Recipe(value_weight=3.0))
        >>> net = train(TicTacToe(), out="runs/keen", rounds=2, games=8, loss=loss)
    """
    values, logits = values_and_logits(outputs, batch.policies.shape[1])
    is_ours = isinstance(outputs, Prediction)
    if is_ours and recipe.value_loss == "cross-entropy":
        chances = (batch.values + 1) / 2
        value = functional.binary_cross_entropy_with_logits(outputs.value_logits, chances)
    else:
        value = functional.mse_loss(values, batch.values)
    loss = _cross_entropy(logits, batch.policies, batch.masks).mean() + recipe.value_weight * value
    if is_ours and recipe.extra_weight:
        return loss + recipe.extra_weight * _extra_loss(outputs, batch)
    return loss


@torch.no_grad()
def figures_of(outputs: Any, batch: Minibatch) -> Figures:
    values, logits = values_and_logits(outputs, batch.policies.shape[1])
    return {
        "value": functional.mse_loss(values, batch.results),
        "policy": _cross_entropy(logits, batch.policies, batch.masks).mean(),
        "accuracy": (values * batch.results > 0).sum() / (batch.results != 0).sum().clamp(min=1),
    }


def values_and_logits(answer: Any, actions: int) -> tuple[Tensor, Tensor]:
    """Of all that a module gave, the first of shape (n,) or (n, 1), and the first (n, actions)."""
    outputs = as_outputs(answer)
    values = next(one for one in outputs if one.shape[1:] in ((), (1,)))
    logits = next(one for one in outputs if one.shape[1:] == (actions,) and one is not values)
    return values.reshape(-1), logits


def _extra_loss(guess: Prediction, batch: Minibatch) -> Tensor:
    surprise = batch.short_values - guess.short_values
    # The optimistic policy learns from the positions that went far better than was foreseen.
    deviations = (surprise / (guess.variances + 1e-4).sqrt()).detach()
    optimism = torch.sigmoid(3 * (deviations - 1.5))
    optimistic = optimism * _cross_entropy(guess.optimistic_logits, batch.policies, batch.masks)
    loss: Tensor = (
        2.0 * functional.mse_loss(guess.leads, batch.leads)
        + 1.5 * surprise.square().mean()
        + 2.0 * functional.huber_loss(guess.variances, surprise.detach().square(), delta=0.4)
        + 0.15 * functional.cross_entropy(guess.reply_logits, batch.replies)
        + 0.3 * optimistic.mean()
    )
    if batch.owners.shape[1]:
        return loss + 1.5 * functional.mse_loss(guess.owners.flatten(1), batch.owners)
    return loss


def _cross_entropy(logits: Tensor, policies: Tensor, masks: Tensor) -> Tensor:
    return -(policies * logits.masked_fill(~masks, -1e4).log_softmax(1)).sum(1)
