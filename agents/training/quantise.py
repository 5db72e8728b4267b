"""An 8-bit copy of a residual net, which a CPU runs up to three times as fast, for self-play."""

import logging
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import onnx
import onnxruntime
from onnxruntime import quantization

from ...envs.structs import Array
from .export import INPUT, TRUNK


class _Examples(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, planes: Array) -> None:
        self._batches = iter([{INPUT: planes}])

    def get_next(self) -> dict[str, Array] | None:
        return next(self._batches, None)


def quantise(exported: bytes, planes: Array) -> bytes:
    """`planes` are typical positions, which set each layer's range.

    The first layer and the heads stay as they are: they are cheap, and they count the komi.
    """
    with tempfile.TemporaryDirectory() as folder, _without_advice():
        folded, small = Path(folder, "folded.onnx"), Path(folder, "small.onnx")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = str(folded)
        onnxruntime.InferenceSession(exported, options, ["CPUExecutionProvider"])
        nodes = [node.name for node in onnx.load(folded).graph.node]
        quantization.quantize_static(
            folded,
            small,
            _Examples(planes),
            quant_format=quantization.QuantFormat.QOperator,
            per_channel=True,
            reduce_range=True,  # full weights overflow on processors without VNNI
            activation_type=quantization.QuantType.QUInt8,
            nodes_to_quantize=[name for name in nodes if name.startswith(TRUNK)],
        )
        return small.read_bytes()


@contextmanager
def _without_advice() -> Iterator[None]:
    """The quantiser logs the same suggestions on every call."""
    previous = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        yield
    finally:
        logging.disable(previous)
