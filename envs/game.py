"""What every two-player game offers to environments, agents and the arena."""

import inspect
import operator
import reprlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

RESIGNATION = "resignation"  # as the reason why a game ended

Mask = NDArray[np.bool_]
Observation = dict[str, NDArray[Any]]


class IllegalMove(ValueError):
    """A move that the rules refuse. The state it was offered to is unchanged.

    Args:
        reason: Why it is refused. It is also an attribute.
        move: The move's name, for the message.

    Examples:
        >>> print(IllegalMove("the column is full", "column 3"))
        column 3 is illegal: the column is full
    """

    def __init__(self, reason: str, move: str | None = None) -> None:
        super().__init__(reason, move)
        self.reason = reason
        self.move = move

    def __str__(self) -> str:
        return f"{self.move} is illegal: {self.reason}" if self.move else self.reason


class Resignation(Exception):
    """Raised by an agent's `act` to give up the game. That is a loss, and no fault.

    Examples:
        >>> def despair(seen):
        ...     raise Resignation
        >>> pair = evaluate(TicTacToe(), despair, games=2)
        >>> pair.losses, pair.forfeits
        (2, 0)
    """


@dataclass(frozen=True)
class Outcome:
    """How a game ended.

    Attributes:
        winner: 0 for the first player, 1 for the second, or None for a draw.
        reason: Such as "two passes".
        margin: The first player's lead, in the game's own points.

    Examples:
        >>> state = Go(5).new_state()
        >>> state.play(25)
        >>> state.play(25)
        >>> state.outcome
        Outcome(winner=1, reason='two passes', margin=-7.5)
    """

    winner: int | None
    reason: str
    margin: float = 0.0


class State(Protocol):
    """One game in progress. Players are 0, who moves first, and 1.

    Examples:
        >>> state = TicTacToe().new_state()
        >>> state.play(4)
        >>> state.to_play, state.moves, int(state.legal_mask().sum()), state.observe(1).shape
        (1, [4], 8, (3, 3, 2))
    """

    @property
    def to_play(self) -> int:
        """The player to move, 0 or 1."""

    @property
    def moves(self) -> Sequence[int]:
        """The actions played so far."""

    @property
    def outcome(self) -> Outcome | None:
        """None until the game is over."""

    def legal_mask(self) -> Mask:
        """Shape (actions,), bool: the legal actions. There are none once the game is over."""

    def play(self, action: int) -> None:
        """Play `action`, an integer, or raise `IllegalMove` and change nothing."""

    def observe(self, player: int) -> NDArray[Any]:
        """The position as `player`'s network would see it."""

    def copy(self) -> Self:
        """A state that shares nothing with this one."""


class Game(Protocol):
    """A set of rules for two players, with no chance and nothing hidden.

    Any object with `new_state` is one. Write [Rules][jigo.envs.Rules] to have it compiled.

    Examples:
        >>> class FromTheCentre:
        ...     def new_state(self):
        ...         state = Go(5).new_state()
        ...         state.set_up(black=[12])
        ...         return state
        >>> check_game(FromTheCentre(), games=2)
    """

    def new_state(self) -> State:
        """The first position, with player 0 to move."""


class StoredAsMoves:
    """Pickles a state as its game and its moves, which outlive any change to its insides."""

    __slots__ = ()

    def __reduce__(self: Any) -> tuple[Any, ...]:
        return replay, (self.game, self.moves)

    def __deepcopy__(self: Any, _: object = None) -> Any:
        return self.copy()

    __copy__ = __deepcopy__


def checked_action(action: Any, num_actions: int) -> int:
    """`action` as a plain int. NumPy integers and 0-d arrays count; floats and bools do not."""
    try:
        index = -1 if isinstance(action, bool) else operator.index(action)
    except Exception:  # TypeError, unless an array library has its own idea
        index = -1
    if not 0 <= index < num_actions:
        reason = f"an action is an integer from 0 to {num_actions - 1}"
        raise IllegalMove(reason, reprlib.repr(action))
    return index


def check_is_a_game(game: Any) -> None:
    wanted = "a game is an object such as Go(9) or MyGame()"
    if not hasattr(game, "new_state"):
        raise ValueError(f"{wanted}, not {reprlib.repr(game)}")
    if isinstance(game, type) and inspect.isfunction(inspect.getattr_static(game, "new_state")):
        raise ValueError(f"{wanted}, not the class {game.__name__}")


def check_player(player: int) -> None:
    if player not in (0, 1):
        raise ValueError(f"a player is 0 or 1, not {player!r}")


def legal_actions(state: State) -> list[int]:
    actions: list[int] = np.asarray(state.legal_mask()).nonzero()[0].tolist()
    return actions


def reward(outcome: Outcome, player: int) -> float:
    if outcome.winner is None:
        return 0.0
    return 1.0 if outcome.winner == player else -1.0


def observation_dict(state: State, player: int) -> Observation:
    """PettingZoo's observation, in which only the player to move has any legal action."""
    mask = np.array(state.legal_mask(), np.int8)
    if player != state.to_play:
        mask.fill(0)
    return {"observation": state.observe(player), "action_mask": mask}


def replay(game: Game, moves: Iterable[int]) -> State:
    """The state after `moves`. An `IllegalMove` says which of them was refused."""
    return play_all(game.new_state(), moves)


def play_all(state: State, moves: Iterable[int]) -> State:
    for number, action in enumerate(moves, 1):
        try:
            state.play(action)
        except IllegalMove as error:
            raise IllegalMove(error.reason, f"move {number} ({error.move or action})") from None
    return state
