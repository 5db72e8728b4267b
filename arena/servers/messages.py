"""The worker's messages. They may come from strangers, so every field is checked."""

import json
import reprlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ...agents import Analysis
from ...agents.go.counting import place_handicap
from ...agents.go.review import turns_of
from ...agents.nets.loading import SHIPPED_NETS
from ...agents.processes.cores import chosen_jobs
from ...agents.search.tree import MAX_SIMULATIONS
from ...agents.specs import BUILT_IN, TAKES_PATHS, parse_spec
from ...envs import Game, State, TicTacToe
from ...envs.catalogue import SHIPPED_GAMES
from ...envs.game import IllegalMove, play_all
from ...envs.go import GoState
from ...envs.go.rule_sets import RuleSet, chosen_rules
from ...envs.go.state import steps_of
from ...envs.support.checks import finite_number, one_of, true_or_false, whole_number

MAX_MESSAGE_BYTES = 2**16
MAX_MOVES = 5000
MAX_ID_LENGTH = 200
MAX_TOP_MOVES = 362

Message = dict[str, Any]

_OPTION_FIELDS = ("size", "komi", "ko", "rows", "columns")
POSITION_FIELDS = {"game", "moves", "setup", "handicap", "edits", "rules", *_OPTION_FIELDS}
_CHOOSE_FIELDS = {"type", "requestId", "agent", "maxSimulations", "maxSeconds", "seed", "top"}
_CHOOSE_FIELDS |= {"againstPerson", "ownMove"}
_FREE_OPTIONS = {"sims", "seconds", "c", "reuse", "solve", "prior", "mix", "batch"}
_FREE_OPTIONS |= {"deterministic", "level", "precision"}


@dataclass(frozen=True)
class Request:
    id: str | int
    game: Game
    state: State
    spec: str
    simulations: int | None
    seconds: float | None
    seed: int | None
    top: int
    rules: RuleSet | None  # against a person at Go: it passes once the game is settled
    wants_own_move: bool


def decode(line: str | bytes) -> Message:
    if len(line if isinstance(line, bytes) else line.encode(errors="replace")) > MAX_MESSAGE_BYTES:
        raise ValueError(f"the message is over the limit of {MAX_MESSAGE_BYTES:,} bytes")
    try:
        message = json.loads(line.removeprefix("\ufeff") if isinstance(line, str) else line)
    except RecursionError:
        raise ValueError("the message is nested too deeply") from None
    except ValueError as error:
        raise ValueError(f"the message is not JSON: {error}") from None
    if not isinstance(message, dict):
        raise ValueError("a message must be a JSON object")
    return message


def request_id(message: Message) -> str | int:
    found = message.get("requestId")
    if type(found) not in (str, int) or len(str(found)) > MAX_ID_LENGTH:
        raise ValueError(f"requestId must be a string of at most {MAX_ID_LENGTH} characters")
    assert isinstance(found, str | int)
    return found


def read_request(
    message: Message, named_agents: Mapping[str, str], own_games: Mapping[str, Game] | None = None
) -> Request:
    """`named_agents` are the specs, by label, that whoever started the worker vouches for."""
    if unknown := message.keys() - _CHOOSE_FIELDS - POSITION_FIELDS:
        known = ", ".join(sorted(_CHOOSE_FIELDS | POSITION_FIELDS))
        raise ValueError(f"unknown field {reprlib.repr(min(unknown))}: use {known}")
    game, state = read_position(message, own_games or {})
    if state.outcome is not None:
        raise ValueError("the game is over, so there is no move to choose")
    is_against_person = true_or_false("againstPerson", message.get("againstPerson", False))
    rules = read_rules(message)
    spec = message.get("agent", "mcts")
    is_named = isinstance(spec, str) and spec in named_agents

    def optional(name: str, high: int) -> int | None:
        return None if message.get(name) is None else whole_number(name, message[name], 0, high)

    seconds, top = message.get("maxSeconds"), optional("top", MAX_TOP_MOVES)
    return Request(
        request_id(message),
        game,
        state,
        named_agents[spec] if is_named else _checked_spec(spec, game),
        optional("maxSimulations", MAX_SIMULATIONS),
        None if seconds is None else finite_number("maxSeconds", seconds, low=0),
        optional("seed", 2**64 - 1),
        3 if top is None else top,
        rules if is_against_person and not rules.all_alive else None,
        true_or_false("ownMove", message.get("ownMove", False)),
    )


def read_rules(message: Message) -> RuleSet:
    return chosen_rules(message.get("rules", "chinese"))


