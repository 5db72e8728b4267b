"""The games that Jigo ships, by their names on the command line. No other table lists them."""

import dataclasses
import inspect
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from .connect_four import ConnectFour
from .go import Go
from .hex import Hex
from .othello import Othello
from .tictactoe import TicTacToe


class Shipped(NamedTuple):
    kind: Any  # the class
    title: str  # for reports. It and `open_spiel` are filled in with the options
    open_spiel: str  # the same game there
    net: str  # the newest of its shipped nets
    size: str | None = None  # the option that --size sets
    agents: tuple[str, str] = ("player_0", "player_1")  # in PettingZoo
    aec_defaults: Mapping[str, Any] = {}  # those of PettingZoo's own environment
    gymnasium_defaults: Mapping[str, Any] = {}
    on_the_page: Sequence[tuple[int, ...]] = ((),)  # the arguments of each that `serve` lists

    @property
    def options(self) -> list[str]:
        return list(inspect.signature(self.kind).parameters)

    def take_game(self, options: dict[str, Any]) -> Any:
        """The game, from those of the options that are its own. They are removed."""
        own = options.keys() & self.options
        return self.kind(**{name: options.pop(name) for name in own})


DEFAULT_GAME = "tictactoe"
OPEN_SPIEL = "openspiel:"  # before the name of one of its games
SHIPPED_GAMES = {
    "tictactoe": Shipped(
        TicTacToe,
        "Tic-tac-toe",
        "tic_tac_toe",
        "tictactoe",
        agents=("player_1", "player_2"),
        aec_defaults={"screen_height": 1000},
    ),
    "go": Shipped(
        Go,
        "Go {board_size}x{board_size}, komi {komi:g}, {ko} ko",
        "go(board_size={board_size},komi={komi:f},max_game_length={max_moves})",
        "go-3",
        "board_size",
        ("black_0", "white_0"),
        {"board_size": 19},
        {"board_size": 19},
        ((9,), (13,), (19,)),
    ),
    "connect-four": Shipped(
        ConnectFour,
        "Connect Four, {rows} rows by {columns}",
        "connect_four(rows={rows},columns={columns})",
        "connect-four-1",
    ),
    "hex": Shipped(Hex, "Hex {size}x{size}", "hex(board_size={size})", "hex-1", "size"),
    "othello": Shipped(Othello, "Othello {size}x{size}", "othello", "othello-1", "size"),
}


def shipped_name(game: object) -> str | None:
    """None for a subclass too, which may play otherwise."""
    return next((name for name, one in SHIPPED_GAMES.items() if type(game) is one.kind), None)


def options_of(game: Any) -> dict[str, Any]:
    """A shipped game's, as JSON holds them."""
    options = dataclasses.asdict(game)
    return {name: int(one) if isinstance(one, int) else one for name, one in options.items()}


def spec_of(game: Any) -> str:
    """A shipped game as `--game` takes it."""
    options = ",".join(f"{name}={value}" for name, value in game.__getstate__().items())
    return f"{shipped_name(game)}:{options}".rstrip(":")
