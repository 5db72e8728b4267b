"""Openings: seeded random moves, or move lists from a file."""

import json
import os
import random
import re
import reprlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ...envs import Game, Go
from ...envs.declared import parse_action, passes_of
from ...envs.game import legal_actions, replay
from ...envs.go.sgf import read_records
from ...envs.go.sgf_text import MAX_BYTES
from ...envs.go.state import Move
from ...envs.support.checks import whole_number
from ...envs.support.files import detect_text, read_limited, read_utf8
from .schedule import derive_seed

MAX_RANDOM_MOVES = 1000
_ATTEMPTS = 1000
_JSON_LIST = re.compile(r"\s*\[\s*[\[\r\n]|\s*\{")  # more than one opening on a line of its own
_ERROR_CELL = re.compile(r"#(N/A|[A-Z]+(/0)?[!?])(?=[,;\t]|$)")  # a spreadsheet's, and no comment


def choose_openings(
    game: Game, source: Any, most_moves: int | None = None, what: str = "opening"
) -> int | list[list[int]]:
    """From a number of random moves, a file or move lists, to what a run's settings hold."""
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        is_sgf = path.suffix.lower() == ".sgf"
        lines = _read_sgf(path, game) if is_sgf else _read_move_lists(path, game)
    elif isinstance(source, Iterable):
        lines = ((f"{what} {number}", moves) for number, moves in enumerate(source, 1))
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
            advice = ": cut it short with --opening-moves" * (what == "opening")
            raise ValueError(f"{place} ends the game{advice}")
        openings.append([int(action) for action in state.moves])
    if not openings:
        raise ValueError(f"there is no {what} in {source}")
    return openings


def opening_for(game: Game, openings: int | list[list[int]], seed: int, round_: int) -> list[int]:
    """Every pair gets the same opening in a round."""
    if isinstance(openings, list):
        return openings[round_ % len(openings)]
    rng = random.Random(derive_seed(seed, "opening", round_))
    passes = passes_of(game.new_state())
    for _ in range(_ATTEMPTS):
        state = game.new_state()
        while state.outcome is None and len(state.moves) < openings:
            actions = legal_actions(state)
            state.play(rng.choice([one for one in actions if one not in passes] or actions))
        if state.outcome is None:
            return [int(action) for action in state.moves]
    raise ValueError(f"games do not outlast {openings} random opening moves: ask for fewer")


def _read_move_lists(path: Path, game: Game) -> Iterator[tuple[str, list[int]]]:
    text = str(detect_text(read_limited(path, MAX_BYTES), str(path)))
    entries = _json_entries(path) if _JSON_LIST.match(text) else _line_entries(path, text)
    for place, words in entries:
        try:
            yield place, read_moves(game, words)
        except ValueError as error:
            raise ValueError(f"{place}: {error}") from None


def read_moves(game: Game, words: list[Any]) -> list[int]:
    """A number is an action's, whatever the moves are called. A name may depend on the position."""
    state, actions = game.new_state(), []
    for word in words:
        if type(word) not in (int, str):
            raise ValueError(f"{reprlib.repr(word)} is not a move")
        is_number = re.fullmatch(r"[0-9]{1,9}", str(word))
        actions.append(int(word) if is_number else parse_action(state, str(word)))
        if actions[-1] in legal_actions(state):  # or it is refused later, if it is used
            state.play(actions[-1])
    return actions


def _json_entries(path: Path) -> Iterator[tuple[str, list[Any]]]:
    text = read_utf8(path, MAX_BYTES)
    try:
        openings = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is not valid JSON: {error}") from None
    if not isinstance(openings, list) or not all(isinstance(one, list) for one in openings):
        raise ValueError(f"{path} must hold a list of move lists, such as [[4, 2], [6, 8]]")
    for number, words in enumerate(openings, 1):
        yield f"{path}, opening {number}", words


def _line_entries(path: Path, text: str) -> Iterator[tuple[str, list[str]]]:
    """Whatever might be several openings on one line is refused, and never joined into one."""
    for number, whole in enumerate(text.splitlines(), 1):
        place, line = f"{path}, line {number}", whole.partition("#")[0].strip().rstrip(",; \t")
        if error := _ERROR_CELL.search(whole):
            raise ValueError(f"{place}: {error[0]!r} is not a move")
        line = re.sub(r'^\[(.*)]$|^"([^"]*)"$', r"\1\2", line)
        cells = [cell.strip(" \t\xa0").strip('"') for cell in re.split("[,;]", line)]
        if "[" in line or "]" in line or ("," in line and ";" in line):
            raise ValueError(f"{place}: write one opening on each line, or all as one JSON list")
        if cells[1:] and any(len(cell.split()) != 1 for cell in cells):
            raise ValueError(f"{place}: write one opening on each line, with a move in each cell")
        if words := [word.strip('"') for cell in cells for word in cell.split()]:
            yield place, words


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
