"""Go in the terminal: passing once it is settled, the count with its dead stones, and SGF."""

from ...agents import Life, judge_life
from ...agents.go.counting import toggled
from ...agents.go.endgame import should_pass, view_against_a_person
from ...agents.go.life import compile_judgement
from ...envs.go import GoState
from ...envs.go.notation import COLUMNS
from ...envs.go.rule_sets import RuleSet
from ...envs.go.sgf import score_text, to_sgf
from ...envs.go.state import give_turn
from .terminal_game import Entrant, TerminalGame
from .terminal_moves import action_of

_WHILE_COUNTING = "Name a stone to mark its chain dead or alive, type play to play on, or Enter."


class TerminalGo(TerminalGame):
    file_name = "game.sgf"
    _state: GoState

    def __init__(self, state: GoState, seats: list[Entrant | None], rules: RuleSet) -> None:
        super().__init__(state.game, state, seats)
        self._rules = rules
        self._count: Life | None = None  # once the game has ended on the board
        self._is_counting = False  # so the person has yet to accept the count

    def prepare(self, seed: int) -> None:
        super().prepare(seed)
        if not self._rules.all_alive:
            compile_judgement()

    def _show(self) -> None:
        if self._state.outcome is None:
            super()._show()
            return
        if self._count is None:
            self._count = judge_life(self._state, rules=self._rules)
            self._is_counting = self._person is not None and not self._rules.all_alive
        print(f"\n{self._counted_picture(self._count)}\n")
        score = score_text(self._count.score)
        print(f"That would be {score}. {_WHILE_COUNTING}" if self._is_counting else self._verdict())

    def _agents_view(self) -> GoState:
        state, rules = self._state, self._rules
        return state.copy() if rules.all_alive else view_against_a_person(state, rules)

    def _settled_move(self) -> int | None:
        is_settled = not self._rules.all_alive and should_pass(self._state, self._rules)
        return self._state.board.size if is_settled else None

    @property
    def _is_decided(self) -> bool:
        return self._is_over and not self._is_counting

    def _prompt(self) -> str:
        return "Enter accepts the count> " if self._is_counting else super()._prompt()

    def _obey(self, word: str, line: str) -> bool:
        state = self._state
        if not self._is_counting or word in ("undo", "resign"):
            is_new = super()._obey(word, line)
            self._is_counting = False
            return is_new
        assert self._count is not None
        assert self._person is not None
        if not line:
            self._is_counting = False
        elif line.lower() in ("play", "play on"):
            give_turn(state, self._person)
            self._count, self._is_counting = None, False
        else:
            dead = toggled(state, self._count.dead, action_of(state, line))
            self._count = judge_life(state, dead, rules=self._rules)
        return True

    def _undo(self) -> None:
        super()._undo()
        self._count = None

    def _record(self) -> str:
        count = self._count
        result = score_text(count.score) if count else ""
        result = result if self._resigned is None else f"{'WB'[self._resigned]}+R"
        (black, white), area = self._names, count.area if count else None
        return to_sgf(self._state, black, white, result, None, self._rules, area)

    def _result(self) -> tuple[int | None, str]:
        assert self._count is not None
        score = self._count.score
        return int(score < 0) if score else None, score_text(score)

    def _counted_picture(self, count: Life) -> str:
        size, stones = self._state.game.board_size, self._state.board.ravel().tolist()
        what = "Territory and prisoners" if self._rules.counts_territory else "Area"
        marks = [
            (".xo" if at in count.dead else ".XO")[stone] if stone else ".+-"[count.area.item(at)]
            for at, stone in enumerate(stones)
        ]
        rows = [f"{size - row:2} {' '.join(marks[row * size :][:size])}" for row in range(size)]
        handicap = f" + {count.compensation} for the handicap" if count.compensation else ""
        (black, white), komi = count.points, self._state.game.komi
        return "\n".join(
            [
                f"   {' '.join(COLUMNS[:size])}",
                *rows,
                "",
                "x and o are dead stones, + is Black's and - is White's.",
                f"{what}: Black {black}, White {white} + {komi:g} komi{handicap}.",
            ]
        )
