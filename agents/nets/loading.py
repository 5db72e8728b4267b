"""From a name, a path or an object to a `Net`."""

import functools
import os
import re
import sys
from pathlib import Path
from typing import Any

from ...envs.checks import one_of
from ..user_code import blamed_on, import_object
from .defaults import GO_NETS, PRECISIONS, current_defaults
from .net import Net
from .onnx_file import OnnxFile
from .onnx_net import OnnxModel
from .views import INPUT_PLANES
from .weight_files import LABEL_KEY, SHIPPED, read_label

SHIPPED_NETS = ("go", *GO_NETS, "tictactoe", "tiny5")
NET_FILE = "net.onnx"  # in a training run's folder

_IN_CODE = re.compile(r"(?P<source>.+\.py|[\w.]+):(?P<name>[^\W\d][\w.]*)", re.IGNORECASE)


def load_net(source: Any, precision: str | None = None) -> Net:
    """A shipped net, such as "go" or "go-1", an ONNX file or a training run's folder.

    Also a torch module, or "file.py:Name" for one, or for a class or function that makes one.
    Jigo's residual nets run in 8 bits unless `precision` is "float32". Others run as they are.
    """
    precision = current_defaults().precision if precision is None else precision
    one_of("precision", precision, PRECISIONS)
    net = _load(source, precision)
    if precision not in ("auto", net.precision):
        raise ValueError(f"{net!r} runs only in {net.precision}: leave precision out")
    return net


def net_file(source: str | os.PathLike[str]) -> Path:
    """The ONNX file behind a shipped name, a path or a training run's folder."""
    if source in SHIPPED_NETS:
        return SHIPPED / f"{frozen_name(source)}.onnx"
    path = Path(source).expanduser()
    if not os.path.lexists(path):
        raise ValueError(f"there is no net {path}: name a file, or {', '.join(SHIPPED_NETS)}")
    return path / NET_FILE if path.is_dir() else path


def frozen_name(name: Any) -> Any:
    """What "go" stands for today. Any other name stands for itself."""
    return current_defaults().go if name == "go" else name


def open_net(source: Path | bytes, name: str, precision: str = "auto") -> Net:
    file = OnnxFile(source)
    if LABEL_KEY not in file.metadata:
        return Net(name, OnnxModel(file), {})
    origin = read_label(Path(name), file.metadata[LABEL_KEY], list(INPUT_PLANES))
    kind, shape = origin["net"], file.input_shape()
    if len(shape) != 4 or shape[1] != INPUT_PLANES[kind]:
        wanted = f"a {kind} net takes (batch, {INPUT_PLANES[kind]}, height, width)"
        raise ValueError(f"{name} takes the shape {shape}, but {wanted}")
    # Another tool may have rewritten the graph, and kept its label.
    if precision == "float32" or "stem.matrix" not in (tensors := file.tensors()):
        return Net(name, OnnxModel(file), origin)
    from .int8.model import Int8Model

    try:
        return Net(name, Int8Model(tensors, INPUT_PLANES[kind], kind == "go"), origin, "int8")
    except ValueError as error:
        raise ValueError(f"{name} cannot run in 8 bits: {error}") from None


def _load(source: Any, precision: str) -> Net:
    if isinstance(source, Net):
        return source
    if not isinstance(source, str | os.PathLike):
        return _adopt_module(source)
    if source in SHIPPED_NETS:
        return _shipped(frozen_name(source), precision)
    match = _IN_CODE.fullmatch(str(source))
    if match and not os.path.lexists(Path(source).expanduser()):
        return _import_module(match["source"], match["name"])
    path = net_file(source)
    return open_net(path, str(path), precision)


@functools.cache
def _shipped(name: str, precision: str) -> Net:
    return open_net(net_file(name), repr(name), precision)


def _is_module(thing: Any) -> bool:
    torch = sys.modules.get("torch")  # whoever has a module has imported it
    return torch is not None and isinstance(thing, torch.nn.Module)


def _import_module(source: str, name: str) -> Net:
    found = import_object(source, name)
    if not _is_module(found):
        with blamed_on(f"{name}()"):
            found = found()
    return _adopt_module(found)


def _adopt_module(module: Any) -> Net:
    if not _is_module(module):
        raise ValueError(f"a net is a name, a path or a torch module, not {type(module).__name__}")
    from .torch_net import TorchModel

    return Net(type(module).__name__, TorchModel(module), {})
