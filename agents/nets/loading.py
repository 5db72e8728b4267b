"""From a name, a path or an object to a `Net`."""

import functools
import os
import re
import sys
from pathlib import Path
from typing import Any

from ..user_agents import blamed_on, import_object
from ..weight_files import SHIPPED
from .net import Net
from .onnx_net import open_onnx
from .views import INPUT_PLANES

SHIPPED_NETS = tuple(INPUT_PLANES)
NET_FILE = "net.onnx"  # in a training run's folder

_IN_CODE = re.compile(r"(?P<source>.+\.py|[\w.]+):(?P<name>[^\W\d][\w.]*)", re.IGNORECASE)


def load_net(source: Any) -> Net:
    """A shipped net ("tictactoe", "go" or "tiny5"), an ONNX file or a training run's folder.

    Also a torch module, or "file.py:Name" for one, or for a class or function that makes one.
    """
    if isinstance(source, Net):
        return source
    if not isinstance(source, str | os.PathLike):
        return _adopt_module(source)
    if source in SHIPPED_NETS:
        return _shipped(source)
    match = _IN_CODE.fullmatch(str(source))
    if match and not os.path.lexists(Path(source).expanduser()):
        return _import_module(match["source"], match["name"])
    path = net_file(source)
    return open_onnx(path, str(path))


def net_file(source: str | os.PathLike[str]) -> Path:
    """The ONNX file behind a shipped name, a path or a training run's folder."""
    if source in SHIPPED_NETS:
        return SHIPPED / f"{source}.onnx"
    path = Path(source).expanduser()
    if not os.path.lexists(path):
        raise ValueError(f"there is no net {path}: name a file, or {', '.join(SHIPPED_NETS)}")
    return path / NET_FILE if path.is_dir() else path


@functools.cache
def _shipped(name: str) -> Net:
    return open_onnx(net_file(name), repr(name))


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
