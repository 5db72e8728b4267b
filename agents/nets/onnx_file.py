"""What an ONNX file holds, apart from running it: metadata, tensors and weights kept beside it."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...envs.compiling.structs import Array
from .weight_files import check_size

MAX_BYTES = 1024 * 2**20  # with the files that hold its weights


class OnnxFile:
    """`source` is a path, or the bytes of a whole model."""

    def __init__(self, source: Path | bytes) -> None:
        import onnx  # slow to import, and most runs need no net
        from google.protobuf.message import DecodeError

        if isinstance(source, Path):
            check_size(source, MAX_BYTES)
        self.source = source
        self._content = source if isinstance(source, bytes) else source.read_bytes()
        try:
            self._model = onnx.ModelProto.FromString(self._content)
        except DecodeError:  # ONNX Runtime has a format of its own, and else says what is wrong
            self._model = onnx.ModelProto()
        self.metadata = {entry.key: entry.value for entry in self._model.metadata_props}
        if isinstance(source, Path) and (locations := set(_data_locations(self._model))):
            self._take_in_data(source, locations)

    def tensors(self) -> dict[str, Array]:
        from onnx import numpy_helper

        return {one.name: numpy_helper.to_array(one) for one in self._model.graph.initializer}

    def input_shape(self) -> tuple[int | str, ...]:
        inputs = self._model.graph.input
        axes = inputs[0].type.tensor_type.shape.dim if inputs else ()
        return tuple(axis.dim_param or axis.dim_value for axis in axes)

    def whole(self) -> bytes:
        """The model in one piece, as it can be sent to another process."""
        return self._content

    def _take_in_data(self, path: Path, locations: set[str]) -> None:
        import onnx

        size = len(self._content)
        try:
            for location in locations:
                # Opened by Python, so that a tournament learns to hash the file and to send it.
                with (path.parent / location).open("rb") as file:
                    size += os.fstat(file.fileno()).st_size
            if size > MAX_BYTES:
                raise ValueError(f"they are over the limit of {MAX_BYTES // 2**20:,} MB")
            onnx.load_external_data_for_model(self._model, str(path.parent))
        except (OSError, ValueError, onnx.checker.ValidationError) as error:
            raise ValueError(f"cannot read the weights that {path} names: {error}") from None
        self._content = self._model.SerializeToString()


def _data_locations(message: Any) -> Iterator[str]:
    """Tensors may lie in attributes, subgraphs and functions as well as in the graph."""
    if message.DESCRIPTOR.name == "TensorProto":
        yield from (entry.value for entry in message.external_data if entry.key == "location")
        return
    for field, value in message.ListFields():
        if field.message_type is not None:
            for part in [value] if hasattr(value, "ListFields") else value:
                yield from _data_locations(part)
