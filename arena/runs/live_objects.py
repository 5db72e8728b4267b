"""A live object's state, as a hash of all that is sent to a referee."""

import hashlib
import platform
import sys
import types
from importlib import metadata
from typing import Any

from ...agents.nets.net import Net
from ...agents.users.scope import Scope
from ...agents.users.sending import Packer, is_sent_whole
from .fingerprints import OBJECT_PREFIX, Hashes

# Of a class: what only says where it was written, or repeats its code.
_INCIDENTAL = {"__doc__", "__module__", "__dict__", "__weakref__", "__firstlineno__", "_abc_impl"}
_INCIDENTAL |= {"__annotations__", "__slotnames__", "__dataclass_fields__", "__dataclass_params__"}


def hash_state(agent: Any) -> Hashes:
    """Empty if it has none. It is named by the versions of Python and Jigo that it holds for."""
    python = ".".join(platform.python_version_tuple()[:2])
    try:
        return {f"{OBJECT_PREFIX}Python {python}, Jigo {metadata.version('jigo')}": _hash(agent)}
    except Exception:
        return {}


def _hash(thing: Any) -> str:
    digest = hashlib.sha256()
    _Hasher(types.SimpleNamespace(write=digest.update), 4).dump(thing)
    return digest.hexdigest()


class _Hasher(Packer):
    """Its output is only hashed. Real pickles hold addresses, paths, lines and random names."""

    def persistent_id(self, thing: Any) -> Any:
        if type(thing) is str:  # or the bytes would depend on which equal strings are one object
            return int.from_bytes(b"\1" + thing.encode(errors="backslashreplace"))
        return sorted(map(_hash, thing)) if type(thing) in (set, frozenset) else None

    def reducer_override(self, thing: Any) -> Any:
        parts = _parts_of(thing)
        if parts is None:
            return super().reducer_override(thing)
        return list, (), None, iter(parts)


def _parts_of(thing: Any) -> list[Any] | None:
    if isinstance(thing, types.CodeType):
        return [thing.co_code, thing.co_consts, thing.co_names]
    if isinstance(thing, types.FunctionType) and is_sent_whole(thing):
        code, scope = thing.__code__, thing.__globals__
        constants = [None if one is thing.__doc__ else one for one in code.co_consts]
        used = [scope[name] for name in sorted(_names_in(code) & scope.keys())]
        cells = [cell.cell_contents for cell in thing.__closure__ or ()]
        defaults = thing.__defaults__, thing.__kwdefaults__
        return [code.co_code, constants, code.co_names, *defaults, vars(thing), cells, used]
    if isinstance(thing, type) and is_sent_whole(thing):
        members = {name: one for name, one in vars(thing).items() if name not in _INCIDENTAL}
        return [thing.__bases__, members]
    if isinstance(thing, Scope):
        return []
    if isinstance(thing, Net):
        return [thing.source, thing.precision, vars(thing).get("_layout")]
    if type(thing).__module__.startswith("jigo.") and hasattr(thing, "made_from"):
        return [thing.made_from]  # `reset` replaces all else
    torch = sys.modules.get("torch")
    if torch is not None and isinstance(thing, torch.Tensor):
        return [tuple(thing.shape), thing.detach().cpu().double().numpy().tobytes()]
    if callable(thing) and hasattr(thing, "py_func"):  # Numba's, with a random name
        return [thing.py_func]
    return None


def _names_in(code: types.CodeType) -> set[str]:
    inner = (_names_in(one) for one in code.co_consts if isinstance(one, types.CodeType))
    return set(code.co_names).union(*inner)
