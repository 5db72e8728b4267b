"""ONNX files, run by ONNX Runtime on one core."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from ...envs.compiling.structs import Array
from .onnx_file import OnnxFile


class OnnxModel:
    """A function from a batch to the model's outputs."""

    def __init__(self, source: OnnxFile | Path | bytes, most_inputs: int = 1) -> None:
        import onnxruntime  # slow to import, and most runs need no net

        if os.environ.get("ORT_DISABLE_TELEMETRY") == "1":  # it may have been imported before Jigo
            onnxruntime.disable_telemetry_events()
        file = source if isinstance(source, OnnxFile) else OnnxFile(source)
        name = file.source if isinstance(file.source, Path) else "the net"
        self.source = file.whole()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4  # errors are raised, so printing them adds nothing
        try:
            self._session = onnxruntime.InferenceSession(
                self.source, options, ["CPUExecutionProvider"], enable_fallback=False
            )
        except Exception as error:  # its errors share no base class
            cause = " ".join(str(error).split())[-200:]
            raise ValueError(f"{name} is cut off, or is not an ONNX model ({cause})") from None
        self.inputs: list[Any] = self._session.get_inputs()
        if not 1 <= len(self.inputs) <= most_inputs or not all(one.shape for one in self.inputs):
            raise ValueError(f"{name} must take a batch of observations, and has other inputs")
        self._types = {one.name: _element_type(one.type, name) for one in self.inputs}
        batch_size = self.inputs[0].shape[0]
        self._fixed_size: int | None = batch_size if isinstance(batch_size, int) else None

    def __call__(self, *batches: Array) -> list[Array]:
        count, size = len(batches[0]), self._fixed_size
        if not size or size == count:
            return self._run(batches)
        # The last batch is filled up with positions from the first.
        rows = np.arange(-(-count // size) * size).reshape(-1, size) % count
        answers = zip(*(self._run([one[some] for one in batches]) for some in rows), strict=True)
        return [np.concatenate([np.atleast_1d(one) for one in parts])[:count] for parts in answers]

    def _run(self, batches: Any) -> list[Array]:
        inputs = zip(self._types.items(), batches, strict=True)
        feed = {name: batch.astype(kind, copy=False) for (name, kind), batch in inputs}
        outputs: list[Array] = self._session.run(None, feed)
        return outputs

    def __reduce__(self) -> tuple[Any, ...]:
        return OnnxModel, (self.source, len(self.inputs))


def _element_type(described: str, name: Path | str) -> str:
    """NumPy's name for ONNX Runtime's, such as "tensor(uint8)"."""
    kind = described.removeprefix("tensor(").removesuffix(")")
    kind = "float32" if kind == "float" else kind
    if kind not in np.sctypeDict or np.dtype(kind).kind not in "biuf":
        raise ValueError(f"{name} takes {described}, which is no array of NumPy's numbers")
    return kind
