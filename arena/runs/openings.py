"""Openings: seeded random moves, or move lists from a file."""

import os
import random
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ...envs import Game, Go
from ...envs.checks import whole_number
from ...envs.files import read_text
from ...envs.game import legal_actions, replay
from ...envs.go.sgf import read_records
from ...envs.go.sgf_text import MAX_BYTES
from ...envs.go.state import Move
from ...envs.hooks import find_hook
from .schedule import derive_seed

MAX_RANDOM_MOVES = 1000
_ATTEMPTS = 1000


def choose_openings(
    game: Game, source: Any, most_moves: int | None = None
) -> int | list[list[int]]:
    """From a number of random moves, a file or move lists, to what a run's settings hold."""
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        is_sgf = path.suffix.lower() == ".sgf"
        lines = _read_sgf(path, game) if is_sgf else _read_move_lists(path, game)
    elif isinstance(source, Iterable):
        lines = ((f"opening {number}", moves) for number, moves in enumerate(source, 1))
    else:
        length = whole_number("the number of random opening moves", source, 1, MAX_RANDOM_MOVES)
        opening_for(game, length, 0, 0)
        return length
    if most_moves is not None:
        whole_number("the number of opening moves", most_moves, 1)
    openings = []
    for place, moves in lines:
        try:
            state = replay(game, list(moves)[:most_moves])
        except (ValueError, TypeError) as error:
            raise ValueError(f"{place}: {error}") from None
        if state.outcome is not None:
            raise ValueError(f"{place} ends the game: cut it short with --opening-moves")
        openings.append([int(action) for action in state.moves])
    if not openings:
        raise ValueError(f"there is no opening in {source}")
    return openings


def opening_for(game: Game, openings: int | list[list[int]], seed: int, round_: int) -> list[int]:
    """Every pair gets the same opening in a round."""
    if isinstance(openings, list):
        return openings[round_ % len(openings)]
    rng = random.Random(derive_seed(seed, "opening", round_))
    passing = find_hook(game, "pass_action")
    for _ in range(_ATTEMPTS):
        state = game.new_state()
        while state.outcome is None and len(state.moves) < openings:
            actions = legal_actions(state)
            state.play(rng.choice([one for one in actions if one != passing] or actions))
        if state.outcome is None:
            return [int(action) for action in state.moves]
    raise ValueError(f"games do not outlast {openings} random opening moves: ask for fewer")


def _read_move_lists(path: Path, game: Game) -> Iterator[tuple[str, list[int]]]:
    def action(word: str) -> int:
        if re.fullmatch(r"[0-9]{1,9}", word):
            return int(word)
        if parse_action := find_hook(game, "parse_action"):
            return int(parse_action(word))
        raise ValueError(f"{word[:20]!r} is not the number of an action")

    for number, line in enumerate(read_text(path, MAX_BYTES).splitlines(), 1):
        place = f"{path}, line {number}"
        try:
            moves = [action(word) for word in re.findall(r"[^\s,;\[\]\"]+", line.partition("#")[0])]
        except ValueError as error:
            raise ValueError(f"{place}: {error}") from None
        if moves:
            yield place, moves


def _read_sgf(path: Path, game: Game) -> Iterator[tuple[str, list[int]]]:
    for number, record in enumerate(read_records(path), 1):
        place = f"{path}, game {number}"
        if not isinstance(game, Go) or record.size != game.board_size:
            raise ValueError(f"{place} is {record.size}x{record.size} Go, not {game}")
        steps = [step for step in record.steps if isinstance(step, Move) or any(step[:3])]
        moves = [step for step in steps if isinstance(step, Move)]
        if moves != steps or any(move.player != turn % 2 for turn, move in enumerate(moves)):
            raise ValueError(f"{place} has setup stones, or moves that do not alternate from Black")
        yield place, [move.action for move in moves]
