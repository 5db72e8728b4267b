"""Any agent as an engine for version 2 of the Go Text Protocol."""

import contextlib
import inspect
import math
import re
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from typing import IO

from ...agents import Budget, make_agent
from ...agents.basic.levels import LEVELS
from ...agents.search.searcher import Searcher
from ...agents.specs import parse_spec
from ...agents.user_code import describe
from ...envs import Go, IllegalMove, Resignation
from ...envs.go.handicap import fixed_handicap, free_handicap
from ...envs.go.notation import move_name, parse_move
from ...envs.go.sgf import read_record, score_text
from ...envs.go.state import Move, Setup, give_turn, replay_steps, steps_of
from ..console.streams import read_line
from ..console.text import printable
from ..playing.players import reset_or_refuse
from ..runs.schedule import derive_seed
from .game_clock import GameClock

MAX_LINE_BYTES = 2**16
_SYNTAX_ERROR = "syntax error"
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_PLAYERS = {"b": 0, "black": 0, "w": 1, "white": 1}


class GtpServer:
    """The method `do_name` is the command `name`. A `ValueError` is its failure."""

    def __init__(self, spec: str, seed: int, ko: str = "positional") -> None:
        parsed = parse_spec(spec)
        self._label, self._agent, self._seed = parsed.label, make_agent(spec), seed
        # An agent with no budget of its own uses all the time that it is given.
        self._has_budget = bool({"sims", "seconds"} & set(parsed.options)) or parsed.name in LEVELS
        self._games_played, self._is_ready, self.has_quit = 0, False, False
        self._clocks: list[GameClock] = []
        self._state = self._first_game(ko).new_state()
        self._commands: dict[str, Callable[..., str | None]] = {
            name.removeprefix("do_").replace("kgs_", "kgs-"): getattr(self, name)
            for name in dir(self)
            if name.startswith("do_")
        }

    def serve(self, requests: IO[bytes], replies: IO[bytes]) -> None:
        while not self.has_quit and (line := read_line(requests, MAX_LINE_BYTES)):
            replies.write(self.answer(line).encode(errors="replace"))
            replies.flush()

    def answer(self, line: bytes) -> str:
        """The whole reply to one line, which is nothing if the line is empty."""
        text = _CONTROL_CHARACTERS.sub("", line.decode("utf-8-sig", "replace")).partition("#")[0]
        words = text.split()
        if not words:
            return ""
        number = words.pop(0) if words[0].isascii() and words[0].isdigit() else ""
        try:
            if len(line) > MAX_LINE_BYTES:
                raise ValueError(f"the line is over the limit of {MAX_LINE_BYTES:,} bytes")
            return f"={number} {self._run(words) or ''}\n\n"
        except ValueError as error:
            return f"?{number} {printable(str(error))}\n\n"

    def _run(self, words: list[str]) -> str | None:
        command = self._commands.get(words[0]) if words else None
        if command is None:
            raise ValueError("unknown command")
        try:
            inspect.signature(command).bind(*words[1:])
        except TypeError:
            raise ValueError(_SYNTAX_ERROR) from None
        return command(*words[1:])

    def do_protocol_version(self) -> str:
        return "2"

    def do_name(self) -> str:
        return printable(f"Jigo {self._label}")

    def do_version(self) -> str:
        return metadata.version("jigo")

    def do_known_command(self, name: str) -> str:
        return str(name in self._commands).lower()

    def do_list_commands(self) -> str:
        return "\n".join(self._commands)

    def do_quit(self) -> None:
        self.has_quit = True

    def do_set_random_seed(self, seed: str) -> None:
        self._seed, self._games_played, self._is_ready = _integer(seed), 0, False

    def do_boardsize(self, size: str) -> None:
        side = _integer(size)
        try:
            game = replace(self._state.game, board_size=side)
            reset_or_refuse(self._agent, self._label, game, 0)
        except ValueError:
            raise ValueError("unacceptable size") from None
        self._start(game, [])

    def do_clear_board(self) -> None:
        self._start(self._state.game, [])

    def do_komi(self, komi: str) -> None:
        game = replace(self._state.game, komi=_real(komi))
        self._state, self._is_ready = replay_steps(game, steps_of(self._state)), False

    def do_fixed_handicap(self, count: str) -> str:
        return self._place_handicap(fixed_handicap(self._size, _integer(count)))

    def do_place_free_handicap(self, count: str) -> str:
        fits = 2 <= _integer(count) < self._size**2
        return self._place_handicap(free_handicap(self._size, int(count)) if fits else None)

    def do_set_free_handicap(self, *vertices: str) -> None:
        points = [self._vertex(text, "bad vertex list") for text in vertices]
        area = self._size**2
        if not 2 <= len(points) < area or len(set(points) - {area}) < len(points):
            raise ValueError("bad vertex list")
        self._place_handicap(points)

    def do_play(self, colour: str, vertex: str) -> None:
        player = _player(colour)
        is_vertex = re.fullmatch(r"[A-HJ-Z][0-9]{1,2}", vertex, re.IGNORECASE)
        action = self._vertex(vertex, "illegal move" if is_vertex else _SYNTAX_ERROR)
        state = self._state.copy()
        give_turn(state, player)
        try:
            state.play(action)
        except IllegalMove:
            raise ValueError("illegal move") from None
        self._state = state

    def do_genmove(self, colour: str) -> str:
        started = time.perf_counter()
        move = self.do_reg_genmove(colour)
        if move != "resign":
            self.do_play(colour, move)
        if self._clocks:
            self._clocks[_player(colour)].charge(time.perf_counter() - started)
        return move

    def do_reg_genmove(self, colour: str) -> str:
        state, agent = self._state.copy(), self._agent
        give_turn(state, _player(colour))
        try:
            if not self._is_ready:
                agent.reset(state.game, derive_seed(self._seed, self._games_played))
                self._games_played, self._is_ready = self._games_played + 1, True
            if self._clocks and isinstance(agent, Searcher):
                seconds = self._clocks[state.to_play].allowance(int((state.board == 0).sum()))
                own = agent.budget if self._has_budget else Budget(seconds=seconds)
                budget = replace(own, seconds=min(seconds, own.seconds or math.inf))
                action = agent.analyse(state, budget, top=0).action
            else:
                action = agent.act(state.copy())
            state.play(action)
        except Resignation:
            return "resign"
        except (Exception, SystemExit) as error:
            raise ValueError(f"the agent failed: {describe(error)[:300]}") from None
        return move_name(state.moves[-1], self._size)

    def do_undo(self) -> None:
        steps = steps_of(self._state)
        while steps and isinstance(steps[-1], Setup) and not any(steps[-1][:3]):
            steps.pop()  # a change of turn, and nothing more
        if not steps or not isinstance(steps.pop(), Move):
            raise ValueError("cannot undo")
        self._state = replay_steps(self._state.game, steps)

    def do_time_settings(self, main: str, period: str, stones: str) -> None:
        settings = _seconds(main), _seconds(period), _integer(stones)
        is_unlimited = settings[2] == 0 and (settings[1] > 0 or settings[0] == 0)
        self._clocks = [] if is_unlimited else [GameClock(*settings), GameClock(*settings)]

    def do_kgs_time_settings(self, system: str, main: str = "0", *overtime: str) -> None:
        """Of Japanese byo-yomi, only one period is used."""
        period, count = (*overtime, "0", "0")[:2]
        stones = {"none": "0", "absolute": "0", "byoyomi": "1", "canadian": count}
        if system.lower() not in stones:
            raise ValueError(_SYNTAX_ERROR)
        self.do_time_settings(main, period, stones[system.lower()])

    def do_time_left(self, colour: str, seconds: str, stones: str) -> None:
        player, left = _player(colour), (_seconds(seconds), _integer(stones))
        self._clocks = self._clocks or [GameClock(left[0], 0, 0), GameClock(left[0], 0, 0)]
        clock = self._clocks[player]
        # In Japanese byo-yomi the count is of periods, not of stones.
        clock.set(left[0], min(left[1], clock.period_stones or left[1]))

    def do_final_score(self) -> str:
        return score_text(self._state.score())

    def do_final_status_list(self, status: str) -> str:
        if status not in ("alive", "dead", "seki"):
            raise ValueError(_SYNTAX_ERROR)
        stones = self._state.board.ravel().nonzero()[0].tolist()
        return self._names(stones) if status == "alive" else ""

    def do_showboard(self) -> str:
        return f"\n{self._state}"

    def do_loadsgf(self, path: str, before_move: str | None = None) -> str:
        limit = math.inf if before_move is None else max(_integer(before_move) - 1, 0)
        try:
            record = read_record(Path(path))
            state = record.state(int(min(limit, record.move_count)))
            game = replace(state.game, max_moves=None)
            if game.ko == "positional":  # the record obeys every ko rule
                game = replace(game, ko=self._state.game.ko)
            reset_or_refuse(self._agent, self._label, game, 0)
        except ValueError:
            raise ValueError("cannot load file") from None
        self._start(game, steps_of(state))
        return ("black", "white")[state.to_play]

    @property
    def _size(self) -> int:
        return self._state.game.board_size

    def _first_game(self, ko: str) -> Go:
        """19x19, unless the agent plays only some other size. This also compiles the search."""
        games = [Go(size, ko=ko, max_moves=None) for size in (19, *range(2, 19))]
        try:
            reset_or_refuse(self._agent, self._label, games[0], 0)
        except ValueError:
            for game in games[1:]:
                with contextlib.suppress(ValueError):
                    reset_or_refuse(self._agent, self._label, game, 0)
                    return game
            raise
        return games[0]

    def _start(self, game: Go, steps: list[Move | Setup]) -> None:
        self._state, self._is_ready = replay_steps(game, steps), False
        for clock in self._clocks:
            clock.restart()

    def _place_handicap(self, points: list[int] | None) -> str:
        if self._state.board.any():
            raise ValueError("board not empty")
        if points is None:
            raise ValueError("invalid number of stones")
        self._state.set_up(black=points, to_play=1)
        return self._names(points)

    def _vertex(self, text: str, complaint: str) -> int:
        try:
            return parse_move(text, self._size)
        except ValueError:
            raise ValueError(complaint) from None

    def _names(self, points: Iterable[int]) -> str:
        return " ".join(move_name(point, self._size) for point in points)


def _player(text: str) -> int:
    if text.lower() not in _PLAYERS:
        raise ValueError(_SYNTAX_ERROR)
    return _PLAYERS[text.lower()]


def _integer(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,20}", text):
        raise ValueError(_SYNTAX_ERROR)
    return int(text)


def _real(text: str) -> float:
    with contextlib.suppress(ValueError):
        if math.isfinite(number := float(text)):
            return number
    raise ValueError(_SYNTAX_ERROR)


def _seconds(text: str) -> float:
    return max(_real(text), 0)  # a clock that has run out may be reported as negative
