"""A person against an agent, in the terminal."""

import re
from pathlib import Path
from typing import Any

from ...agents import Agent, make_agent
from ...agents.user_code import describe
from ...envs import Game, Go, IllegalMove, Resignation, TicTacToe
from ...envs.files import write_whole
from ...envs.game import replay
from ...envs.go import GoState
from ...envs.go.notation import move_name, parse_move
from ...envs.go.sgf import score_text, to_sgf
from ..console.text import printable

_COMMANDS = "hint, undo, resign, save [FILE] or quit"


class TerminalGame:
    def __init__(self, game: Game, agent: Agent, name: str, person: int) -> None:
        self._game, self._agent, self._name, self._person = game, agent, printable(name), person
        self._state = game.new_state()
        self._turns: list[int] = []  # how many moves had been played before each of the person's
        self._resigned: int | None = None
        self._sides = ("Black (X)", "White (O)") if isinstance(game, Go) else ("X", "O")

    def play(self) -> None:
        example = {Go: "e5 or pass", TicTacToe: "5 or b2"}.get(type(self._game), "0")
        print(f"You are {self._sides[self._person]}, against {self._name}.")
        print(f"Type a move, such as {example}; or {_COMMANDS}.")
        while True:
            while not self._is_over and self._state.to_play != self._person:
                self._let_agent_move()
            print(f"\n{self._picture()}\n")
            if self._is_over:
                print(self._verdict())
            if not self._take_turn():
                return

    @property
    def _is_over(self) -> bool:
        return self._state.outcome is not None or self._resigned is not None

    def _let_agent_move(self) -> None:
        try:
            self._state.play(self._agent.act(self._state.copy()))
        except Resignation:
            self._resigned = 1 - self._person
        except Exception as error:
            raise RuntimeError(f"{self._name} failed: {describe(error)}") from None
        else:
            print(f"{self._name} plays {self._name_of(self._state.moves[-1])}.")

    def _take_turn(self) -> bool:
        """Ask until the position changes. False to leave."""
        while True:
            line = input(
                "undo, save or Enter to leave> " if self._is_over else "Your move> "
            ).strip()
            word, _, rest = line.partition(" ")
            word = word.lower()
            try:
                if word in ("quit", "exit", "q") or (self._is_over and not word):
                    return False
                if word == "save":
                    self._save(rest.strip())
                elif word == "undo":
                    self._undo()
                    return True
                elif self._is_over:
                    raise ValueError("the game is over")
                elif word == "hint":
                    self._hint()
                elif word == "resign":
                    self._resigned = self._person
                    return True
                elif word in ("", "help", "?"):
                    print(f"Type a move, or {_COMMANDS}.")
                else:
                    self._move(line)
                    return True
            except (ValueError, OSError) as error:
                print(printable(f"Try again: {error}."))

    def _move(self, text: str) -> None:
        action, played = self._action_of(re.sub(r"[\s,-]", "", text)), len(self._state.moves)
        try:
            self._state.play(action)
        except IllegalMove as error:
            raise IllegalMove(error.reason, self._name_of(action)) from None
        self._turns.append(played)

    def _undo(self) -> None:
        if self._resigned == self._person:
            self._resigned = None
        elif self._turns:
            self._state = replay(self._game, self._state.moves[: self._turns.pop()])
            self._resigned = None
        else:
            raise ValueError("you have no move to take back")

    def _hint(self) -> None:
        is_built_in = isinstance(self._game, Go | TicTacToe)
        adviser: Any = make_agent("mcts-value:sims=1000" if is_built_in else "mcts")
        for top in adviser.analyse(self._state).top_moves:
            print(f"  {self._name_of(top.action):5} scores {100 * top.win_rate:.0f}%")

    def _save(self, name: str) -> None:
        """SGF for Go. Other games are saved as a list of moves, which `--openings` reads."""
        state, names = self._state, ["You", self._name][:: -1 if self._person else 1]
        path = Path(name or ("game.sgf" if isinstance(state, GoState) else "game.txt")).expanduser()
        text = " ".join(map(str, state.moves)) + "\n"
        if isinstance(state, GoState):
            result = "" if self._resigned is None else f"{'WB'[self._resigned]}+R"
            text = to_sgf(state, names[0], names[1], result)
        if path.exists():
            raise ValueError(f"{path} already exists, so type save and another name")
        write_whole(path, text.encode())
        print(printable(f"Saved {path}."))

    def _verdict(self) -> str:
        if self._resigned is not None:
            return "You resigned." if self._resigned == self._person else "You win by resignation."
        outcome = self._state.outcome
        assert outcome is not None
        how = score_text(outcome.margin) if isinstance(self._game, Go) else outcome.reason
        if outcome.winner is None:
            return "It is a draw."
        return f"{'You win' if outcome.winner == self._person else 'You lose'} ({how})."

    def _picture(self) -> str:
        if not isinstance(self._game, TicTacToe):
            return str(self._state)
        marks = [mark.replace(".", str(at)) for at, mark in enumerate(str(self._state).split(), 1)]
        return "\n---+---+---\n".join(f" {' | '.join(marks[at : at + 3])}" for at in (0, 3, 6))

    def _name_of(self, action: int) -> str:
        if isinstance(self._game, Go):
            return move_name(action, self._game.board_size)
        return str(action + isinstance(self._game, TicTacToe))

    def _action_of(self, text: str) -> int:
        if isinstance(self._game, Go):
            return parse_move(text, self._game.board_size)
        if not isinstance(self._game, TicTacToe):
            if not re.fullmatch(r"[0-9]{1,9}", text):
                raise ValueError("a move is the number of an action")
            return int(text)
        if not re.fullmatch(r"[1-9]|[a-c][1-3]", text.lower()):
            raise ValueError("a square is 1 to 9, or a1 (bottom left) to c3")
        return int(text) - 1 if len(text) == 1 else parse_move(text, 3)
