"""Nets as ONNX files, through torch's own exporter.

It takes seconds, and training exports after every round. So a graph is exported once, and later
only given new weights. They keep their torch names, which the 8-bit runtime and `--start` rely on.
"""

import contextlib
import copy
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

from ..nets.weight_files import LABEL_KEY, make_label
from ..users.loading import locate
from .losses import values_and_logits
from .resnet import Prediction, ResNet

_OPSET = 18  # the lowest that the exporter writes without converting
_TRIAL_SIDES = 5, 6  # the exporter would take equal sides for one, and a side of 1 for fixed
_WRAPPERS = OptimizedModule, nn.DataParallel, nn.parallel.DistributedDataParallel


class PlayOutputs(nn.Module):
    """A module that gives only what play needs of `net`'s outputs, in the order of `names`."""

    def __init__(self, net: nn.Module, actions: int, has_owners: bool = False) -> None:
        super().__init__()
        self.net, self._actions = net, actions
        names = "value", "lead", "logits", "ownership"
        self.names = names[: 3 + has_owners] if isinstance(net, ResNet) else names[::2]

    def forward(self, inputs: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return self.pick(self.net(inputs))

    def pick(self, outputs: Any) -> tuple[torch.Tensor, ...]:
        if isinstance(outputs, Prediction):
            picked = outputs.values, outputs.leads, outputs.logits, outputs.owners
            return picked[: len(self.names)]
        return values_and_logits(outputs, self._actions)


class Exporter:
    """For modules like this one. `pick` turns what it returns into the outputs that are `names`."""

    def __init__(
        self,
        module: nn.Module,
        shape: tuple[int, ...],
        names: Sequence[str],
        pick: Callable[[Any], Sequence[torch.Tensor]],
        input_name: str = "planes",
    ) -> None:
        module = copy.deepcopy(module).cpu().eval()
        module.register_forward_hook(lambda *call: tuple(pick(call[2])))
        axes = {0: torch.export.Dim("batch")}
        if isinstance(module, ResNet) and module.takes_any_size:
            axes |= {2: torch.export.Dim("rows"), 3: torch.export.Dim("columns")}
            shape = shape[0], *_TRIAL_SIDES
        logging.getLogger("torch.onnx").setLevel(logging.ERROR)
        try:
            with (
                warnings.catch_warnings(action="ignore"),
                contextlib.redirect_stderr(io.StringIO()),
            ):
                program = torch.onnx.export(
                    module,
                    (torch.zeros(7, *shape),),
                    input_names=[input_name],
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
