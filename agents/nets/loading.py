"""From a name, a path or an object to a `Net`."""

import functools
import inspect
import os
import re
import sys
from pathlib import Path
from typing import Any

from ...envs import State
from ...envs.catalogue import SHIPPED_GAMES, shipped_name
from ...envs.compiling.kernels import IS_JIT_OFF
from ...envs.layouts import LAYOUTS
from ...envs.shapes import MAX_ACTIONS
from ...envs.support.checks import one_of, true_or_false, whole_number
from ..users.loading import blamed_on, import_object
from .function_net import FunctionModel
from .net import OBSERVING, RESNET, TINY5, Net
from .onnx_file import OnnxFile
from .onnx_net import OnnxModel
from .tiny5 import COLOURS, Tiny5Model
from .views import PLANES, net_kind
from .weight_files import LABEL_KEY, SHIPPED, read_label

SHIPPED_NETS = ("go", *sorted(file.stem for file in SHIPPED.glob("*.onnx")))
PRECISIONS = ("auto", "int8", "float32")
NET_FILE = "net.onnx"  # in a training run's folder
KEPT_NETS = "nets"  # a folder there, with a net for every few rounds

_IN_CODE = re.compile(r"(?P<source>.+\.py|[\w.]+):(?P<name>[^\W\d][\w.]*)", re.IGNORECASE)


def load_net(
    source: Any,
    precision: str | None = "auto",
    observation: str | None = None,
    any_game: bool = False,
) -> Net:
    """Load a net, which gives `values` of shape (n,) in [-1, 1], and may add `logits` (n, actions).

    Args:
        source: A shipped name such as "go-1", an ONNX file, a training folder, a torch module, any
            function of a float32 NumPy batch, or "file.py:Name" for what makes one of those.
        precision: "float32" runs Jigo's residual nets on ONNX Runtime, and not in 8 bits.
        observation: The layout that it takes: "channels_last", "channels_first" or "flat". It
            is needed if the net accepts several, and answers differently in them. "planes"
            gives it what the game's hook `write_planes` writes.
        any_game: Whether a net from `train` may play under other rules or observations.

    Raises:
        ValueError: If there is no such net, or it cannot run so.

    Examples:
        >>> load_net("go-1").precision
        'int8'
    """
    precision = "auto" if precision is None else precision
    one_of("precision", precision, PRECISIONS)
    net = _load(source, precision)
    if precision not in ("auto", net.precision):
        raise ValueError(f"{net!r} runs only in {net.precision}: leave precision out")
    net = net.for_any_game() if true_or_false("any_game", any_game) else net
    if observation is None:
        return net
    one_of("observation", observation, (*LAYOUTS, PLANES))
    return net.with_layout(observation)


class ChosenNet:
    """An agent's `net`, or else the one shipped for the game."""

    def __init__(
        self, source: Any, precision: str | None, observation: str | None, any_game: bool
    ) -> None:
        is_shipped = isinstance(source, str) and source in ("", *SHIPPED_NETS)
        self._source, self._precision = source, precision
        if not is_shipped:
            self._source = load_net(source, precision, observation, any_game)
        elif source or precision not in ("auto", None) or observation or any_game:
            load_net(source or "go", precision, observation, any_game)  # refuses what it lacks

    def for_state(self, state: State) -> Net:
        if isinstance(self._source, Net):
            return self._source
        if not (name := self._source or default_net(state)):
            raise ValueError("no net is shipped for these rules: give your own with net=")
        return load_net(name, self._precision)


def default_net(state: State) -> str | None:
    """A net on a game's own planes plays it under any options, and another under the usual ones."""
    game = getattr(state, "game", None)
    name = shipped_name(game)
    name = net_kind(state) or (name if name and game == SHIPPED_GAMES[name].kind() else None)
    return SHIPPED_GAMES[name].net if name else None


def net_file(source: str | os.PathLike[str]) -> Path:
    """The ONNX file behind a shipped name, a path or a training run's folder."""
    if source in SHIPPED_NETS:
        return SHIPPED / f"{frozen_name(source)}.onnx"
    path = Path(source).expanduser()
    if not os.path.lexists(path):
        raise ValueError(f"there is no net {path}: name a file, or {', '.join(SHIPPED_NETS)}")
    return path / NET_FILE if path.is_dir() else path


