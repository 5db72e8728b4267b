"""Recorded games as arrays for supervised learning. See docs/records.md."""

import os
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..agents.go.review import turns_of
from ..envs import Game, Go, State
from ..envs.contract import admit
from ..envs.declared import layout_of
from ..envs.go.sgf import Record, lines_in_file
from ..envs.go.sgf_record import read_game
from ..envs.identity import identify
from ..envs.layouts import LAYOUTS, rearranged
from ..envs.support.checks import one_of, whole_number
from .runs.folder import SETTINGS_FILE, RunFolder
from .runs.games import built_in_game
from .runs.records import GameRecord

__all__ = ["GameInfo", "Positions", "Skipped", "load_positions", "stream_positions"]


@dataclass(frozen=True)
class GameInfo:
    """What is known of one game. Pairs begin with the first player, who in Go is Black.

    Attributes:
        path: Its file or folder.
        number: Its place there, from 1.
        players: Their names.
        result: The record's own text, or the reason why a run's game ended.
        ranks: Such as "3k", or "".
        date: The record's own text.
        handicap: The number of stones.
        rules: The record's own text.
        komi: In points, or None if the game is not Go.
        warnings: What had to be mended to read it.

    Examples:
        >>> _ = Path("games.sgf").write_text("(;SZ[9]PB[Ann]PW[Bo]RE[W+R];B[ee])")
        >>> load_positions("games.sgf").games[0].players
        ('Ann', 'Bo')
    """

    path: Path
    number: int
    players: tuple[str, str]
    result: str
    ranks: tuple[str, str] = ("", "")
    date: str = ""
    handicap: int = 0
    rules: str = ""
    komi: float | None = None
    warnings: tuple[str, ...] = ()


class Skipped(NamedTuple):
    """A game that was left out: game `number` of `path`, for a `reason`.

    Examples:
        >>> _ = Path("games.sgf").write_text("(;SZ[9]RE[W+R];B[ee])(;SZ[9]RE[B+R])")
        >>> next(stream_positions("games.sgf")).skipped[0].reason
        'it has no moves'
    """

    path: Path
    number: int
    reason: str


@dataclass(frozen=True, eq=False, repr=False)
class Positions:
    """A row for each of n moves, as the side to move saw the position before it.

    Attributes:
        observations: Shape (n, ...), in the game's own dtype.
        masks: Shape (n, actions), bool: the legal moves.
        actions: Shape (n,), int64: the move that was played.
        values: Shape (n,), float32: the recorded result for the mover, 1, 0 or -1.
        to_play: Shape (n,), int8.
        game_indices: Shape (n,), int64: the row's place in `games`.
        games: What is known of each.
        skipped: Those that were left out.

    Examples:
        >>> _ = Path("games.sgf").write_text("(;SZ[9]RE[W+R];B[ee];W[cc])")
        >>> load_positions("games.sgf").values.tolist()
        [-1.0, 1.0]
    """

    observations: NDArray[Any]
    masks: NDArray[np.bool_]
    actions: NDArray[np.int64]
    values: NDArray[np.float32]
    to_play: NDArray[np.int8]
    game_indices: NDArray[np.int64]
    games: tuple[GameInfo, ...]
    skipped: tuple[Skipped, ...]

    def __len__(self) -> int:
        return len(self.actions)

    def __repr__(self) -> str:
        games, skipped = len(self.games), len(self.skipped)
        return f"<{len(self):,} positions of {games:,} games, {skipped:,} skipped>"


class _Row(NamedTuple):
    observation: NDArray[Any]
    mask: NDArray[np.bool_]
    action: int
    to_play: int


class _Trajectory(NamedTuple):
    info: GameInfo
    value: float  # the first player's
    rows: list[_Row]
    layout: str | None = None  # the game's own


