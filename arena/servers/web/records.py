"""SGF files to the page's positions, and back."""

import io
import re

from ....agents import judge_life
from ....envs.go import GoState
from ....envs.go.rule_sets import name_in_record
from ....envs.go.sgf import Record, as_record, to_sgf
from ....envs.go.sgf_record import GAME_INFO
from ....envs.go.sgf_text import main_lines
from ....envs.go.state import Move, steps_of
from ..messages import MAX_MOVES, Message
from .go import dead_stones, go_position
from .menu import Menu

_NAME = "the file"
_MAX_INFO = 1000  # characters of a property, so that a game and its info fit in one message
_ENDINGS = {"r": "by resignation", "t": "on time", "f": "by forfeit"}


def open_record(content: bytes, game: str) -> Message:
    """One game, with all that a download needs. A `fault` leaves the others to choose from."""
    if not re.fullmatch(r"[1-9][0-9]{0,8}", game):
        raise ValueError("game must be a whole number of 1 or more")
    chosen = None
    for games, line in enumerate(main_lines(io.BytesIO(content), _NAME), 1):
        chosen = line if games == int(game) else chosen
    if chosen is None:
        raise ValueError(f"{_NAME} has no game {game}: it holds {games}")
    try:
        record = as_record(chosen, _NAME, int(game))
        if record.move_count > MAX_MOVES:
            raise ValueError(f"the game is over the limit of {MAX_MOVES:,} moves")
        state = record.state()
    except ValueError as error:
        return {"games": games, "fault": str(error)}
    warnings = list(record.warnings)
    if cut := [name for name, text in record.info.items() if len(text) > _MAX_INFO]:
        warnings.append(f"only the first {_MAX_INFO:,} characters of {', '.join(cut)} were kept")
    options = {"game": "go", "size": record.size, "komi": state.game.komi, "ko": state.game.ko}
    options["rules"] = name_in_record(record.rules) or "chinese"
    return {
        "games": games,
        "position": options | {"moves": state.moves, "edits": _edits(state)},
        "info": {name: text[:_MAX_INFO] for name, text in record.info.items()},
        "ending": _ending(record),
        "dead": record.dead_in(state),
        "hasKomi": record.has_komi,
        "warnings": warnings,
    }


def position_as_sgf(menu: Menu, message: Message) -> Message:
    state, rules, dead = go_position(menu, message), menu.rules_for(message), dead_stones(message)
    info = message.get("info", {})
    is_text = isinstance(info, dict) and all(isinstance(text, str) for text in info.values())
    if not is_text or info.keys() - {*GAME_INFO, "KM"}:
        raise ValueError(f"info must be an object with text for any of {', '.join(GAME_INFO)}")
    area = None if dead is None else judge_life(state, dead, rules=rules).area
    return {"sgf": to_sgf(state, info=info, rules=rules, area=area)}


def _edits(state: GoState) -> list[Message]:
    edits, played = [], 0
    for step in steps_of(state):
        if isinstance(step, Move):
            played += 1
        else:
            lists = {"black": step.black, "white": step.white, "empty": step.empty}
            stones = {name: points for name, points in lists.items() if points}
            edits.append({"after": played, "toPlay": step.to_play, **stones})
    return edits


def _ending(record: Record) -> Message | None:
    """The recorded result. `how` follows "wins", and `isCount` says that the board decided it."""
    if record.value is None:
        return None
    if record.value == 0:
        return {"winner": None, "how": "", "isCount": True}
    detail = record.result.partition("+")[2].strip().lower()
    margin = re.match(r"[0-9]{1,4}(?:[.,][0-9]+)?", detail)
    how = f"by {float(margin[0].replace(',', '.')):g}" if margin else _ENDINGS.get(detail[:1], "")
    return {"winner": int(record.value < 0), "how": how, "isCount": bool(margin)}
