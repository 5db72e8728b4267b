import pytest

from jigo.arena.evaluation import compare


@pytest.mark.parametrize(
    ("mine", "theirs", "largest"),
    [([995, 1005] * 15, [1005, 995] * 15, 3), ([510, 620, 580, 555], [300, 700, 500], 539)],
)
def test_without_a_winner_the_verdict_says_how_large_a_difference_may_be(mine, theirs, largest):
    found = compare({"mine": mine, "theirs": theirs})
    assert found.better is None
    assert largest - 1 < max(-found.low, found.high) <= largest
    assert found.verdict.startswith(f"No difference larger than about {largest} Elo exists")
