"""What the PettingZoo and Gymnasium adapters do alike: spaces, starts and endings."""

from typing import Any

import numpy as np
from gymnasium import spaces

from ..declared import layout_of, shapes_of
from ..game import Game, IllegalMove, Outcome, State, replay
from ..layouts import LAYOUTS, lay_out
from ..rules import Rules
from ..state import RulesState
from ..support.checks import one_of

ILLEGAL_MOVE = "illegal move"


def count_actions(game: Game) -> int:
    return len(game.new_state().legal_mask())


def has_picture(game: Game) -> bool:
    """Drawing one to find out would slow the making of every environment."""
    state = game.new_state()
    if isinstance(state, RulesState) and type(state).picture is RulesState.picture:
        draws_its_own = type(state.game).to_picture is not Rules.to_picture
        return draws_its_own or state._prepared.shapes.board is not None
    return hasattr(state, "picture")


def make_observation_space(game: Game, layout: str = "dict") -> spaces.Space[Any]:
    one_of("observation", layout, ("dict", *LAYOUTS))
    state = game.new_state()
    planes, shapes = (
        state.observe(0),
        game.shapes() if isinstance(game, Rules) else shapes_of(state),
    )
    low: Any = 0
    high: Any = 1
    if shapes and shapes.observation_range:
        low, high = shapes.observation_range
    elif planes.dtype != np.bool_:
        low, high = -np.inf, np.inf
        if np.issubdtype(planes.dtype, np.integer):
            low, high = np.iinfo(planes.dtype).min, np.iinfo(planes.dtype).max
    if layout != "dict":
        shape = lay_out(planes[None], layout, layout_of(state)).shape[1:]
        return spaces.Box(low, high, shape, np.float32)
    observations: dict[str, spaces.Space[Any]] = {
        "observation": spaces.Box(low, high, planes.shape, planes.dtype.type),
        "action_mask": spaces.Box(0, 1, (count_actions(game),), np.int8),
    }
    return spaces.Dict(observations)


def starting_state(game: Game, options: dict[str, Any] | None) -> State:
    """The state that `reset(options={"moves": [...]})` asks for."""
    moves = options.get("moves") if options else None
    if moves is None:
        return game.new_state()
    if isinstance(moves, str | bytes) or not np.iterable(moves):
        raise ValueError(f"options['moves'] must be a list of actions, not {moves!r}")
    state = replay(game, moves)
    if state.outcome is not None:
        raise ValueError(f"options['moves'] leaves no game to play ({state.outcome.reason})")
    return state


def final_info(outcome: Outcome) -> dict[str, Any]:
    return {"reason": outcome.reason, "margin": outcome.margin}


def illegal_move_info(error: IllegalMove) -> dict[str, Any]:
    return {"reason": ILLEGAL_MOVE, "margin": 0.0, "cause": str(error)}


def mask_warning(error: IllegalMove) -> str:
    return (
        f"{error}, so the learner loses. Is the mask forgotten? Choose actions within "
        "action_masks(); with MaskablePPO, give them to predict() too."
    )
