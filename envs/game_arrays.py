"""Many games, held in arrays with a row for each. Nothing here checks an action."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from . import stepping
from .compiling.methods import is_compiled
from .compiling.structs import Array
from .declared import layout_of
from .game import Game, IllegalMove, State
from .hooks import Hooks
from .move_log import MoveLog
from .plain_game import PlainHooks, cells
from .state import RulesState, bound_rules, continued, follows_its_rules, kernel_arrays
from .stepping import Rows
from .support.checks import whole_number
from .support.threads import share_out, split

MAX_GAMES = 2**24
_FIRST_EPISODE = -1  # in `began`


class GameArrays:
    """`games` has the one game that all play, or one for each. `firsts` are where they begin.

    In a call, `chosen` flags the games that it is about.
    """

    def __init__(
        self, games: Sequence[Game], count: int, threads: int, firsts: Sequence[State] = ()
    ) -> None:
        self.game, self.count = games[0], whole_number("the number of games", count, 1, MAX_GAMES)
        self.parts = split(self.count, threads)
        self._starts, self._firsts = [game.new_state() for game in games], list(firsts)
        self.example, states = self._starts[0], [*self._starts, *firsts]
        self._observation, self.actions = self.example.observe(0), len(self.example.legal_mask())
        self.layout = layout_of(self.example)
        self.is_plain = not all(map(follows_its_rules, states))
        self.rules = self._bound_rules()
        if not self.is_plain and any(
            _kernel_key(one) != _kernel_key(self.example) for one in states
        ):
            raise ValueError("the games of a batch must be of one kind and size")
        self._head_start = max(len(state.moves) for state in states)
        self.log = MoveLog(count, self.actions)
        self.everyone, self.nobody = np.ones(count, np.bool_), np.zeros(count, np.bool_)
        starts, start_histories = self._arrays(self._starts)
        positions, histories = self._arrays(firsts or self._starts[:1], count, self.log.room)
        self.rows = Rows(
            positions,
            histories,
            np.full(count, _FIRST_EPISODE),
            np.resize(np.array([one.to_play for one in firsts or self._starts], np.int8), count),
            np.zeros((count, self.actions), np.bool_),
            np.empty(count, np.uint32),
            starts,
            start_histories,
        )

    @property
    def to_play(self) -> Array:
        return self.rows.to_play

    def restart(self, chosen: Array) -> None:
        self._share(stepping.restart, chosen, self.log.clock)

    def flag_illegal(self, actions: Array, chosen: Array, illegal: Array) -> int:
        """Returns how many there are. An action that is out of range is illegal."""
        return sum(self._share(stepping.flag_illegal, actions, chosen, illegal))

    def play(self, actions: Array, chosen: Array, rewards: Array, done: Array) -> None:
        """Where a game ends, set `done` and the mover's reward. Elsewhere leave both alone."""
        moves = self._next_row()
        moves[:], self.log.clock = 0, self.log.clock + 1
        self._share(stepping.play, actions, chosen, rewards, done, moves)

    def observe(
        self, players: Array, chosen: Array, ended: Array, observations: Array, masks: Array
    ) -> None:
        """The masks are those of the side to move, and all zero in the games that have `ended`."""
        self._share(stepping.observe, players, chosen, ended, observations, masks)

    def step(self, actions: Array, rewards: Array, done: Array, observations: Array) -> None:
        """Play, restart and observe every game, or raise `IllegalMove`. It trusts `rows.masks`."""
        moves = self._next_row()
        for index in share_out(stepping.note_moves, self.parts, self.rows.masks, actions, moves):
            if index >= 0:
                raise self.refusal(index, actions[index])
        self.log.clock += 1
        self._share(stepping.step, moves, self.log.clock, rewards, done, observations)

    def draw_actions(self, chosen: Array, rng: Array, actions: Array) -> None:
        """Uniformly among the legal ones."""
        stepping.draw_actions(self.rules, self.rows, chosen, rng, actions, 0, self.count)

    def state(self, index: int) -> State:
        rows, began = self.rows, int(self.rows.began[index])
        is_first = self._firsts and began == _FIRST_EPISODE
        origin = self._firsts[index] if is_first else self._starts[index % len(self._starts)]
        if self.is_plain:
            return cast(State, rows.positions[index].state.copy())
        entries, position = self.log.since(began)[:, index], rows.positions[index:][:1]
        moves = entries[entries > 0] - 1
        return continued(cast(RulesState, origin), moves.tolist(), position, rows.histories[index])

    def refusal(self, index: int, action: int) -> IllegalMove:
        """Why the action is illegal, in a single game's words."""
        error = IllegalMove("the rules do not allow it", f"action {action}")
        try:
            if 0 <= action < self.actions or not self.is_plain:
                self.state(index).play(int(action))
        except IllegalMove as own:
            error = own
        return IllegalMove(error.reason, f"in game {index}, {error.move or action}")

    def new_observations(self) -> tuple[Array, Array]:
        """Room for observations and masks."""
        observations = np.empty((self.count, *self._observation.shape), self._observation.dtype)
        return observations, np.empty((self.count, self.actions), np.bool_)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"rules": None}

    def __setstate__(self, fields: dict[str, Any]) -> None:
        vars(self).update(fields)
        self.rules = self._bound_rules()

    def _bound_rules(self) -> Hooks:
        return (
            PlainHooks(self.example)
            if self.is_plain
            else bound_rules(cast(RulesState, self.example))
        )

    def _share(self, kernel: Any, *arrays: Any) -> list[Any]:
        return share_out(kernel, self.parts, self.rules, self.rows, *arrays)

    def _arrays(self, states: Sequence[Any], count: int = 0, room: int = 0) -> tuple[Array, Array]:
        """Positions and histories. One state is repeated `count` times."""
        count = count or len(states)
        if self.is_plain:
            return cells(list(states) * (count // len(states))), np.zeros((count, 0), np.int64)
        parts = [kernel_arrays(state, 0) for state in states]
        width = max(len(history) for _, history in parts)
        histories = np.zeros(
            (count, width and width + room + (self._head_start + 1) * bool(room)), "i8"
        )
        positions = np.empty(count, parts[0][0].dtype)
        for index, (position, history) in enumerate(parts):
            rows = slice(index, None, len(parts))
            positions.view(np.uint8).reshape(count, -1)[rows] = position.view(np.uint8)
            histories[rows, : len(history)] = history
        return positions, histories

    def _next_row(self) -> Array:
        """Of the log, with which the histories grow."""
        room, histories = self.log.room, self.rows.histories
        row = self.log.next_row(self.rows.began)
        if self.log.room > room and histories.size:
            histories = np.pad(histories, ((0, 0), (0, self.log.room - room)))
            self.rows = self.rows._replace(histories=histories)
        return row


def as_actions(actions: Any, count: int) -> Array:
    """Lists, and arrays or CPU tensors of any integer type, as what the kernels take."""
    array = np.asarray(actions)
    if array.shape != (count,) or array.dtype.kind not in "iu":
        found = f"{array.dtype} of shape {array.shape}"
        raise ValueError(f"actions must be integers of shape ({count},), not {found}")
    return np.array(array, np.int64, order="C", copy=None if array.flags.writeable else True)


def _kernel_key(state: Any) -> object:
    """Games share a kernel if they share this."""
    prepared = state._prepared
    code = type(prepared.rules) if is_compiled(prepared.rules) else state.game
    return prepared.shapes, code
