"""A GTP game: its position, and the komi, handicap and rules by which it is counted."""

from dataclasses import dataclass, replace

from ....agents import Life, judge_life
from ....agents.go.rule_sets import RuleSet
from ....envs import Go, IllegalMove
from ....envs.go import GoState
from ....envs.go.state import Move, Setup, give_turn, replay_steps, steps_of


@dataclass(frozen=True)
class Terms:
    size: int
    komi: float
    rules: RuleSet
    handicap: int = 0
    needs_simple_ko: bool = False  # for a loaded record that repeats a position

    @property
    def game(self) -> Go:
        """White's compensation is part of this komi, so that the agent plays for the real count."""
        komi = self.komi + self.rules.compensation(self.handicap)
        ko = "simple" if self.needs_simple_ko else self.rules.ko
        return Go(self.size, komi, ko, max_moves=None)


class GtpGame:
    """A change that fails leaves everything as it was."""

    def __init__(self, terms: Terms) -> None:
        self.lay_out(terms, [])

    def lay_out(self, terms: Terms, steps: list[Move | Setup]) -> None:
        self.state: GoState = replay_steps(terms.game, steps)
        self.terms = terms

    def amend(self, terms: Terms) -> None:
        """Go on with this game under other terms."""
        try:
            self.lay_out(terms, steps_of(self.state))
        except IllegalMove:
            raise ValueError("the game so far breaks the ko rule of those rules") from None

    def fresh_terms(self) -> Terms:
        """The terms, less whatever belongs to this game alone."""
        return replace(self.terms, handicap=0, needs_simple_ko=False)

    def place_handicap(self, points: list[int]) -> None:
        self.amend(replace(self.terms, handicap=len(points)))
        self.state.set_up(black=points, to_play=1)

    def turn_of(self, player: int) -> GoState:
        """A copy of the position, with `player` to move."""
        state = self.state.copy()
        give_turn(state, player)
        return state

    def play(self, player: int, action: int) -> None:
        state = self.turn_of(player)
        try:
            state.play(action)
        except IllegalMove:
            raise ValueError("illegal move") from None
        self.state = state

    def undo(self) -> None:
        steps = steps_of(self.state)
        while steps and isinstance(steps[-1], Setup) and not any(steps[-1][:3]):
            steps.pop()  # a change of turn, and nothing more
        if not steps or not isinstance(steps.pop(), Move):
            raise ValueError("cannot undo")
        self.lay_out(self.terms, steps)

    def judge(self) -> Life:
        return judge_life(self.state, handicap_compensation=False)  # the komi holds it
