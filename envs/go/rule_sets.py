"""The rule sets that people name: how each counts, and what White gets for a handicap."""

import re
from dataclasses import replace
from typing import NamedTuple

from ..support.checks import one_of
from .handicap import handicap_of
from .state import GoState, replay_steps, steps_of


class RuleSet(NamedTuple):
    name: str  # as a record's RU has it
    spelling: str  # a pattern for the other ways to write that
    ko: str
    free_stones: int | None = 0  # handicap stones for which White gets no area; None for all
    counts_territory: bool = False
    allows_suicide: bool = False
    all_alive: bool = False

    def compensation(self, state: GoState) -> int:
        """White's points for the handicap. Stones are no territory, so that count needs none."""
        return 0 if self.counts_territory else self._area_for_handicap(state)

    def for_search(self, state: GoState) -> GoState:
        """A copy whose komi lets an agent, which counts area, play for the result of these."""
        if not (extra := self._area_for_handicap(state)):
            return state.copy()
        return replay_steps(replace(state.game, komi=state.game.komi + extra), steps_of(state))

    def _area_for_handicap(self, state: GoState) -> int:
        return 0 if self.free_stones is None else max(handicap_of(state) - self.free_stones, 0)


# As KGS has them.
RULE_SETS = {
    "chinese": RuleSet("Chinese", "chin|cn", "positional"),
    "japanese": RuleSet("Japanese", "japan|jp|territory|日本", "simple", counts_territory=True),
    "korean": RuleSet("Korean", "korea|한국", "simple", counts_territory=True),
    "aga": RuleSet("AGA", r"aga\b|bga|french", "situational", 1),
    "new_zealand": RuleSet("NZ", "nz|new.?zeal", "situational", None, allows_suicide=True),
    # How the environments and the arena count.
    "tromp_taylor": RuleSet("Tromp-Taylor", "tromp", "positional", None, all_alive=True),
}
CHINESE, TROMP_TAYLOR = RULE_SETS["chinese"], RULE_SETS["tromp_taylor"]


def chosen_rules(rules: str | RuleSet) -> RuleSet:
    if isinstance(rules, RuleSet):
        return rules
    one_of("rules", rules, list(RULE_SETS))
    return RULE_SETS[rules]


def name_in_record(text: str) -> str | None:
    """The key of the rules that the free text of an RU names."""
    found = (key for key, one in RULE_SETS.items() if re.search(rf"(?i)\b({one.spelling})", text))
    return next(found, None)
