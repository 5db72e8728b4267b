"""What a net is taught, and the figures that the log shows of it."""

import torch
from torch import Tensor
from torch.nn import functional

from .resnet import Prediction
from .samples import RESULT, VALUE

Figures = dict[str, Tensor]


def plain_losses(
    values: Tensor, logits: Tensor, policies: Tensor, targets: Tensor
) -> tuple[Tensor, Figures]:
    """The loss to descend, and the log's figures, for a net with only a value and a policy."""
    figures = _figures(values, logits, policies, targets)
    return figures["policy"] + 1.5 * (values - targets[:, VALUE]).square().mean(), figures


def resnet_losses(
    guess: Prediction, policies: Tensor, targets: Tensor, ownership: Tensor
) -> tuple[Tensor, Figures]:
    _, lead, short_term, value = targets.unbind(1)
    policy, reply = policies.unbind(1)
    surprise = short_term - guess.short_term
    figures = _figures(guess.value, guess.logits, policies, targets) | {
        "lead": (guess.lead - lead).square().mean(),
        "short_term": surprise.square().mean(),
        "owners": (guess.ownership.flatten(1) - ownership).square().mean(),
    }
    # The optimistic policy learns from the positions that went far better than was foreseen.
    deviations = (surprise / (guess.variance + 1e-4).sqrt()).detach()
    optimism = torch.sigmoid(3 * (deviations - 1.5))
    loss = (
        figures["policy"]
        + 1.5 * functional.binary_cross_entropy_with_logits(guess.value_logit, (value + 1) / 2)
        + 2.0 * figures["lead"]
        + 1.5 * figures["short_term"]
        + 1.5 * figures["owners"]
        + 2.0 * functional.huber_loss(guess.variance, surprise.detach().square(), delta=0.4)
        + 0.15 * _cross_entropy(guess.reply_logits, reply.clamp(min=0)).mean()
        + 0.3 * (optimism * _cross_entropy(guess.optimistic_logits, policy)).mean()
    )
    return loss, figures


def _figures(values: Tensor, logits: Tensor, policies: Tensor, targets: Tensor) -> Figures:
    result = targets[:, RESULT]
    return {
        "value": (values - result).square().mean(),
        "policy": _cross_entropy(logits, policies[:, 0]).mean(),
        "accuracy": (values * result > 0).sum() / (result != 0).sum().clamp(min=1),
    }


def _cross_entropy(logits: Tensor, policies: Tensor) -> Tensor:
    """A move whose target is negative was not on offer."""
    return -(policies.clamp(min=0) * logits.masked_fill(policies < 0, -1e4).log_softmax(1)).sum(1)