def load_positions(
    source: str | os.PathLike[str],
    *,
    observation: str = "channels_last",
    size: int | None = None,
    game: Game | None = None,
) -> Positions:
    """Every recorded move, as arrays. It warns once if it skips any game.

    Args:
        source: An SGF file, a folder of them, or a run's folder.
        observation: "channels_last", "channels_first" or "flat".
        size: The board size to keep, of SGF records. It is needed if they have several.
        game: The rules, for a run of a user's own game.

    Raises:
        ValueError: If no game can be used, if records of several sizes come without `size`, or if
            a run was played under other rules than `game`.

    Examples:
        >>> _ = Path("games.sgf").write_text("(;SZ[9]RE[W+R];B[ee];W[cc])")
        >>> load_positions("games.sgf", observation="channels_first").observations.shape
        (2, 17, 9, 9)
    """
    (positions,) = _parts(source, observation, size, game, None)
    return positions


def stream_positions(
    source: str | os.PathLike[str],
    rows: int = 10_000,
    *,
    observation: str = "channels_last",
    size: int | None = None,
    game: Game | None = None,
) -> Iterator[Positions]:
    """`load_positions` in parts of whole games. A part is closed once it has `rows` rows.

    `source`, `observation`, `size` and `game` are as there.

    Examples:
        >>> _ = Path("games.sgf").write_text("(;SZ[9]RE[B+R];B[ee];W[cc];B[gc])" * 5)
        >>> [len(part) for part in stream_positions("games.sgf", rows=6)]
        [6, 6, 3]
    """
    return _parts(source, observation, size, game, whole_number("rows", rows, 1))


def _parts(
    source: str | os.PathLike[str],
    layout: str,
    size: int | None,
    game: Game | None,
    rows: int | None,
) -> Iterator[Positions]:
    one_of("observation", layout, LAYOUTS)
    path = Path(source).expanduser()
    if (path / SETTINGS_FILE).is_file():
        if size is not None:
            raise ValueError(f"size= is for SGF records, and {path} holds a run")
        return _gathered(_run_games(RunFolder(path), game), path, layout, rows)
    if game is not None:
        raise ValueError(f"game= is for a run's folder, and {path} is none")
    if size is not None:
        size = Go(size).board_size
    return _gathered(_of_one_size(_sgf_games(path, size)), path, layout, rows)


def _gathered(
    found: Iterable[_Trajectory | Skipped], path: Path, layout: str, rows: int | None
) -> Iterator[Positions]:
    games: list[_Trajectory] = []
    skipped: list[Skipped] = []
    count, has_warned = 0, False

    def part() -> Positions:
        nonlocal has_warned
        if skipped and not has_warned:
            has_warned, first = True, _describe(skipped[0])
            some = f"{len(skipped):,} of the games{' so far' * (rows is not None)}"
            warnings.warn(f"skipped {some}, as .skipped tells: {first}", stacklevel=3 + (not rows))
        return _stacked(games, skipped, layout)

    for one in found:
        if isinstance(one, Skipped):
            skipped.append(one)
            continue
        if rows is not None and count >= rows:  # only now, so that no part is empty
            yield part()
            games, skipped, count = [], [], 0
        games.append(one)
        count += len(one.rows)
    if not games:
        why = f": {_describe(skipped[0])}" if skipped else ""
        raise ValueError(f"{path} holds no game that can be used{why}")
    yield part()


def _stacked(games: list[_Trajectory], skipped: list[Skipped], layout: str) -> Positions:
    seen, masks, actions, movers = zip(*(row for game in games for row in game.rows), strict=True)
    observations = rearranged(np.array(seen), layout, games[0].layout)
    to_play = np.array(movers, np.int8)
    indices = np.repeat(np.arange(len(games)), [len(game.rows) for game in games])
    values = np.array([(game.value, 0 - game.value) for game in games], np.float32)
    return Positions(
        np.ascontiguousarray(observations),
        np.array(masks),
        np.array(actions, np.int64),
        values[indices, to_play],
        to_play,
        indices,
        tuple(game.info for game in games),
        tuple(skipped),
    )


def _describe(skipped: Skipped) -> str:
    return f"{skipped.path}, game {skipped.number}: {skipped.reason}"


def _of_one_size(found: Iterable[_Trajectory | Skipped]) -> Iterator[_Trajectory | Skipped]:
    first = 0
    for one in found:
        if isinstance(one, _Trajectory):
            size = len(one.rows[0].observation)
            if size != (first := first or size):
                cause = f"is {size}x{size}, and earlier games are {first}x{first}"
                place = f"{one.info.path}, game {one.info.number}"
                raise ValueError(f"{place} {cause}: choose one with size=")
        yield one


