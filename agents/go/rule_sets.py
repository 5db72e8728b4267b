"""What the named rule sets mean for a count by area."""

import re
from typing import NamedTuple


class RuleSet(NamedTuple):
    ko: str
    free_stones: int | None  # handicap stones for which White gets no point; None for all

    def compensation(self, handicap: int) -> int:
        return 0 if self.free_stones is None else max(handicap - self.free_stones, 0)


# As KGS has them. Japanese rules do not count Black's handicap stones, so an area count must
# hand them back to come near their result.
RULE_SETS = {
    "chinese": RuleSet("positional", 0),
    "japanese": RuleSet("simple", 0),
    "aga": RuleSet("situational", 1),
    "new_zealand": RuleSet("situational", None),
}


def rule_set_of(text: str) -> RuleSet:
    """For the free text of a record's RU. Rules that it does not know are taken for Chinese."""
    spellings = {"japanese": "japan|korea", "aga": "aga|bga|french", "new_zealand": "nz|new.?zeal"}
    names = (name for name, starts in spellings.items() if re.match(starts, text.strip().lower()))
    return RULE_SETS[next(names, "chinese")]
