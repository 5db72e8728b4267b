"""A person against an agent, or two agents, in the terminal."""

import sys
from pathlib import Path
from typing import NamedTuple

from ...agents import Agent, make_agent
from ...agents.users.loading import locate
from ...envs import Game, IllegalMove, Resignation, State
from ...envs.declared import shapes_of
from ...envs.game import legal_actions
from ...envs.state import RulesState
from ...envs.support.files import write_whole
from ..console.text import printable
from ..playing.players import reset_or_refuse
from ..viewing.hints import adviser_for, exact_hints, think
from .terminal_moves import action_of, example_move, name_of, picture, side_of, thought_of

_COMMANDS = "hint, moves, undo, resign, save [FILE] or quit"
_SHOWN, _LISTED_UNASKED = 3, 40  # moves


class Entrant(NamedTuple):
    spec: str
    agent: Agent


class TerminalGame:
    """Plays on from `state`. A seat of None is the person's."""

    file_name = "game.txt"

    def __init__(self, game: Game, state: State, seats: list[Entrant | None]) -> None:
        self._game, self._state, self._seats = game, state, seats
        self._names = [printable(seat.spec) if seat else "You" for seat in seats]
        self._person = seats.index(None) if None in seats else None
        self._turns: list[State] = []  # the position before each of the person's moves
        self._resigned: int | None = None

    def prepare(self, seed: int) -> None:
        """Refuse an agent that cannot play, and compile all that the game will need."""
        game = getattr(self._agents_view(), "game", self._game)
        for number, seat in enumerate(filter(None, self._seats)):
            reset_or_refuse(seat.agent, seat.spec, game, seed + number)

    def play(self) -> None:
        if self._person is None:
            self._watch()
            return
        side, opponent = side_of(self._state, self._person), self._names[1 - self._person]
        print(f"You are {side}, against {opponent}.")
        print(f"Type a move, such as {example_move(self._state)}; or {_COMMANDS}.")
        while True:
            while not self._is_over and self._state.to_play != self._person:
                self._let_agent_move()
            self._show()
            if not self._take_turn():
                return

    def _watch(self) -> None:
        print(
            " v ".join(f"{self._names[at]}, as {side_of(self._state, at)}," for at in (0, 1))[:-1]
        )
        waits = sys.stdin.isatty()
        self._show()
        while not self._is_over:
            word = input("Enter for the next move, run or quit> ").strip().lower() if waits else ""
            if word in ("quit", "exit", "q"):
                return
            waits = waits and word != "run"
            self._let_agent_move()
            self._show()

    @property
    def _is_over(self) -> bool:
        return self._state.outcome is not None or self._resigned is not None

    def _show(self) -> None:
        print(f"\n{picture(self._state)}\n")
        has_board = getattr(shapes_of(self._state), "board", None)
        if self._is_over:
            print(self._verdict())
        elif self._person is not None and not has_board:
            print(self._legal_moves(_LISTED_UNASKED))

    def _agents_view(self) -> State:
        return self._state.copy()

    def _settled_move(self) -> int | None:
        """One that anyone would make, for which no agent is asked."""
        return None

    def _let_agent_move(self) -> None:
        state, before, mover = self._state, self._state.copy(), self._state.to_play
        seat, thought = self._seats[mover], ""
        assert seat is not None
        try:
            if (action := self._settled_move()) is None:
                analysis = think(seat.agent, self._agents_view(), len(before.legal_mask()))
                action, thought = analysis.action, thought_of(before, analysis, _SHOWN)
            state.play(action)
        except Resignation:
            self._resigned = mover
        except Exception as error:
            raise RuntimeError(f"{self._names[mover]} failed: {locate(error)}") from None
        else:
            thought = thought if self._person is None else ""  # it would be a hint
            print(f"{self._names[mover]} plays {name_of(before, action)}{thought}.")

    def _take_turn(self) -> bool:
        """Ask until there is something new to show. False to leave."""
        while True:
            line = input(self._prompt()).strip()
            word, _, rest = line.partition(" ")
            try:
                if word.lower() in ("quit", "exit", "q") or (not word and self._is_decided):
                    return False
                if word.lower() == "save":
                    self._save(rest.strip())
                elif self._obey(word.lower(), line):
                    return True
            except (ValueError, OSError) as error:
                print(printable(f"Try again: {error}."))

    @property
    def _is_decided(self) -> bool:
        return self._is_over

    def _prompt(self) -> str:
        return "undo, save or Enter to leave> " if self._is_over else "Your move> "

    def _obey(self, word: str, line: str) -> bool:
        """Whether there is then something new to show."""
        if word == "undo":
            self._undo()
        elif self._is_decided:
            raise ValueError("the game is over")
        elif word == "resign":
            self._resigned = self._person
        elif word in ("hint", "moves", "", "help", "?"):
            answers = {"hint": self._hints, "moves": self._legal_moves}
            print(answers[word]() if word in answers else f"Type a move, or {_COMMANDS}.")
            return False
        else:
            self._move(line)
        return True

    def _move(self, text: str) -> None:
        action, before = action_of(self._state, text), self._state.copy()
        if action >= len(before.legal_mask()):
            raise ValueError(f"there is no action {action}")
        try:
            self._state.play(action)
        except IllegalMove as error:
            name = name_of(before, action) if isinstance(before, RulesState) else text
            raise IllegalMove(error.reason, name) from None
        self._turns.append(before)

    def _undo(self) -> None:
        if self._resigned != self._person:
            if not self._turns:
                raise ValueError("you have no move to take back")
            self._state = self._turns.pop()
        self._resigned = None

    def _legal_moves(self, most: int | None = None) -> str:
        legal = legal_actions(self._state)
        names = ", ".join(name_of(self._state, action) for action in legal[:most])
        return f"Moves: {names}" + ", and more" * (len(legal[:most]) < len(legal))

    def _hints(self) -> str:
        state = self._agents_view()
        if (action := self._settled_move()) is not None:
            found = [(action, "the game is settled")]
        elif exact := exact_hints(state):
            results = ("loses", "draws", "wins")
            found = [(move, f"{results[1 + value]} with best play") for move, value in exact]
        else:
            analysis = think(make_agent(f"{adviser_for(state)}:sims=1000"), state, _SHOWN)
            found = [(top.action, f"scores {top.win_rate:.0%}") for top in analysis.top_moves]
        return "\n".join(f"  {name_of(state, move):5} {verdict}" for move, verdict in found[:9])

    def _save(self, name: str) -> None:
        path = Path(name or self.file_name).expanduser()
        if path.exists():
            raise ValueError(f"{path} already exists, so type save and another name")
        write_whole(path, self._record().encode())
        print(printable(f"Saved {path}."))

    def _record(self) -> str:
        """A list of actions, which `--openings` reads."""
        return " ".join(map(str, self._state.moves)) + "\n"

    def _result(self) -> tuple[int | None, str]:
        assert self._state.outcome is not None
        return self._state.outcome.winner, self._state.outcome.reason

    def _verdict(self) -> str:
        if self._resigned is not None:
            has_won = self._person not in (None, self._resigned)
            return (
                "You win by resignation." if has_won else f"{self._names[self._resigned]} resigned."
            )
        winner, how = self._result()
        if winner is None:
            return "It is a draw."
        if self._person is None:
            return printable(
                f"{self._names[winner]} wins, as {side_of(self._state, winner)} ({how})."
            )
        return printable(f"{'You win' if winner == self._person else 'You lose'} ({how}).")
