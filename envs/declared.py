"""What a state's game has declared, whether it is `Rules` or a Python object."""

import functools
import re
import reprlib
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .binding import marked_hooks
from .compiling.methods import game_kernel
from .compiling.structs import Array, duplicate
from .game import State, legal_actions
from .hooks import STATE_HOOKS, Hooks
from .shapes import Shapes
from .state import Prepared, RulesState, bound_rules, follows_its_rules, kernel_arrays

_Names = dict[str, set[int]]
_SPELLINGS: list[Callable[[str], str]] = [
    str.strip,
    lambda name: re.sub(r"[\s,-]", "", name).lower(),
]
_KEPT_NAMES = weakref.WeakKeyDictionary[Prepared, list[_Names]]()


def find_hook(state: State, name: str) -> Callable[..., Any] | None:
    """The marked method, bound to the game or to a plain state."""
    if isinstance(state, RulesState):
        owner, marked = state.game, state._prepared.hooks if follows_its_rules(state) else {}
    else:
        owner, marked = state, state_hooks(type(state))
    return functools.partial(marked[name], owner) if name in marked else None


def state_hooks(kind: type) -> dict[str, Any]:
    return marked_hooks(kind, STATE_HOOKS)


def shapes_of(state: State) -> Shapes | None:
    if follows_its_rules(state):
        return state._prepared.shapes
    declared = find_hook(state, "shapes")
    return declared() if declared else None


def layout_of(state: State) -> str | None:
    """That of its observations, if the game says."""
    shapes = shapes_of(state)
    return shapes.layout if shapes else None


def passes_of(state: State) -> Sequence[int]:
    shapes = shapes_of(state)
    return shapes.board.passes if shapes and shapes.board else ()


def planes_of(state: RulesState) -> Array:
    """What the hook `write_planes` writes."""
    shapes, (position, history) = state._prepared.shapes, kernel_arrays(state, 0)
    planes = np.zeros((shapes.planes, *shapes.sides), np.float32)
    _write_planes(bound_rules(state), position, planes, history, duplicate(position))
    return planes


def action_name(state: State, action: int) -> str:
    if isinstance(state, RulesState):
        return str(state.game.action_name(action))
    name = find_hook(state, "action_name")
    return str(name(action)) if name else f"action {action}"


def parse_action(state: State, text: str) -> int:
    """The action with that name. Case and spacing matter only in a tie.

    Without a board, on which a number might mean a column, it may be the action's number.
    """
    for spell, table in zip(_SPELLINGS, _tables_of_names(state), strict=True):
        found = table.get(spell(text), set())
        if len(found) > 1:
            found = found & set(legal_actions(state))
        if len(found) == 1:
            return min(found)
    shapes = shapes_of(state)
    if re.fullmatch(r"[0-9]{1,9}", text.strip()) and not (shapes and shapes.board):
        return int(text)
    examples = [action_name(state, one) for one in (legal_actions(state) or _named(state))[:3]]
    raise ValueError(f"{reprlib.repr(text)} is not a move, such as {' or '.join(examples)}")


def _named(state: State) -> Sequence[int]:
    """A Python object names only its legal actions."""
    return range(len(state.legal_mask())) if isinstance(state, RulesState) else legal_actions(state)


def _tables_of_names(state: State) -> list[_Names]:
    """One for each spelling. Those of `Rules` hold in every position, and so are kept."""
    if follows_its_rules(state) and state._prepared in _KEPT_NAMES:
        return _KEPT_NAMES[state._prepared]
    shapes, actions = shapes_of(state), _named(state)
    names = [(action_name(state, action), action) for action in actions]
    if shapes and shapes.board:  # the game may have names of its own as well
        names += [(shapes.board.action_name(action), action) for action in actions]
    tables: list[_Names] = [{} for _ in _SPELLINGS]
    for spell, table in zip(_SPELLINGS, tables, strict=True):
        for name, action in names:
            table.setdefault(spell(name), set()).add(action)
    if follows_its_rules(state):
        _KEPT_NAMES[state._prepared] = tables
    return tables


@game_kernel
def _write_planes(
    rules: Hooks, positions: Array, planes: Array, history: Array, scratch: Array
) -> None:
    rules.write_planes(positions[0], planes, history, scratch[0])
