"""Lets a class with a `cached_property` be pickled whole, as a script's game is for a referee."""

import copyreg
import functools
import sys
from typing import Any


def _without_its_lock(cached: "functools.cached_property[Any]") -> tuple[Any, ...]:
    return functools.cached_property, (cached.func,), {"attrname": cached.attrname}


if sys.version_info < (3, 12):  # later ones have no lock
    copyreg.pickle(functools.cached_property, _without_its_lock)
