"""A person against an agent, in the terminal."""

from pathlib import Path

from ...agents import Agent, Life, judge_life
from ...agents.go.counting import toggled
from ...agents.go.endgame import should_pass
from ...agents.users.loading import describe
from ...envs import Game, IllegalMove, Resignation, State
from ...envs.go import GoState
from ...envs.go.rule_sets import RuleSet
from ...envs.go.sgf import score_text, to_sgf
from ...envs.go.state import give_turn
from ...envs.state import RulesState
from ...envs.support.files import write_whole
from ..console.text import printable
from ..playing.players import reset_or_refuse
from .terminal_text import action_of, counted_picture, hints, introduction, name_of, picture

_COMMANDS = "hint, undo, resign, save [FILE] or quit"
_WHILE_COUNTING = "Name a stone to mark its chain dead or alive, type play to play on, or Enter."


class TerminalGame:
    """Plays on from `state`. A game of Go ends and is counted by `rules`."""

    def __init__(
        self, game: Game, state: State, agent: Agent, name: str, person: int, rules: RuleSet
    ) -> None:
        self._game, self._state, self._agent = game, state, agent
        self._spec, self._name, self._person = name, printable(name), person
        self._rules = rules
        self._turns: list[State] = []  # the position before each of the person's moves
        self._resigned: int | None = None
        self._count: Life | None = None  # once a game of Go has ended on the board
        self._is_counting = False  # so the person has yet to accept the count

    def prepare(self, seed: int) -> None:
        """Refuse an agent that cannot play, and compile all that the game will need."""
        view = self._agents_view()
        game = view.game if isinstance(view, GoState) else self._game
        reset_or_refuse(self._agent, self._spec, game, seed)
        self._is_settled()

    def play(self) -> None:
        side, example = introduction(self._state, self._person)
        print(f"You are {side}, against {self._name}.")
        print(f"Type a move, such as {example}; or {_COMMANDS}.")
        while True:
            while not self._is_over and self._state.to_play != self._person:
                self._let_agent_move()
            self._show()
            if not self._take_turn():
                return

    @property
    def _is_over(self) -> bool:
        return self._state.outcome is not None or self._resigned is not None

    def _show(self) -> None:
        state = self._state
        if isinstance(state, GoState) and state.outcome is not None:
            if self._count is None:
                self._count = judge_life(state, rules=self._rules)
                self._is_counting = not self._rules.all_alive
            print(f"\n{counted_picture(state, self._count, self._rules)}\n")
            if self._is_counting:
                print(f"That would be {score_text(self._count.score)}. {_WHILE_COUNTING}")
        else:
            print(f"\n{picture(state)}\n")
        if self._is_over and not self._is_counting:
            print(self._verdict())

    def _agents_view(self) -> State:
        state = self._state
        return self._rules.for_search(state) if isinstance(state, GoState) else state.copy()

    def _is_settled(self) -> bool:
        state, rules = self._state, self._rules
        return isinstance(state, GoState) and not rules.all_alive and should_pass(state, rules)

    def _let_agent_move(self) -> None:
        state, before = self._state, self._state.copy()
        try:
            if self._is_settled():
                state.play(action_of(state, "pass"))
            else:
                state.play(self._agent.act(self._agents_view()))
        except Resignation:
            self._resigned = 1 - self._person
        except Exception as error:
            raise RuntimeError(f"{self._name} failed: {describe(error)}") from None
        else:
            print(f"{self._name} plays {name_of(before, state.moves[-1])}.")

    def _take_turn(self) -> bool:
        """Ask until there is something new to show. False to leave."""
        prompt = "undo, save or Enter to leave> " if self._is_over else "Your move> "
        while True:
            line = input("Enter accepts the count> " if self._is_counting else prompt).strip()
            word, _, rest = line.partition(" ")
            word = word.lower()
            try:
                if word in ("quit", "exit", "q"):
                    return False
                if word == "save":
                    self._save(rest.strip())
                elif word == "undo":
                    self._undo()
                    return True
                elif word == "resign" and (self._is_counting or not self._is_over):
                    self._resigned, self._is_counting = self._person, False
                    return True
                elif self._is_counting:
                    self._correct_count(line.lower())
                    return True
                elif self._is_over:
                    if not word:
                        return False
                    raise ValueError("the game is over")
                elif word == "hint":
                    print(*self._hints(), sep="\n")
                elif word in ("", "help", "?"):
                    print(f"Type a move, or {_COMMANDS}.")
                else:
                    self._move(line)
                    return True
            except (ValueError, OSError) as error:
                print(printable(f"Try again: {error}."))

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

    def _correct_count(self, text: str) -> None:
        state = self._state
        assert isinstance(state, GoState)
        assert self._count is not None
        if not text:
            self._is_counting = False
        elif text in ("play", "play on"):
            give_turn(state, self._person)
            self._count, self._is_counting = None, False
        else:
            dead = toggled(state, self._count.dead, action_of(state, text))
            self._count = judge_life(state, dead, rules=self._rules)

    def _undo(self) -> None:
        if self._resigned != self._person:
            if not self._turns:
                raise ValueError("you have no move to take back")
            self._state = self._turns.pop()
        self._resigned, self._count, self._is_counting = None, None, False

    def _hints(self) -> list[str]:
        return ["  pass  the game is settled"] if self._is_settled() else hints(self._agents_view())

    def _save(self, name: str) -> None:
        """SGF for Go. Other games are saved as a list of moves, which `--openings` reads."""
        state, names = self._state, ["You", self._name][:: -1 if self._person else 1]
        path = Path(name or ("game.sgf" if isinstance(state, GoState) else "game.txt")).expanduser()
        text = " ".join(map(str, state.moves)) + "\n"
        if isinstance(state, GoState):
            result = score_text(self._count.score) if self._count else ""
            result = result if self._resigned is None else f"{'WB'[self._resigned]}+R"
            text = to_sgf(state, names[0], names[1], result, rules=self._rules)
        if path.exists():
            raise ValueError(f"{path} already exists, so type save and another name")
        write_whole(path, text.encode())
        print(printable(f"Saved {path}."))

    def _verdict(self) -> str:
        if self._resigned is not None:
            return "You resigned." if self._resigned == self._person else "You win by resignation."
        assert self._state.outcome is not None
        winner, how = self._state.outcome.winner, self._state.outcome.reason
        if self._count is not None:
            score = self._count.score
            winner, how = int(score < 0) if score else None, score_text(score)
        if winner is None:
            return "It is a draw."
        return f"{'You win' if winner == self._person else 'You lose'} ({how})."
