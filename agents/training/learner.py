"""Gradient steps on a net, and the state that a checkpoint must hold."""

import copy
import math
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from ..users.loading import describe, locate
from .export import values_and_logits
from .losses import Figures, plain_losses, resnet_losses
from .muon import Muon
from .resnet import Convolution, ResNet
from .samples import Minibatch

WEIGHT_DECAY = 0.03
_WARM_UP_STEPS = 30
_HALF_RATE_STEPS = 6000  # the rate falls with the root of the steps, so a run needs no set end
_LONGEST_AVERAGE = 500  # steps
_LONGEST_GRADIENT = 3.0


def chosen_device(name: str | None) -> torch.device:
    """By default CUDA, if torch finds it. On MPS, batch norm fails in channels-last memory."""
    chosen = name or ("cuda" if torch.cuda.is_available() else "cpu")
    try:
        # A device may be listed, and even add, where its driver or its libraries cannot learn.
        board = torch.ones(1, 1, 3, 3, device=chosen, requires_grad=True)
        loss = torch.conv2d(board, board).flatten(1).mm(board[0, 0, :1]).sum()
        torch.autograd.grad(loss, board)[0].cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = f"torch cannot use the device {chosen!r}: {describe(error)[:200]}"
        raise ValueError(f"{cause}. To do without it, give the device cpu") from None
    return board.device


class Learner:
    """`average` follows the weights slowly. It is the stronger net, and the one that plays."""

    def __init__(
        self, net: nn.Module, device: torch.device, main_actions: int, rate: float
    ) -> None:
        """`main_actions` tells the main size of board from any others."""
        self._main_actions, self._rate = main_actions, rate
        self._in_bfloat16 = getattr(net, "kind", None) == "go" and _has_bfloat16(device)
        self.net, self.device, self.steps = net.to(device), device, 0
        self.average = copy.deepcopy(self.net).eval().requires_grad_(False)
        # Not such constants as a mask of minus infinity, of which a mean would make NaN.
        self._changing = [
            name
            for name, one in self.net.state_dict().items()
            if one.is_floating_point() and not one.isinf().any()
        ]
        matrices = [part.matrix for part in net.modules() if isinstance(part, Convolution)]
        others = [one for one in net.parameters() if not any(one is two for two in matrices)]
        can_fuse = device.type in ("cpu", "cuda")
        self._optimisers: list[torch.optim.Optimizer] = [
            *([Muon(matrices, WEIGHT_DECAY)] if matrices else []),
            torch.optim.AdamW(others, weight_decay=WEIGHT_DECAY / 10, fused=can_fuse),
        ]

    def learn(self, batches: Iterable[Minibatch], rate_share: float = 1.0) -> dict[str, float]:
        """A step on each batch, at that share of the usual rate. Returns the mean losses."""
        history = []
        for batch in batches:
            self.steps += 1
            history.append(self._step(batch, rate_share))
        weights = self.net.state_dict()
        _check_finite("weights", (weights[name].isfinite().all() for name in self._changing))
        return _means(history)

    def assess(self, batches: Iterable[Minibatch]) -> dict[str, float]:
        with torch.no_grad():
            return _means([self._losses(self.average, batch)[1] for batch in batches])

    def tensors(self) -> dict[str, Tensor]:
        found = {"steps": torch.tensor(self.steps)}
        for prefix, module in (("net", self.net), ("average", self.average)):
            found |= {f"{prefix}/{name}": value for name, value in module.state_dict().items()}
        for number, optimiser in enumerate(self._optimisers):
            for index, state in optimiser.state_dict()["state"].items():
                found |= {f"optimiser{number}/{index}/{key}": one for key, one in state.items()}
        return {name: value.detach().cpu().contiguous().clone() for name, value in found.items()}

    def restore(self, tensors: dict[str, Tensor]) -> None:
        def under(prefix: str) -> dict[str, Tensor]:
            names = [name for name in tensors if name.startswith(prefix)]
            return {name.removeprefix(prefix): tensors[name] for name in names}

        self.steps = int(tensors["steps"])
        for prefix, module in (("net/", self.net), ("average/", self.average)):
            new = module.state_dict()
            module.load_state_dict(
                {key: self._grown(old, new[key]) for key, old in under(prefix).items()}
            )
        for number, optimiser in enumerate(self._optimisers):
            state: dict[int, dict[str, Any]] = {}
            for name, value in under(f"optimiser{number}/").items():
                index, key = name.split("/")
                weights = optimiser.param_groups[0]["params"][int(index)]
                value = self._grown(value, torch.zeros_like(weights))
                if value.shape == weights.shape:  # a fused step needs the weights' order in memory
                    value = torch.empty_like(weights).copy_(value)
                state.setdefault(int(index), {})[key] = value
            optimiser.load_state_dict({**optimiser.state_dict(), "state": state})

    def _step(self, batch: Minibatch, rate_share: float) -> Figures:
        rate = rate_share * self._rate * min(self.steps / _WARM_UP_STEPS, 1)
        rate /= (1 + 3 * self.steps / _HALF_RATE_STEPS) ** 0.5
        # Other sizes borrow the main size's normalisation, as they will in play.
        self.net.train(batch.policies.shape[-1] == self._main_actions)
        loss, figures = self._losses(self.net, batch)
        self.net.zero_grad()
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(self.net.parameters(), _LONGEST_GRADIENT)
        for optimiser in self._optimisers:
            optimiser.param_groups[0]["lr"] = rate
            optimiser.step()
        self._update_average()
        return figures

    def _losses(self, net: nn.Module, batch: Minibatch) -> tuple[Tensor, Figures]:
        inputs, policies, targets, ownership = (
            torch.from_numpy(one).to(self.device) for one in batch
        )
        if isinstance(net, ResNet):
            loss, figures = resnet_losses(
                net(inputs, self._in_bfloat16), policies, targets, ownership
            )
        else:
            try:
                answer = values_and_logits(net(inputs))
            except Exception as error:
                raise ValueError(f"in training, the net raised {locate(error)}") from error
            loss, figures = plain_losses(*answer, policies, targets)
        return loss, {name: figure.detach() for name, figure in figures.items()}

    def _grown(self, stored: Tensor, new: Tensor) -> Tensor:
        """In format 1 the residual net has fewer outputs. Those that it lacks start as in `new`."""
        can_grow = stored.ndim and isinstance(self.net, ResNet)
        return torch.cat([stored, new[len(stored) :].cpu()]) if can_grow else stored

    @torch.no_grad()
    def _update_average(self) -> None:
        share = 1 / min(1 + self.steps / 20, _LONGEST_AVERAGE)
        slow, fast = self.average.state_dict(), self.net.state_dict()
        for name in self._changing:
            slow[name].lerp_(fast[name], share)


def _has_bfloat16(device: torch.device) -> bool:
    is_nvidia = device.type == "cuda" and bool(torch.version.cuda)
    return is_nvidia and torch.cuda.get_device_capability(device) >= (8, 0)


def _means(rows: list[Figures]) -> dict[str, float]:
    names = rows[0] if rows else ()
    means = {name: torch.stack([row[name] for row in rows]).mean().item() for name in names}
    _check_finite("loss", map(math.isfinite, means.values()))
    return means


def _check_finite(part: str, answers: Iterable[object]) -> None:
    if not all(answers):
        advice = "try a lower learning rate, or look for a root or a logarithm of 0"
        raise ValueError(f"the net's {part} became NaN, so the round is not saved: {advice}")
