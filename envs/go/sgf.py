"""Games of Go as SGF records, both ways."""

import itertools
import os
import reprlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from sgfmill import sgf_grammar

from ..checks import whole_number
from ..files import read_limited, write_whole
from ..game import IllegalMove
from .game import Go
from .sgf_text import Properties, main_lines
from .state import GoState, Move, Setup, give_turn, steps_of

MAX_BYTES = 4 * 2**20
_APPLICATION = "Jigo"
# Fox writes hundredths, of a point or, as is usual in China, of a stone, which is two points.
_FOX_KOMI = {750: 7.5, 375: 7.5, 3.75: 7.5, 650: 6.5, 325: 6.5, 3.25: 6.5, 550: 5.5, 275: 5.5}
_COLOURS = ("B", "W")


@dataclass(frozen=True)
class Record:
    """The main line of one game. Unlike a state's, its moves need not alternate."""

    size: int
    komi: float
    steps: tuple[Move | Setup, ...]
    players: tuple[str, str]
    result: str

    @property
    def move_count(self) -> int:
        return sum(isinstance(step, Move) for step in self.steps)

    def state(self, move: int | None = None) -> GoState:
        """The position after `move` moves, or at the end, under the strictest ko rule it obeys."""
        count = self.move_count
        move = count if move is None else whole_number("the move number", move, 0, count)
        game = Go(self.size, self.komi, max_moves="auto" if count <= 4 * self.size**2 else None)
        try:
            return self.replay(game, move)
        except IllegalMove:
            return self.replay(replace(game, ko="simple"), move)

    def replay(self, game: Go, move_count: int) -> GoState:
        state = game.new_state()
        played = 0
        for step in self.steps:
            try:
                if isinstance(step, Setup):
                    state.set_up(*step)
                    continue
                if played < move_count or state.outcome is None:
                    give_turn(state, step.player)
                if played == move_count:
                    break
                played += 1
                state.play(step.action)
            except IllegalMove as error:
                raise IllegalMove(error.reason, f"move {played} ({error.move})") from None
            except ValueError as error:
                raise ValueError(f"after move {played}: {error}") from None
        return state


def load_sgf(path: str | os.PathLike[str], move: int | None = None, game: int = 1) -> GoState:
    """The position after `move` moves, or at the end, of the file's `game`th game."""
    record = read_record(Path(path), game)
    try:
        return record.state(move)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def read_record(path: Path, game: int = 1) -> Record:
    game = whole_number("the game number", game, 1)
    for count, record in enumerate(read_records(path), 1):
        if count == game:
            return record
    raise ValueError(f"{path} has no game {game}: it holds {count}")


def read_records(path: Path) -> Iterator[Record]:
    return parse_records(read_limited(path, MAX_BYTES), str(path))


def parse_records(content: bytes, name: str) -> Iterator[Record]:
    """At least one record. Errors begin with `name`."""
    lines = main_lines(content)
    for number in itertools.count(1):
        try:
            nodes = next(lines, None)
            if nodes is None and number == 1:
                raise ValueError("there is no SGF record in it")
            if nodes is None:
                return
            record = _read_game(nodes)
        except ValueError as error:
            raise ValueError(f"{name}{f', game {number}' * (number > 1)}: {error}") from None
        yield record


def _read_game(nodes: list[Properties]) -> Record:
    def setting(name: str) -> str:
        return next((node[name][0] for node in nodes if name in node), "")

    if setting("GM") not in ("", "1"):
        raise ValueError(f"it records another game than Go (GM is {reprlib.repr(setting('GM'))})")
    size = _read_size(setting("SZ") or "19")
    steps: list[Move | Setup] = []
    to_play = moves = 0
    for node in nodes:
        try:
            black, white, empty = (_read_points(node.get(n, []), size) for n in ("AB", "AW", "AE"))
            if black or white or empty or "PL" in node:
                is_handicap = len(black) > 1 and not white and not steps
                to_play = int(node["PL"][0].upper() in ("W", "2")) if "PL" in node else to_play
                to_play = 1 if is_handicap and "PL" not in node else to_play
                steps.append(Setup(black, white, empty, to_play))
            for name in node:
                for value in node[name] if name in _COLOURS else ():
                    is_pass = value.lower() in ("", "tt", "pass")
                    action = size * size if is_pass else _read_point(value, size)
                    steps.append(Move(_COLOURS.index(name), action))
                    to_play, moves = 1 - _COLOURS.index(name), moves + 1
        except ValueError as error:
            raise ValueError(f"move {moves + 1}: {error}") from None
    komi = _read_komi(setting("KM") or "0", is_ours=setting("AP").startswith(_APPLICATION))
    return Record(size, komi, tuple(steps), (setting("PB"), setting("PW")), setting("RE"))


