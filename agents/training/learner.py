"""Gradient steps on the residual net, and the state that a checkpoint must hold."""

import copy
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from ..user_code import describe
from .losses import FIGURES, losses
from .muon import Muon
from .resnet import ResNet
from .samples import Minibatch

LEARNING_RATE = 4e-3
WEIGHT_DECAY = 0.03
_WARM_UP_STEPS = 30
_HALF_RATE_STEPS = 6000  # the rate falls with the root of the steps, so a run needs no set end
_LONGEST_AVERAGE = 500  # steps
_LONGEST_GRADIENT = 3.0


def chosen_device(name: str | None) -> torch.device:
    """By default, a GPU if torch finds one."""
    if name is None:
        return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    try:
        return torch.ones(1, device=name).add(1).cpu().to(name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise ValueError(f"torch cannot use the device {name!r}: {describe(error)[:200]}") from None


class Learner:
    """`average` follows the weights slowly. It is the stronger net, and the one that plays."""

    def __init__(self, net: ResNet, device: torch.device, main_size: int, pace: float) -> None:
        """`pace` multiplies the learning rate."""
        self._main_size, self._pace = main_size, pace
        self._in_bfloat16 = net.kind == "go" and _has_bfloat16(device)
        self.net, self.device, self.steps = net.to(device), device, 0
        self.average = copy.deepcopy(self.net).eval().requires_grad_(False)
        matrices = [value for name, value in net.named_parameters() if name.endswith("matrix")]
        others = [value for name, value in net.named_parameters() if not name.endswith("matrix")]
        self._optimisers: list[torch.optim.Optimizer] = [
            Muon(matrices, WEIGHT_DECAY),
            torch.optim.AdamW(others, weight_decay=WEIGHT_DECAY / 10, fused=True),
        ]

    def learn(self, batches: Iterable[Minibatch], rate_share: float = 1.0) -> dict[str, float]:
        """A step on each batch, at that share of the usual rate. Returns the mean losses."""
        history = []
        for batch in batches:
            self.steps += 1
            history.append(self._step(batch, rate_share))
        return _means(history)

    def assess(self, batches: Iterable[Minibatch]) -> dict[str, float]:
        return _means([self._losses(self.average, batch)[1] for batch in batches])

    def tensors(self) -> dict[str, Tensor]:
        found = {"steps": torch.tensor(self.steps)}
        for prefix, module in (("net", self.net), ("average", self.average)):
            found |= {f"{prefix}/{name}": value for name, value in module.state_dict().items()}
        for number, optimiser in enumerate(self._optimisers):
            for index, state in optimiser.state_dict()["state"].items():
                found |= {f"optimiser{number}/{index}/{key}": one for key, one in state.items()}
        return {name: value.detach().cpu().contiguous() for name, value in found.items()}

    def restore(self, tensors: dict[str, Tensor]) -> None:
        def under(prefix: str) -> dict[str, Tensor]:
            names = [name for name in tensors if name.startswith(prefix)]
            return {name.removeprefix(prefix): tensors[name] for name in names}

        self.steps = int(tensors["steps"])
        for prefix, module in (("net/", self.net), ("average/", self.average)):
            new = module.state_dict()
            module.load_state_dict(
                {key: _grown(old, new[key]) for key, old in under(prefix).items()}
            )
        for number, optimiser in enumerate(self._optimisers):
            state: dict[int, dict[str, Any]] = {}
            for name, value in under(f"optimiser{number}/").items():
                index, key = name.split("/")
                weights = optimiser.param_groups[0]["params"][int(index)]
                state.setdefault(int(index), {})[key] = _grown(value, torch.zeros_like(weights))
            optimiser.load_state_dict({**optimiser.state_dict(), "state": state})

    def _step(self, batch: Minibatch, rate_share: float) -> Tensor:
        rate = rate_share * self._pace * LEARNING_RATE * min(self.steps / _WARM_UP_STEPS, 1)
        rate /= (1 + 3 * self.steps / _HALF_RATE_STEPS) ** 0.5
        # Other sizes borrow the main size's normalisation, as they will in play.
        self.net.train(batch.planes.shape[-1] == self._main_size)
        loss, figures = self._losses(self.net, batch)
        self.net.zero_grad()
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(self.net.parameters(), _LONGEST_GRADIENT)
        for optimiser in self._optimisers:
            optimiser.param_groups[0]["lr"] = rate
            optimiser.step()
        self._update_average()
        return figures

    def _losses(self, net: ResNet, batch: Minibatch) -> tuple[Tensor, Tensor]:
        planes, *targets = (torch.from_numpy(one).to(self.device) for one in batch)
        return losses(net(planes, self._in_bfloat16), *targets)

    @torch.no_grad()
    def _update_average(self) -> None:
        share = 1 / min(1 + self.steps / 20, _LONGEST_AVERAGE)
        pairs = zip(self.average.state_dict().values(), self.net.state_dict().values(), strict=True)
        for slow, fast in pairs:
            if slow.is_floating_point():
                slow.lerp_(fast, share)


def _has_bfloat16(device: torch.device) -> bool:
    is_nvidia = device.type == "cuda" and bool(torch.version.cuda)
    return is_nvidia and torch.cuda.get_device_capability(device) >= (8, 0)


def _grown(stored: Tensor, new: Tensor) -> Tensor:
    """Format 1 has fewer outputs. Those that it lacks start as in `new`."""
    return torch.cat([stored, new[len(stored) :].cpu()]) if stored.ndim else stored


def _means(rows: list[Tensor]) -> dict[str, float]:
    return dict(zip(FIGURES, torch.stack(rows).mean(0).tolist(), strict=True)) if rows else {}