def _sgf_games(source: Path, size: int | None) -> Iterator[_Trajectory | Skipped]:
    paths = [source]
    if source.is_dir():
        paths = sorted(path for path in source.rglob("*.[sS][gG][fF]") if not path.is_dir())
        if not paths:
            raise ValueError(f"{source} holds neither a run nor any .sgf file")
    for path in paths:
        number = 0
        try:
            for number, line in enumerate(lines_in_file(path), 1):
                try:
                    record = read_game(line.nodes(), line.warnings)
                    yield _recorded(record, path, number, size or record.size)
                except ValueError as error:
                    yield Skipped(path, number, str(error))
        except ValueError as error:  # the file, or the rest of it
            if path is source and number == 0:
                raise
            yield Skipped(path, number + 1, str(error).removeprefix(f"{path}: "))


def _recorded(record: Record, path: Path, number: int, size: int) -> _Trajectory:
    if record.size != size:
        raise ValueError(f"its board is {record.size}x{record.size}, not {size}x{size}")
    if (value := record.value) is None:
        raise ValueError(f"its result, {record.result[:40]!r}, names no winner and no draw")
    if not record.move_count:
        raise ValueError("it has no moves")
    details = record.ranks, record.date, record.handicap, record.rules, record.komi, record.warnings
    info = GameInfo(path, number, record.players, record.result, *details)

    def replayed(game: Go) -> _Trajectory:
        return _Trajectory(info, value, [_row(*turn) for turn in turns_of(game, record.steps)])

    try:
        return replayed(Go(size, record.komi, max_moves=None))
    except ValueError:  # the record finds the ko rule that it obeys, or else says what is wrong
        return replayed(replace(record.state().game, max_moves=None))


def _run_games(run: RunFolder, game: Game | None) -> Iterator[_Trajectory | Skipped]:
    settings = run.read_settings()
    built_in = built_in_game(settings.game)
    if built_in is not None and game not in (None, built_in):
        raise ValueError(f"{run.path} is a run of {built_in!r}, not of {game!r}")
    game = built_in or game
    if game is None:  # reading data should not run whatever code a folder names
        raise ValueError(f"{run.path} is a run of {settings.game['name']}: give that game as game=")
    admit(game)
    if "rules" in settings.game and identify(game).rules != settings.game["rules"]:
        raise ValueError(f"{run.path} was played under other rules than those of {game!r}")
    for number, record in enumerate(run.read_games(settings), 1):
        if record.forfeit is not None:
            yield Skipped(run.path, number, f"it was forfeited: {record.forfeit.cause}")
        elif not record.moves:
            yield Skipped(run.path, number, "it has no moves")
        else:
            try:
                yield _played(record, game, run.path, number)
            except ValueError as error:  # then the games that happen to fit are no better
                cause = f"in game {number}, {error}. Give the run's own game as game="
                raise ValueError(f"{run.path} was played under other rules: {cause}") from None


def _played(record: GameRecord, game: Game, path: Path, number: int) -> _Trajectory:
    komi = game.komi if isinstance(game, Go) else None
    info = GameInfo(path, number, record.players, record.reason, komi=komi)
    state, rows = game.new_state(), []
    for action in record.moves:
        rows.append(row := _row(state, action))
        if not (0 <= action < len(row.mask) and row.mask[action]):
            raise ValueError(f"move {len(rows)} (action {action}) is illegal")
        state.play(action)
    if state.outcome is None and record.margin is not None:
        raise ValueError("the moves do not end the game")
    if state.outcome is not None and state.outcome.winner != record.winner:
        raise ValueError("the moves give another result than the recorded one")
    value = 0.0 if record.winner is None else 1.0 - 2 * record.winner
    return _Trajectory(info, value, rows, layout_of(state))


def _row(state: State, action: int) -> _Row:
    """With copies, since a user's state may hand out its own arrays."""
    seen, mask = np.array(state.observe(state.to_play)), np.array(state.legal_mask(), np.bool_)
    return _Row(seen, mask, action, state.to_play)
