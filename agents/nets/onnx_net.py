"""ONNX files, run by ONNX Runtime on one core."""

from pathlib import Path
from typing import Any

import numpy as np

from ...envs.structs import Array
from ..weight_files import LABEL_KEY, check_size, read_label
from .net import Net
from .views import INPUT_PLANES

MAX_BYTES = 1024 * 2**20
_TYPES = {f"tensor({name})": name for name in ("double", "float16", "bool", "int8", "int64")}


class OnnxModel:
    """A function from a batch to the model's outputs. `source` is a file, or its bytes."""

    def __init__(self, source: Path | bytes, most_inputs: int = 1) -> None:
        import onnxruntime  # slow to import, and most runs need no net

        if isinstance(source, Path):
            check_size(source, MAX_BYTES)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4  # errors are raised, so printing them adds nothing
        try:
            self._session = onnxruntime.InferenceSession(
                source, options, ["CPUExecutionProvider"], enable_fallback=False
            )
        except Exception as error:  # its errors share no base class
            cause = " ".join(str(error).split())[-200:]
            raise ValueError(f"{source!s} is cut off, or is not an ONNX model ({cause})") from None
        self.inputs: list[Any] = self._session.get_inputs()
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map
        if not 1 <= len(self.inputs) <= most_inputs or not all(one.shape for one in self.inputs):
            raise ValueError(f"{source!s} must take a batch of observations, and has other inputs")
        self._types = {one.name: _TYPES.get(one.type, "float32") for one in self.inputs}
        self._takes_one_at_a_time = self.inputs[0].shape[0] == 1
        self._source = source

    def __call__(self, *batches: Array) -> list[Array]:
        if self._takes_one_at_a_time and len(batches[0]) > 1:
            answers = zip(*(self(one[None]) for one in batches[0]), strict=True)
            return [np.concatenate([np.atleast_1d(one) for one in parts]) for parts in answers]
        inputs = zip(self._types.items(), batches, strict=True)
        feed = {name: batch.astype(kind, copy=False) for (name, kind), batch in inputs}
        outputs: list[Array] = self._session.run(None, feed)
        return outputs

    def __reduce__(self) -> tuple[Any, ...]:
        content = self._source if isinstance(self._source, bytes) else self._source.read_bytes()
        return OnnxModel, (content, len(self.inputs))


def open_onnx(source: Path | bytes, name: str) -> Net:
    model = OnnxModel(source)
    if LABEL_KEY not in model.metadata:
        return Net(name, model, {})
    origin = read_label(Path(name), model.metadata[LABEL_KEY], list(INPUT_PLANES))
    shape, planes = model.inputs[0].shape, INPUT_PLANES[origin["net"]]
    if len(shape) != 4 or shape[1] != planes:
        wanted = f"a {origin['net']} net takes (batch, {planes}, height, width)"
        raise ValueError(f"{name} takes the shape {tuple(shape)}, but {wanted}")
    return Net(name, model, origin)
