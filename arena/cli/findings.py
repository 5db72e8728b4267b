"""What `analyse` finds in a record, as text and as JSON."""

import re
from collections.abc import Iterable
from dataclasses import asdict, replace
from typing import Any

from ...agents import Analysis, Life, judge_life
from ...agents.go.endgame import is_unfinished
from ...agents.go.review import SMALLEST_COST, Review, without_pass
from ...envs.go import GoState
from ...envs.go.notation import move_name
from ...envs.go.rule_sets import RuleSet
from ...envs.go.sgf import score_text
from ...envs.go.sgf_record import Record
from ...envs.go.state import replay_steps, steps_of
from ..console.text import printable

_LONGEST_LINE = 10  # moves shown
_PLAYERS = ("Black", "White")
_BY_POINTS = re.compile(r"[BW]\+ ?[0-9]|0$|draw|jigo", re.IGNORECASE)


class Findings:
    """`searched` is the position with White's compensation added to the komi, and no move limit."""

    def __init__(self, record: Record, state: GoState, rules: RuleSet) -> None:
        self._record, self.state, self._rules = record, state, rules
        self._compensation = rules.compensation(state)
        unlimited = replay_steps(replace(state.game, max_moves=None), steps_of(state))
        searched = rules.for_search(unlimited)
        self.searched = searched if rules.all_alive else without_pass(searched)
        self._is_at_end = len(state.moves) == record.move_count
        self._life: Life | None = None
        self.analysis: Analysis | None = None
        self.review: Review | None = None

    def count_if_finished(self) -> None:
        """Many records of a counted game leave out the closing passes."""
        state, record = self.state, self._record
        marked = record.dead_in(state) if self._is_at_end and not self._rules.all_alive else None
        was_counted = self._is_at_end and _BY_POINTS.match(record.result)
        if state.outcome or marked is not None or (was_counted and not is_unfinished(state)):
            self._life = judge_life(state, marked, rules=self._rules)

    def as_object(self) -> dict[str, Any]:
        state, life, review = self.state, self._life, self.review
        return {
            "size": state.game.board_size,
            "komi": state.game.komi,
            "compensation": self._compensation,
            "rules": self._record.rules,
            "counted_by": self._rules.name,
            "recorded_result": self._record.result,
            "move": len(state.moves),
            "to_play": state.to_play,
            "board": state.board.tolist(),
            "outcome": state.outcome and asdict(state.outcome),
            "count": life and {"score": life.score, "dead": life.dead, "seki": life.seki},
            "analysis": self.analysis and asdict(self.analysis),
            "review": review and asdict(review),
        }

    def as_lines(self) -> list[str]:
        record, moves = self._record, self.state.moves
        black, white = (printable(name or "?") for name in record.players)
        extra = f" and {self._compensation} for the handicap" if self._compensation else ""
        last = f" ({self._names(moves[-1:])})" if moves else ""
        heading = f"{black} (X) v {white} (O), komi {record.komi:g}{extra}"
        paragraphs = [
            [f"{heading}, after move {len(moves)}{last} of {record.move_count}"],
            [str(self.state)],
            self._result(),
            self._best_moves(self.analysis) if self.analysis else [],
            self._mistakes(self.review) if self.review else [],
        ]
        return [line for lines in paragraphs if lines for line in (*lines, "")][:-1]

    def _result(self) -> list[str]:
        record, life, lines = self._record, self._life, []
        if life is not None:
            is_all = not (self.analysis or self.review)
            hint = " Choose a position with --move N, or use --review." if is_all else ""
            how = "territory" if self._rules.counts_territory else "area"
            lines.append(f"The game is over: {score_text(life.score)} by {how}.{hint}")
            for status, stones in (("Dead", life.dead), ("In seki", life.seki)):
                if stones:
                    lines.append(f"{status}: {self._names(stones)}")
        if record.result and self._is_at_end:
            lines.append(f"The recorded result is {printable(record.result)}.")
            if life is None and _BY_POINTS.match(record.result):
                lines[-1] += " The record is unfinished, so the board is not counted."
        return lines

    def _best_moves(self, analysis: Analysis) -> list[str]:
        lines = [
            f"{_PLAYERS[self.state.to_play]} to play. Value {analysis.value:+.2f}, "
            f"from {analysis.simulations:,} simulations.",
            "",
            "Move   Visits  Win %  Line",
        ]
        for top in analysis.top_moves:
            name, line = self._names([top.action]), self._names(top.line[:_LONGEST_LINE])
            lines.append(f"{name:4} {top.visits:8,} {100 * top.win_rate:6.1f}  {line}")
        return lines

    def _mistakes(self, review: Review) -> list[str]:
        if not review.mistakes:
            return [f"No move was found to cost {SMALLEST_COST:.0%} of its player's win rate."]
        lines = [
            "The costliest moves, with their player's win rate after each choice:",
            "",
            "Move  Player  Played  Win %  Better  Win %   Cost",
        ]
        for one in review.mistakes:
            played, better = self._names([one.played]), self._names([one.better])
            lines.append(
                f"{one.number:4}  {_PLAYERS[one.player]:6}  {played:6} {100 * one.win_rate:6.1f}"
                f"  {better:6} {100 * one.better_win_rate:6.1f} {100 * one.cost:6.1f}"
            )
        return lines

    def _names(self, actions: Iterable[int]) -> str:
        return " ".join(move_name(action, self._record.size) for action in actions)
