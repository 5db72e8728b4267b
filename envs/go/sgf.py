"""Games of Go as SGF files, both ways."""

import functools
import os
import warnings
from collections.abc import Iterator, Mapping
from importlib import metadata
from pathlib import Path

import numpy as np
from sgfmill import sgf_grammar

from ..compiling.structs import Array
from ..support.checks import whole_number
from ..support.files import write_whole
from .rule_sets import CHINESE, TROMP_TAYLOR, RuleSet
from .sgf_record import APPLICATION, COLOURS, TERRITORIES, Record, read_game
from .sgf_text import MainLine, main_lines
from .state import GoState, Move, Setup, steps_of

__all__ = ["Record", "load_sgf", "read_records", "save_sgf"]


def load_sgf(path: str | os.PathLike[str], move: int | None = None, game: int = 1) -> GoState:
    """A position from an SGF file.

    Args:
        path: The file.
        move: How many moves to play. By default, all.
        game: Which game of the file, from 1.

    Raises:
        ValueError: If it cannot be read, naming the file, the game and the move.

    Examples:
        >>> _ = Path("game.sgf").write_text("(;SZ[9];B[ee];W[cc])")
        >>> load_sgf("game.sgf", move=1).moves
        [40]
    """
    record = read_record(path, game)
    try:
        return record.state(move)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def read_record(path: str | os.PathLike[str], game: int = 1) -> Record:
    """One game of a file. Those before it are passed over without being parsed."""
    game = whole_number("the game number", game, 1)
    for count, line in enumerate(lines_in_file(path), 1):
        if count == game:
            return _record_with_warnings(line, str(path), count)
    raise ValueError(f"{path} has no game {game}: it holds {count}")


def read_records(path: str | os.PathLike[str]) -> Iterator[Record]:
    """Each game of the file at `path`, of any size, in one pass.

    Raises:
        ValueError: On reaching a game that cannot be read.

    Examples:
        >>> _ = Path("games.sgf").write_text("(;SZ[9]RE[W+R];B[ee])(;SZ[13]RE[0])")
        >>> [(record.size, record.value) for record in read_records("games.sgf")]
        [(9, -1.0), (13, 0.0)]
    """
    for number, line in enumerate(lines_in_file(path), 1):
        yield _record_with_warnings(line, str(path), number)


def lines_in_file(path: str | os.PathLike[str]) -> Iterator[MainLine]:
    try:
        with Path(path).expanduser().open("rb") as file:
            yield from main_lines(file, str(path))
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror}") from None


def as_record(line: MainLine, name: str, number: int) -> Record:
    try:
        return read_game(line.nodes(), line.warnings)
    except ValueError as error:
        raise ValueError(f"{_place(name, number)}: {error}") from None


def _record_with_warnings(line: MainLine, name: str, number: int) -> Record:
    record = as_record(line, name, number)
    for warning in record.warnings:
        warnings.warn(f"{_place(name, number)}: {warning}", stacklevel=3)
    return record


def _place(name: str, number: int) -> str:
    return name if number == 1 else f"{name}, game {number}"


def save_sgf(
    path: str | os.PathLike[str], state: GoState, black: str = "", white: str = ""
) -> None:
    """Write the game in `state`, replacing any file at `path`. `black` and `white` are names.

    Raises:
        ValueError: If the game is not Go.

    Examples:
        >>> save_sgf("game.sgf", Go(9).new_state(), black="Me")
        >>> "PB[Me]" in Path("game.sgf").read_text()
        True
    """
    write_whole(Path(path).expanduser(), to_sgf(state, black, white).encode())


def to_sgf(
    state: GoState,
    black: str = "",
    white: str = "",
    result: str = "",
    info: Mapping[str, str] | None = None,
    rules: RuleSet = CHINESE,
    area: Array | None = None,
) -> str:
    """`result` is the one under those `rules`, as in "W+R". Without it, a finished game gets its
    own outcome, and the rules by which that was counted.

    `info` adds or replaces game-info properties, as a `Record` has them. `area` is that of a
    count, whose territories are then marked, with the dead stones in them.
    """
    if not isinstance(state, GoState):
        raise ValueError(f"only Go can be saved as SGF, not {type(state).__name__}")
    size, steps = state.game.board_size, steps_of(state)
    if state.outcome and not (result or "RE" in (info or {})):
        result, rules = score_text(state.outcome.margin), TROMP_TAYLOR
    header = {"FF": "4", "GM": "1", "CA": "UTF-8", "AP": _application(), "RU": rules.name}
    header |= {"SZ": str(size), "KM": _number(state.game.komi), "PB": black, "PW": white}
    header |= {"HA": _handicap(steps), "RE": result, **(info or {})}
    nodes = [{name: [value] for name, value in header.items() if value}]
    for number, step in enumerate(steps):
        if isinstance(step, Move):
            nodes.append({COLOURS[step.player]: [_point_text(step.action, size)]})
        elif not _goes_without_saying(steps, number, size):
            node = _setup_node(step, size)
            nodes[-1:] = [nodes[-1] | node] if number == 0 else [nodes[-1], node]
    for name, owner in zip(TERRITORIES, (1, -1), strict=True) if area is not None else ():
        points = np.flatnonzero((area == owner) & (state.board != owner)).tolist()
        nodes[-1][name] = [_point_text(at, size) for at in points] or [""]
    tree = sgf_grammar.Coarse_game_tree()
    tree.sequence = [
        {name: [_escaped(value) for value in values] for name, values in node.items()}
        for node in nodes
    ]
    text: bytes = sgf_grammar.serialise_game_tree(tree)
    return text.decode()


def score_text(margin: float) -> str:
    """As SGF and GTP write a result: "B+2.5", "W+7" or "0"."""
    return f"{COLOURS[margin < 0]}+{_number(abs(margin))}" if margin else "0"


@functools.cache
def _application() -> str:
    return f"{APPLICATION}:{metadata.version('jigo')}"


def _handicap(steps: list[Move | Setup]) -> str:
    match steps[:1]:
        case [Setup(black, (), _, 1)] if len(set(black)) > 1:
            return str(len(set(black)))
    return ""


def _goes_without_saying(steps: list[Move | Setup], number: int, size: int) -> bool:
    """Whether a setup only lets a colour move twice, or play go on after two passes."""
    match steps[max(number - 1, 0) : number + 2]:
        case [Move(mover, _), Setup((), (), (), to_play), Move()]:
            passes = [Move(1 - mover, size * size), Move(mover, size * size)]
            return to_play == mover or steps[max(number - 2, 0) : number] == passes
    return False


def _setup_node(setup: Setup, size: int) -> dict[str, list[str]]:
    cleared = set(setup.empty) - {*setup.black, *setup.white}  # a node names a point only once
    groups = {"AB": set(setup.black), "AW": set(setup.white), "AE": cleared}
    node = {name: [_point_text(at, size) for at in sorted(on)] for name, on in groups.items() if on}
    return node | {"PL": [COLOURS[setup.to_play]]}


def _number(value: float) -> str:
    return f"{value:.6f}".rstrip("0").removesuffix(".")


def _point_text(action: int, size: int) -> str:
    row, column = divmod(action, size)
    return "" if row == size else chr(ord("a") + column) + chr(ord("a") + row)


def _escaped(text: str) -> bytes:
    escaped: bytes = sgf_grammar.escape_text(text.encode(errors="replace"))
    return escaped
