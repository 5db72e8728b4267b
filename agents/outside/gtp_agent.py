"""The `gtp` and `gnugo` agents."""

import contextlib
import shlex
import shutil
from pathlib import Path

import numpy as np

from ...envs import Game, Go, Resignation, State
from ...envs.go import GoState
from ...envs.go.notation import move_name, parse_move
from ...envs.go.state import Move, from_last_setup
from ...envs.support.checks import finite_number, whole_number
from ..agent import check_not_over
from ..processes.children import split_command
from .gtp_engine import CommandRefused, Engine, EngineEnded, EngineError

DEFAULT_TIMEOUT = 120.0
_SEED = "{seed}"
_CLEAN_UP = "kgs-genmove_cleanup"
_GNUGO_KO = {
    "positional": "--positional-superko",
    "situational": "--situational-superko",
    "simple": "--simple-ko",
}


class GtpAgent:
    """Runs `cmd`, with no shell, and waits up to `timeout` seconds for each reply.

    "{seed}" in the command stands for the game's seed, so the engine restarts for each game.
    """

    _may_leave_dead_stones = True

    def __init__(self, cmd: str, timeout: float = DEFAULT_TIMEOUT) -> None:
        try:
            self._words = split_command(cmd)
        except ValueError as error:
            raise ValueError(f"cannot read the command: {error}") from None
        if not self._words:
            raise ValueError("cmd must name a program")
        self._timeout = min(finite_number("timeout", timeout, low=0.001), 1e6)
        self._directory = Path.cwd()  # where the command's paths begin
        self._engine: Engine | None = None
        self._command: list[str] = []
        self._game: Go | None = None
        self._seed = 0
        self._told: list[Move] = []  # what is on the engine's board

    def reset(self, game: Game, seed: int = 0) -> None:
        if type(game) is not Go:
            raise ValueError("a GTP engine plays only Go")
        self._seed = int(seed or 0) % 2**31
        was_running = self._engine is not None
        try:
            try:
                self._new_game(game)
            except EngineError:
                if not was_running:
                    raise
                self.close()  # some engines exit at the end of a game
                self._new_game(game)
        except EngineError as error:
            self.close()
            raise ValueError(str(error)) from None

    def act(self, state: State) -> int:
        check_not_over(state)
        if type(state) is not GoState:
            raise ValueError("a GTP engine plays only Go")
        passing = state.game.board_size**2
        has_passed = Move(state.to_play, passing) in self._told[-1:]
        try:
            return self._generate(state)
        except EngineEnded:
            if not has_passed:
                raise
            return self._generate(state)  # it took its own pass for the end of the game

    def close(self) -> None:
        """End the engine now. It also ends with the agent, and with this process."""
        if self._engine is not None:
            self._engine.close()
        self._engine = None

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_engine": None}  # a copy starts its own

    def _command_for(self, game: Go) -> list[str]:
        program, *arguments = (word.replace(_SEED, str(self._seed)) for word in self._words)
        return [str(Path(program).expanduser()) if program[:1] == "~" else program, *arguments]

    def _new_game(self, game: Go) -> Engine:
        command = self._command_for(game)
        is_seeded_at_start = any(_SEED in word for word in self._words)
        engine = self._engine
        if engine is None or engine.is_closed or is_seeded_at_start or command != self._command:
            self.close()
            with contextlib.chdir(self._directory):
                engine = self._engine = Engine(command, self._timeout)
            self._command = command
        self._game, self._told = None, []
        for request in (f"boardsize {game.board_size}", "clear_board", f"komi {game.komi:g}"):
            engine.ask(request)
        with contextlib.suppress(CommandRefused):  # a GNU Go extension
            engine.ask(f"set_random_seed {self._seed}")
        self._game = game
        return engine

    def _generate(self, state: GoState) -> int:
        size, engine, moves = state.game.board_size, self._engine, _as_plain_moves(state)
        is_in_step = self._game == state.game and moves[: len(self._told)] == self._told
        if engine is None or not is_in_step or engine.is_closed:
            engine = self._new_game(state.game)
        for move in moves[len(self._told) :]:
            engine.ask(f"play {'BW'[move.player]} {move_name(move.action, size)}")
            self._told.append(move)
        answer = engine.ask(f"genmove {'BW'[state.to_play]}")
        if answer.lower() == "pass" and self._may_leave_dead_stones:
            answer = _after_cleaning_up(engine, "BW"[state.to_play])
        if answer.lower() == "resign":
            raise Resignation
        try:
            action = parse_move(answer, size)
        except ValueError as error:
            self.close()
            raise EngineError(f"{self._command[0]} answered genmove wrongly: {error}") from None
        self._told.append(Move(state.to_play, action))
        return action


class GnuGoAgent(GtpAgent):
    """GNU Go, told the game's ko rule, and to capture dead stones before it passes."""

    _may_leave_dead_stones = False

    def __init__(self, level: int = 10, timeout: float = DEFAULT_TIMEOUT) -> None:
        level = whole_number("level", level, 0, 10)
        program = shutil.which("gnugo") or shutil.which("gnugo", path="/usr/games")
        if program is None:
            raise ValueError("GNU Go is not installed (on Debian: apt-get install gnugo)")
        options = f"--mode gtp --chinese-rules --capture-all-dead --level {level}"
        super().__init__(f"{shlex.quote(program)} {options}", timeout)

    def _command_for(self, game: Go) -> list[str]:
        return [*super()._command_for(game), _GNUGO_KO[game.ko]]


def _after_cleaning_up(engine: Engine, colour: str) -> str:
    """In place of a pass. Engines leave dead stones on the board, where the game counts them."""
    try:
        if engine.ask(f"known_command {_CLEAN_UP}") != "true":
            return "pass"
        engine.ask("undo")
    except (CommandRefused, EngineEnded):  # some take their own pass for the end, and exit
        return "pass"
    return engine.ask(f"{_CLEAN_UP} {colour}")


def _as_plain_moves(state: GoState) -> list[Move]:
    """GTP has no setup, so the board at the last one is played stone by stone."""
    stones, moves = from_last_setup(state)
    return [Move(int(stones[at] < 0), int(at)) for at in np.flatnonzero(stones)] + moves
