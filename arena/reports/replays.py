"""A run's games as frames, since the report's page has no rules to replay them by."""

import contextlib
from typing import Any

from ...envs import Game, State
from ...envs.state import RulesState
from ..viewing.looks import board_of, frame_of, shown_name

MOST_DRAWN = 1_000_000  # positions, at about 20 microseconds each
_MOST_KEPT, _LARGEST_KEPT = 200_000, 256  # frames that may come again; bytes of a position

# A move's name and its cells, then either the cells that changed with their values, or the text.
Frame = tuple[str, tuple[int, ...], tuple[int, ...] | str]


class Replayer:
    def __init__(self, game: Game) -> None:
        self._game, self._board, self._left = game, board_of(game), MOST_DRAWN
        self._kept: dict[tuple[bytes, int], Frame] = {}
        self.start = frame_of(self._board, game.new_state())

    def frames(self, moves: list[int]) -> list[Frame] | None:
        """None once it has drawn its fill, or if the moves are not this game's."""
        with contextlib.suppress(ValueError):
            return self._frames(moves) if self._left > 0 else None
        return None

    def _frames(self, moves: list[int]) -> list[Frame]:
        state, frames = self._game.new_state(), []
        before: Any = self.start
        for action in moves:
            if (key := _key(state, action)) in self._kept:
                state.play(action)
                frames.append(self._kept[key])
                before = None
                continue
            before, name = before or frame_of(self._board, state), shown_name(state, action)
            state.play(action)
            frames.append(_change(name, before, before := frame_of(self._board, state)))
            self._left -= 1
            if key[0] and len(self._kept) < _MOST_KEPT:
                self._kept[key] = frames[-1]
        return frames


def _key(state: State, action: int) -> tuple[bytes, int]:
    is_small = isinstance(state, RulesState) and state._position.itemsize <= _LARGEST_KEPT
    return state._position.tobytes() if is_small else b"", action  # type: ignore[attr-defined]


def _change(name: str, before: dict[str, Any], after: dict[str, Any]) -> Frame:
    if "grid" not in after:
        return name, (), after["text"]
    cells = enumerate(zip(before["grid"], after["grid"], strict=True))
    changes = (one for cell, (old, new) in cells if old != new for one in (cell, new))
    return name, tuple(after["last"]), tuple(changes)