def read_position(message: Message, own_games: Mapping[str, Game]) -> tuple[Game, State]:
    one_of("game", name := message.get("game"), [*SHIPPED_GAMES, *own_games])
    if (game := own_games.get(str(name))) is None:
        shipped = SHIPPED_GAMES[str(name)]
        options = {key: message[key] for key in _OPTION_FIELDS if key in message}
        if shipped.size and "size" in options:
            options[shipped.size] = options.pop("size")
        game = shipped.take_game(options | {"max_moves": None})
    state, moves, setup = game.new_state(), message.get("moves", []), message.get("setup")
    if not isinstance(moves, list) or len(moves) > MAX_MOVES:
        raise ValueError(f"moves must be a list of at most {MAX_MOVES:,} actions")
    if not isinstance(state, GoState):
        for key in ("setup", "handicap", "edits", "rules"):
            if message.get(key) is not None:
                raise ValueError(f"{key} is for Go")
        return game, play_all(state, moves)
    if message.get("handicap") is not None:
        place_handicap(state, message["handicap"])
    if setup is not None:
        _edit(state, setup, "setup", ("black", "white"))
    edits = _edits_by_move(message.get("edits"), len(moves))
    for number in range(len(moves) + 1):
        try:
            if number:
                state.play(moves[number - 1])
        except IllegalMove as error:
            raise IllegalMove(error.reason, f"move {number} ({error.move})") from None
        for edit in edits.get(number, []):
            _edit(state, edit, "an edit", ("black", "white", "empty"))
    return game, state


def earlier_positions(game: Game, last: State) -> Iterator[tuple[State, int]]:
    """The position before each move, and the move. It is one state, which is then played on."""
    if isinstance(last, GoState):
        yield from turns_of(last.game, steps_of(last))
        return
    state = game.new_state()
    for action in last.moves:
        yield state, action
        state.play(action)


def _edits_by_move(edits: Any, moves: int) -> dict[int, list[Message]]:
    found: dict[int, list[Message]] = {}
    if edits is None:
        return found
    if not isinstance(edits, list) or not all(isinstance(edit, dict) for edit in edits):
        raise ValueError("edits must be a list of objects")
    for edit in map(dict, edits):
        after = whole_number("an edit's after", edit.pop("after", None), 0, moves)
        found.setdefault(after, []).append(edit)
    return found


def _edit(state: GoState, edit: Any, name: str, lists: tuple[str, ...]) -> None:
    is_sound = isinstance(edit, dict) and edit.keys() <= {*lists, "toPlay"}
    if not is_sound or not all(isinstance(edit.get(key, []), list) for key in lists):
        raise ValueError(
            f"{name} is for Go: an object with toPlay and the lists {', '.join(lists)}"
        )
    state.set_up(**{key: edit.get(key, []) for key in lists}, to_play=edit.get("toPlay"))


def result(identifier: str | int, analysis: Analysis) -> Message:
    top_moves = [
        {"move": top.action, "visits": top.visits, "winRate": top.win_rate, "line": top.line}
        | {"prior": top.prior}
        for top in analysis.top_moves
    ]
    return {
        "type": "result",
        "requestId": identifier,
        "move": analysis.action,
        "value": analysis.value if any(top["visits"] for top in top_moves) else None,
        "topMoves": top_moves,
        "simulations": analysis.simulations,
    }


def error(identifier: str | int | None, cause: object) -> Message:
    return {"type": "error", "requestId": identifier, "message": str(cause)[:500]}


def _checked_spec(spec: Any, game: Game) -> str:
    # The solver and OpenSpiel's search could not be cancelled.
    allowed = [name for name in BUILT_IN if name not in (*TAKES_PATHS, "openspiel", "perfect")]
    if not isinstance(spec, str) or spec.strip().partition(":")[0] not in allowed:
        raise ValueError(f"agent must be one of {', '.join(allowed)}, not {reprlib.repr(spec)}")
    # minimax cannot be interrupted, so beyond tic-tac-toe it must stay shallow.
    depth = 9 if type(game) is TicTacToe else 2
    most = {"threads": chosen_jobs(None), "memory": 1024, "depth": depth}
    for key, text in parse_spec(spec).options.items():
        if key in most:
            whole_number(key, int(text) if text.isdecimal() else text, 1, most[key])
        elif key == "net":
            one_of("net", text, SHIPPED_NETS)
        elif key not in _FREE_OPTIONS:
            raise ValueError(f"the worker does not accept the option {key!r}")
    return spec