def is_training_folder(thing: Any) -> bool:
    """`Path.is_file` would raise for a spec that is too long to be a name."""
    is_path = isinstance(thing, str | os.PathLike)
    return is_path and os.path.isfile(Path(thing, NET_FILE).expanduser())  # noqa: PTH113


def frozen_name(name: Any) -> Any:
    """What "go" stands for today. Any other name stands for itself."""
    return SHIPPED_GAMES[name].net if name == "go" else name


def open_net(source: Path | bytes, name: str, precision: str = "auto") -> Net:
    file = OnnxFile(source)
    if LABEL_KEY not in file.metadata:
        return Net(name, OnnxModel(file), {})
    kinds = [*SHIPPED_GAMES, TINY5, RESNET, OBSERVING]
    origin = read_label(Path(name), file.metadata[LABEL_KEY], kinds)
    kind, shape = origin["net"], file.input_shape()
    if kind in (RESNET, OBSERVING):
        one_of(f"the observation in {name}", origin.get("observation"), (*LAYOUTS, PLANES))
    if kind == OBSERVING:
        return Net(name, OnnxModel(file), origin)
    planes, passes = origin.get("planes", COLOURS), origin.get("passes", 0)
    if kind in SHIPPED_GAMES:
        shapes = SHIPPED_GAMES[kind].kind().shapes()
        planes, passes = shapes.planes, len(shapes.board.passes)
    if len(shape) != 4 or shape[1] != planes:
        wanted = f"a {kind} net takes (batch, {planes}, height, width)"
        raise ValueError(f"{name} takes the shape {shape}, but {wanted}")
    if kind == TINY5:
        return Net(name, Tiny5Model(OnnxModel(file)), origin)
    # Another tool may have rewritten the graph, and kept its label.
    is_exact = precision == "float32" or IS_JIT_OFF
    if is_exact or "stem.matrix" not in (tensors := file.tensors()):
        return Net(name, OnnxModel(file), origin)
    from .int8.model import Int8Model

    try:
        passes = whole_number("its passes", passes, 0, MAX_ACTIONS)
        model = Int8Model(tensors, planes, passes, corrects=bool(origin.get("corrects_rounding")))
        return Net(name, model, origin, "int8")
    except ValueError as error:
        raise ValueError(f"{name} cannot run in 8 bits: {error}") from None


def _load(source: Any, precision: str) -> Net:
    if isinstance(source, Net):
        return source
    if not isinstance(source, str | os.PathLike):
        return _adopt(source)
    if source in SHIPPED_NETS:
        return _shipped(frozen_name(source), precision)
    match = _IN_CODE.fullmatch(str(source))
    if match and not os.path.lexists(Path(source).expanduser()):
        return _adopt(import_net(match["source"], match["name"]))
    path = net_file(source)
    return open_net(path, str(path), precision)


@functools.cache
def _shipped(name: str, precision: str) -> Net:
    return open_net(net_file(name), repr(name), precision)


def _is_module(thing: Any) -> bool:
    torch = sys.modules.get("torch")  # whoever has a module has imported it
    return torch is not None and isinstance(thing, torch.nn.Module)


def import_net(source: str, name: str) -> Any:
    """A module or a function of a batch. Whatever needs no argument is called, to make one."""
    found = import_object(source, name)
    if _is_module(found) or not (inspect.isclass(found) or _needs_no_argument(found)):
        return found
    with blamed_on(f"{name}()"):
        return found()


def _needs_no_argument(function: Any) -> bool:
    try:
        inspect.signature(function).bind()
    except (TypeError, ValueError):
        return False
    return True


def _adopt(net: Any) -> Net:
    name = getattr(net, "__name__", type(net).__name__)
    if _is_module(net):
        from .torch_net import TorchModel

        return Net(name, TorchModel(net), {})
    if inspect.isclass(net) or not callable(net):
        found = f"the class {name}: give an object of it" if inspect.isclass(net) else name
        raise ValueError(f"a net is a name, a path, a torch module or a function, not {found}")
    return Net(name, FunctionModel(net), {})
