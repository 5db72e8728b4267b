"""A GTP game: its position, and the komi and the rules by which it is counted."""

from dataclasses import dataclass, replace

from ....agents import Life, judge_life
from ....agents.go.life import stones_of
from ....agents.go.review import turns_of
from ....envs import Go, IllegalMove
from ....envs.go import GoState
from ....envs.go.rule_sets import RuleSet
from ....envs.go.state import Move, Setup, give_turn, replay_steps, steps_of


@dataclass(frozen=True)
class Terms:
    size: int
    komi: float
    rules: RuleSet
    needs_simple_ko: bool = False  # for a loaded record that repeats a position
    records_rules: RuleSet | None = None  # they count that game, if the controller names none

    @property
    def game(self) -> Go:
        ko = "simple" if self.needs_simple_ko else self.rules.ko
        return Go(self.size, self.komi, ko, max_moves=None)

    @property
    def count(self) -> RuleSet:
        return self.records_rules or self.rules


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
        return replace(self.terms, needs_simple_ko=False, records_rules=None)

    def turn_of(self, player: int) -> GoState:
        """A copy of the position, with `player` to move."""
        state = self.state.copy()
        give_turn(state, player)
        return state

    def play(self, player: int, action: int) -> None:
        state = self.turn_of(player)
        try:
            state.play(action)
        except IllegalMove as error:
            is_suicide = self.terms.rules.allows_suicide and "suicide" in error.reason
            if not (is_suicide and _commit_suicide(state, action)):
                raise ValueError("illegal move") from None
        self.state = state

    def undo(self) -> None:
        steps = steps_of(self.state)
        while steps and isinstance(steps[-1], Setup) and not any(steps[-1][:3]):
            steps.pop()  # a change of turn, and nothing more
        last = steps.pop() if steps else None
        may_be_suicide = self.terms.rules.allows_suicide and last and not any(last[:2])
        if not (isinstance(last, Move) or may_be_suicide):
            raise ValueError("cannot undo")
        self.lay_out(self.terms, steps)

    def judge(self) -> Life:
        return judge_life(self.state, rules=self.terms.count)


def _commit_suicide(state: GoState, action: int) -> bool:
    """`Go` has no such move, so it is an edit. False if the ko rule forbids what it leaves."""
    stones, colour, ko = stones_of(state), 1 - 2 * state.to_play, state.game.ko
    chain = stones.flood(action, stones.of(colour) | {action})
    state.set_up(empty=chain, to_play=1 - state.to_play)
    return ko == "simple" or not any(
        (one.board == state.board).all() and (ko == "positional" or one.to_play == state.to_play)
        for one, _ in turns_of(state.game, steps_of(state))
    )