def _read_size(text: str) -> int:
    columns, _, rows = text.partition(":")
    if columns not in map(str, range(2, 20)) or rows not in ("", columns):
        raise ValueError(f"the board size is {reprlib.repr(text)}, not a square from 2 to 19")
    return int(columns)


def _read_komi(text: str, is_ours: bool) -> float:
    try:
        komi = Go(komi=float(text.replace(",", "."))).komi
    except ValueError:
        raise ValueError(f"the komi is {reprlib.repr(text)}, which is not a number") from None
    return komi if is_ours else _FOX_KOMI.get(komi, komi)


def _read_point(text: str, size: int) -> int:
    places = [ord(letter) - ord("a") for letter in text[:3].lower()]
    if len(places) != 2 or not all(0 <= place < size for place in places):
        raise ValueError(f"{reprlib.repr(text)} is not a point on a {size}x{size} board")
    return places[1] * size + places[0]


def _read_points(values: list[str], size: int) -> tuple[int, ...]:
    """Each value is a point, or two corners of a rectangle."""
    points: set[int] = set()
    for value in filter(None, dict.fromkeys(values)):
        corners = [divmod(_read_point(part, size), size) for part in value.split(":", 1)]
        rows, columns = (range(min(ends), max(ends) + 1) for ends in zip(*corners, strict=True))
        points.update(row * size + column for row in rows for column in columns)
    return tuple(sorted(points))


def save_sgf(
    path: str | os.PathLike[str], state: GoState, black: str = "", white: str = ""
) -> None:
    """Write the game so far, with the players' names, replacing any file at `path`."""
    write_whole(Path(path).expanduser(), to_sgf(state, black, white).encode())


def to_sgf(state: GoState, black: str = "", white: str = "", result: str = "") -> str:
    """`result` is for games that did not end on the board, as in "W+R"."""
    if not isinstance(state, GoState):
        raise ValueError(f"only Go can be saved as SGF, not {type(state).__name__}")
    size = state.game.board_size
    result = result or (score_text(state.outcome.margin) if state.outcome else "")
    header = {"FF": "4", "GM": "1", "CA": "UTF-8", "AP": _APPLICATION, "RU": "Chinese"}
    header |= {"SZ": str(size), "KM": _number(state.game.komi), "PB": black, "PW": white}
    nodes = [{name: [value] for name, value in (header | {"RE": result}).items() if value}]
    for number, step in enumerate(steps_of(state)):
        if isinstance(step, Move):
            nodes.append({_COLOURS[step.player]: [_point_text(step.action, size)]})
            continue
        # A point may appear only once in a node.
        cleared = set(step.empty) - {*step.black, *step.white}
        groups = {"AB": set(step.black), "AW": set(step.white), "AE": cleared}
        node = {name: [_point_text(at, size) for at in sorted(on)] for name, on in groups.items()}
        node = {name: values for name, values in node.items() if values}
        node["PL"] = [_COLOURS[step.to_play]]
        nodes[-1:] = [nodes[-1] | node] if number == 0 else [nodes[-1], node]
    tree = sgf_grammar.Coarse_game_tree()
    tree.sequence = [
        {name: [_escaped(value) for value in values] for name, values in node.items()}
        for node in nodes
    ]
    text: bytes = sgf_grammar.serialise_game_tree(tree)
    return text.decode()


def score_text(margin: float) -> str:
    """As SGF and GTP write a result: "B+2.5", "W+7" or "0"."""
    return f"{_COLOURS[margin < 0]}+{_number(abs(margin))}" if margin else "0"


def _number(value: float) -> str:
    return f"{value:.6f}".rstrip("0").removesuffix(".")


def _point_text(action: int, size: int) -> str:
    row, column = divmod(action, size)
    return "" if row == size else chr(ord("a") + column) + chr(ord("a") + row)


def _escaped(text: str) -> bytes:
    escaped: bytes = sgf_grammar.escape_text(text.encode(errors="replace"))
    return escaped
