"""Gradient steps on a net, and the state that a checkpoint must hold."""

import copy
import functools
import math
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch
from torch import Tensor, nn

from ..nets.torch_net import on_device
from ..users.loading import locate
from .devices import has_bfloat16, seeded
from .losses import Figures, default_loss, figures_of
from .optimizers import StoredOptimizer, recipe_optimizers
from .recipe import Recipe
from .resnet import ResNet
from .samples import Minibatch

Loss = Callable[[Any, Minibatch], Any]
MakeOptimizer = Callable[[Iterator[nn.Parameter]], Any]

_AVERAGED_SHARE = 1 / 20  # of the steps so far


class Learner:
    """Trains a module in place, on the device where it is.

    Args:
        net: The module.
        recipe: Its fields from `value_loss` to `average_steps` count.
        loss: As in `train`.
        optimizer: As in `train`.

    Attributes:
        average: A copy that follows the weights slowly. It is the stronger net, which plays.
        steps: How many it has taken.

    Examples:
        >>> with TrainingRun(TicTacToe(), out="runs/parts") as run:
        ...     Learner(run.module, run.recipe).steps
        0
    """

    def __init__(
        self,
        net: nn.Module,
        recipe: Recipe,
        loss: Loss | None = None,
        optimizer: MakeOptimizer | None = None,
    ) -> None:
        for name, one in (given := {"loss": loss, "optimizer": optimizer}).items():
            if not (one is None or callable(one)):
                raise ValueError(f"{name} must be a function, not {one!r:.80}")
        self.net, self.recipe, self.steps = net, recipe, 0
        self.was_given = {name for name, one in given.items() if one is not None}
        self.loss = None if loss is default_loss else loss
        self.loss_name = getattr(loss, "__name__", type(loss).__name__) if self.loss else ""
        self.average = copy.deepcopy(net).eval().requires_grad_(False)
        self._device = next(net.parameters()).device
        made = [optimizer(net.parameters())] if optimizer else recipe_optimizers(net, recipe)
        self._optimizers = [StoredOptimizer(one) for one in made]
        self._kinds = [type(one).__name__ for one in made]
        self.optimizer_name = self._kinds[0] if optimizer else ""
        if optimizer:  # a user's may train other tensors than the recipe's of that kind
            self._kinds += [
                str([*one.shape]) for group in made[0].param_groups for one in group["params"]
            ]
        # Not such constants as a mask of minus infinity, of which a mean would make NaN.
        self._averaged = [
            (one, net.get_submodule(name.rpartition(".")[0]), name.rpartition(".")[2])
            for name, one in (*self.average.named_parameters(), *self.average.named_buffers())
            if one.is_floating_point() and not one.isinf().any()
        ]

    def learn(
        self, batches: Iterable[Minibatch], rate_share: float = 1.0, seed: int = 0
    ) -> dict[str, float]:
        """A step on each of the `batches`, at `rate_share` of the rate. Returns the mean losses.

        `seed` is for what the net or the loss draws, such as dropout.
        """
        history = []
        with seeded(seed, self._device):
            for batch in batches if self._device.type == "cpu" else _drawn_ahead(batches):
                history.append(self._step(batch, rate_share))
                self._update_average()
        weights = (getattr(part, name) for _, part, name in self._averaged)
        _check_finite("weights", (one.isfinite().all() for one in weights))
        return _means(history)

    def assess(self, batches: Iterable[Minibatch]) -> dict[str, float]:
        """The mean losses of the average on the `batches`."""
        with torch.no_grad():
            return _means([figures_of(*self._ask(self.average, batch)) for batch in batches])

    def try_out(self, batch: Minibatch) -> None:
        """Refuse a loss that cannot work, and leave no trace."""
        with seeded(0, self._device):
            self._loss(*self._ask(copy.deepcopy(self.net).train(), batch))

    def state(self) -> tuple[dict[str, Tensor], dict[str, Any]]:
        """Its tensors, and all else as JSON holds it."""
        tensors, others = {"steps": torch.tensor(self.steps)}, {"optimisers": self._kinds}
        for prefix, module in (("net", self.net), ("average", self.average)):
            tensors |= {f"{prefix}/{name}": value for name, value in module.state_dict().items()}
        for number, optimizer in enumerate(self._optimizers):
            for whole, part in zip((tensors, others), optimizer.state(), strict=True):
                whole |= {f"optimiser{number}/{name}": one for name, one in part.items()}  # type: ignore[operator]
        copies = {name: one.detach().cpu().contiguous().clone() for name, one in tensors.items()}
        return copies, others

    def restore(self, stored: dict[str, Any]) -> None:
        """From both parts of `state`. Another kind of optimiser starts afresh."""

        def under(prefix: str) -> dict[str, Any]:
            names = [name for name in stored if name.startswith(prefix)]
            return {name.removeprefix(prefix): stored[name] for name in names}

        self.steps = int(stored["steps"])
        self.net.load_state_dict(under("net/"))
        self.average.load_state_dict(under("average/"))
        if stored["optimisers"] == self._kinds:
            for number, optimizer in enumerate(self._optimizers):
                optimizer.restore(under(f"optimiser{number}/"))

    def _step(self, batch: Minibatch, rate_share: float) -> Figures:
        recipe, self.steps = self.recipe, self.steps + 1
        rate_share *= min(self.steps / max(recipe.ramp_steps, 1), 1)
        rate_share /= (1 + 3 * self.steps / (recipe.half_rate_steps or math.inf)) ** 0.5
        # Other sizes borrow the main size's normalisation, as they will in play.
        self.net.train(not batch.is_variant)
        outputs, batch = self._ask(self.net, batch)
        loss, terms = self._loss(outputs, batch)
        self.net.zero_grad()
        torch.autograd.backward(loss)
        if recipe.max_gradient:
            nn.utils.clip_grad_norm_(self.net.parameters(), recipe.max_gradient)
        for optimizer in self._optimizers:
            optimizer.step(rate_share)
        return figures_of(outputs, batch) | terms

    def _ask(self, net: nn.Module, batch: Minibatch) -> tuple[Any, Minibatch]:
        batch = batch.converted(functools.partial(on_device, device=self._device))
        if isinstance(net, ResNet):
            return net(batch.inputs, has_bfloat16(self._device)), batch
        try:
            return net(batch.inputs), batch
        except Exception as error:
            raise ValueError(f"in training, the net raised {locate(error)}") from error

    def _loss(self, outputs: Any, batch: Minibatch) -> tuple[Tensor, Figures]:
        """The sum to descend, and what the log is to show of it."""
        function = self.loss or functools.partial(default_loss, recipe=self.recipe)
        try:
            answer = function(outputs, batch)
        except Exception as error:
            raise ValueError(f"the loss raised {locate(error)}") from error
        terms = answer if isinstance(answer, dict) else {"": answer}
        are_numbers = all(isinstance(one, Tensor) and one.numel() == 1 for one in terms.values())
        if not (are_numbers and any(one.requires_grad for one in terms.values())):
            wanted = "a tensor of one number that depends on the net, or a dictionary of them"
            raise ValueError(f"the loss must return {wanted}, not {answer!r:.200}")
        loss = torch.stack([one.reshape(()) for one in terms.values()]).sum()
        shown = {f"{name} loss".strip(): one.detach().sum() for name, one in terms.items()}
        return loss, shown | {"loss": loss.detach()}

    @torch.no_grad()
    def _update_average(self) -> None:
        share = 1 / min(1 + self.steps * _AVERAGED_SHARE, self.recipe.average_steps)
        for slow, part, name in self._averaged:
            slow.lerp_(getattr(part, name), share)  # a forward pass may have replaced a buffer


def _drawn_ahead(batches: Iterable[Minibatch]) -> Iterator[Minibatch]:
    """Drawing a batch takes as long as a GPU's step."""
    with ThreadPoolExecutor(1) as thread:
        draw = functools.partial(thread.submit, next, iter(batches), None)
        coming = draw()
        while (batch := coming.result()) is not None:
            coming = draw()
            yield batch


def _means(rows: list[Figures]) -> dict[str, float]:
    names = {name: None for row in rows for name in row}
    columns = {name: [row[name] for row in rows if name in row] for name in names}
    means = {name: torch.stack(column).mean().item() for name, column in columns.items()}
    _check_finite("loss", map(math.isfinite, means.values()))
    return means


def _check_finite(part: str, answers: Iterable[object]) -> None:
    if not all(answers):
        advice = "try a lower learning rate, or look for a root or a logarithm of 0"
        raise ValueError(f"the net's {part} became NaN, so the round is not saved: {advice}")
