"""Nets as ONNX files, through torch's own exporter.

It takes seconds, and training exports after every round. So a graph is exported once, and later
only given new weights. They keep their torch names, which the 8-bit runtime and `--start` rely on.
"""

import contextlib
import copy
import functools
import io
import logging
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import onnx
import torch
from onnx import helper, numpy_helper
from onnxscript.optimizer import fold_constants, remove_unused_nodes
from torch import nn
from torch._dynamo import OptimizedModule

from ..nets.function_net import as_outputs
from ..nets.views import INPUT_PLANES
from ..nets.weight_files import LABEL_KEY, make_label
from ..users.loading import locate
from .resnet import ResNet

_OPSET = 18  # the lowest that the exporter writes without converting
_WRAPPERS = OptimizedModule, nn.DataParallel, nn.parallel.DistributedDataParallel


class Exporter:
    """For modules like this one. `pick` turns what it returns into the outputs that are `names`."""

    def __init__(
        self,
        module: nn.Module,
        shape: tuple[int, ...],
        names: Sequence[str] = ("value", "logits"),
        pick: Callable[[Any], Sequence[torch.Tensor]] | None = None,
        has_any_size: bool = False,
    ) -> None:
        module = copy.deepcopy(module).cpu().eval()
        module.register_forward_hook(lambda *call: tuple((pick or values_and_logits)(call[2])))
        size = torch.export.Dim("size")
        axes = {0: torch.export.Dim("batch")} | ({2: size, 3: size} if has_any_size else {})
        logging.getLogger("torch.onnx").setLevel(logging.ERROR)
        try:
            with (
                warnings.catch_warnings(action="ignore"),
                contextlib.redirect_stderr(io.StringIO()),
            ):
                program = torch.onnx.export(
                    module,
                    (torch.zeros(7, *shape),),
                    input_names=["observations" if pick is None else "planes"],
                    output_names=names,
                    dynamic_shapes=[axes],
                    opset_version=_OPSET,
                    optimize=False,  # that would fold the weights together
                    verbose=False,
                )
        except torch.onnx.OnnxExporterError as error:
            cause = locate(error.__cause__ or error)
            raise ValueError(
                f"torch cannot export {type(module).__name__} to ONNX: {cause}"
            ) from error
        assert program is not None
        # This folds no weights, but settles types and shapes. Until then, ONNX Runtime cannot fuse
        # a convolution that has no bias with its normalisation, and runs at half the speed.
        fold_constants(program.model, should_fold=lambda _: False)
        remove_unused_nodes(program.model)
        self._model = program.model_proto
        graph = self._model.graph
        del graph.value_info[:]
        for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
            part.ClearField("metadata_props")  # they hold paths of the machine

    def write(self, module: nn.Module, kind: str, origin: dict[str, Any]) -> bytes:
        model = with_weights(self._model, module)
        helper.set_model_props(model, {LABEL_KEY: make_label(kind, origin)})
        return bytes(model.SerializeToString())


def with_weights(model: onnx.ModelProto, module: nn.Module) -> onnx.ModelProto:
    model, weights = copy.deepcopy(model), module.state_dict()
    for stored in model.graph.initializer:
        if stored.name in weights:
            array = weights[stored.name].detach().cpu().numpy()
            stored.CopyFrom(numpy_helper.from_array(array, stored.name))
    return model


def unwrapped(net: Any) -> Any:
    """The module inside `torch.compile` and `DataParallel`, which has the same weights."""
    while isinstance(net, _WRAPPERS):
        (net,) = net.children()
    for name, part in net.named_modules() if isinstance(net, nn.Module) else ():
        if isinstance(part, (torch.jit.ScriptModule, *_WRAPPERS)):
            what = f"the net's part {name!r}" if name else "the net"
            maker = "torch.jit" if isinstance(part, torch.jit.ScriptModule) else "its wrapper"
            advice = f"give the plain module that {maker} was given"
            raise ValueError(
                f"{what} is a {type(part).__name__}, which torch cannot export: {advice}"
            )
    return net


def values_and_logits(answer: Any) -> tuple[torch.Tensor, torch.Tensor]:
    """Of shape (n,) and (n, actions), in whichever order a user's module gave them."""
    values, logits = sorted(as_outputs(answer), key=lambda one: one.shape[1:].numel())[:2]
    return values.reshape(-1), logits


def export_resnet(net: ResNet, origin: dict[str, Any]) -> bytes:
    shape = len(net.blocks), len(net.stem.matrix)
    return _resnet_exporter(net.kind, *shape).write(net, net.kind, origin)


@functools.cache
def _resnet_exporter(kind: str, blocks: int, channels: int) -> Exporter:
    is_go = kind == "go"
    names = ("value", "lead", "logits", "ownership")[: 3 + is_go]
    with torch.random.fork_rng([]):
        net, side = ResNet(kind, blocks, channels), 9 if is_go else 3
    shape = INPUT_PLANES[kind], side, side
    return Exporter(net, shape, names, lambda prediction: prediction[: len(names)], is_go)


@torch.no_grad()
def restore_resnet(net: nn.Module, exported: bytes) -> None:
    """Give a new `net` the weights that `export_resnet` wrote for one of its shape, or smaller.

    Added channels and blocks keep their random weights, but nothing hears them yet: the answers
    are the same as before.
    """
    stored = {one.name: one for one in onnx.load_from_string(exported).graph.initializer}
    for name, tensor in net.state_dict().items():
        if name.startswith("blocks.") and f"blocks.{name.split('.')[1]}.first.matrix" not in stored:
            if name.endswith("second.norm.weight"):
                tensor.zero_()
        elif tensor.is_floating_point():
            if name not in stored:
                raise ValueError(f"the net to start from has no {name}")
            _embed(name, torch.tensor(numpy_helper.to_array(stored[name])), tensor)


def _embed(name: str, old: torch.Tensor, new: torch.Tensor) -> None:
    if old.ndim != new.ndim or any(map(int.__gt__, old.shape, new.shape)):
        raise ValueError(f"the net to start from has no {name} that fits {tuple(new.shape)}")
    if name.endswith("matrix"):
        old, new = old.view(len(old), 9, -1), new.view(len(new), 9, -1)
    new[: len(old)] = 0
    new[tuple(map(slice, old.shape))] = old
