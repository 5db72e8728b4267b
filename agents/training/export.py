"""Our nets as ONNX files.

The graphs are written out here because torch's exporter takes seconds, and training exports after
every round. Tests compare each graph with its module. A residual net's file holds its tensors under
their torch names, so that training can go on from it; ONNX Runtime folds them as it loads.
"""

from typing import Any

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import nn

from ..nets.int8.weights import LEAD, PASS, REFERENCE_SIZE, VALUE
from ..nets.views import INPUT_PLANES
from ..nets.weight_files import LABEL_KEY, make_label
from .resnet import Block, Convolution, ResNet

INPUT = "planes"
_AXES = {"logits": ("actions",), "ownership": ("size", "size")}  # of outputs, after the batch
_OPSET, _IR_VERSION = 17, 8


class Graph:
    """Each method adds to the graph, and returns the name of its result."""

    def __init__(self, module: nn.Module) -> None:
        self._names = {id(one): name for name, one in module.state_dict(keep_vars=True).items()}
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def add(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"{operator}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [name], name, **attributes))
        return name

    def constant(self, value: Any) -> str:
        array = value.detach().cpu().numpy() if isinstance(value, torch.Tensor) else value
        name = self._names.get(id(value), f"constant_{len(self._constants)}")
        self._constants.append(numpy_helper.from_array(array, name))
        return name

    def layer(self, layer: nn.Conv2d | nn.Linear, planes: str) -> str:
        weights = self.constant(layer.weight), self.constant(layer.bias)
        if isinstance(layer, nn.Linear):
            return self.add("Gemm", planes, *weights, transB=1)
        return self.add("Conv", planes, *weights)

    def pick(self, table: str, index: int | list[int]) -> str:
        return self.add("Gather", table, self.constant(np.array(index, np.int64)), axis=1)

    def to_bytes(self, kind: str, outputs: dict[str, str], origin: dict[str, Any]) -> bytes:
        side = {"go": "size", "tictactoe": 3, "tiny5": 5}[kind]
        shape: list[Any] = ["batch", INPUT_PLANES[kind], side, side]
        names = [helper.make_node("Identity", [found], [name]) for name, found in outputs.items()]
        shapes = {name: ["batch", *_AXES.get(name, ())] for name in outputs}
        graph = helper.make_graph(
            self._nodes + names,
            kind,
            [helper.make_tensor_value_info(INPUT, TensorProto.FLOAT, shape)],
            [
                helper.make_tensor_value_info(name, TensorProto.FLOAT, shapes[name])
                for name in shapes
            ],
            self._constants,
        )
        opsets = [helper.make_opsetid("", _OPSET)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)
        helper.set_model_props(model, {LABEL_KEY: make_label(kind, origin)})
        return bytes(model.SerializeToString())


def export_resnet(net: ResNet, origin: dict[str, Any]) -> bytes:
    graph = Graph(net)
    add = graph.add

    def mean(planes: str) -> str:
        return add("Flatten", add("GlobalAveragePool", planes))

    trunk = add("Relu", _convolution(graph, net.stem, INPUT))
    for block in net.blocks:
        assert isinstance(block, Block)
        inner = _convolution(graph, block.first, trunk)
        if block.overview is not None:
            inner = add("Add", inner, graph.layer(block.overview, add("GlobalAveragePool", trunk)))
        trunk = add(
            "Relu", add("Add", _convolution(graph, block.second, add("Relu", inner)), trunk)
        )

    points = graph.layer(net.points, trunk)
    size = add("Cast", add("Shape", INPUT, start=3), to=TensorProto.FLOAT)
    scale = add("Div", size, graph.constant(np.array(REFERENCE_SIZE, np.float32)))
    features = mean(add("Relu", graph.layer(net.features, trunk)))
    ownership = add("Tanh", graph.pick(points, 1))
    summary = (
        features,
        add("Sub", add("Mul", features, scale), features),
        add("Mul", mean(add("Unsqueeze", ownership, graph.constant(np.array([1])))), size),
        mean(INPUT),
    )
    hidden = add("Relu", graph.layer(net.hidden, add("Concat", *summary, axis=1)))
    scalars = graph.layer(net.scalars, hidden)
    squashed, logits = add("Tanh", scalars), add("Flatten", graph.pick(points, 0))
    outputs = {"value": graph.pick(squashed, VALUE), "lead": graph.pick(squashed, LEAD)}
    outputs["logits"] = logits
    if net.kind == "go":
        outputs["logits"] = add("Concat", logits, graph.pick(scalars, [PASS]), axis=1)
        outputs["ownership"] = ownership
    return graph.to_bytes(net.kind, outputs, origin)


def _convolution(graph: Graph, layer: Convolution, planes: str) -> str:
    norm, shape = layer.norm, np.array([len(layer.matrix), 3, 3, -1], np.int64)
    filters = graph.add("Reshape", graph.constant(layer.matrix), graph.constant(shape))
    planes = graph.add(
        "Conv", planes, graph.add("Transpose", filters, perm=[0, 3, 1, 2]), pads=[1] * 4
    )
    statistics = map(graph.constant, (norm.weight, norm.bias, norm.running_mean, norm.running_var))
    return graph.add("BatchNormalization", planes, *statistics, epsilon=norm.eps)


@torch.no_grad()
def restore_resnet(net: ResNet, exported: bytes) -> None:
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
