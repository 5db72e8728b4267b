"""The results as JSON, in pieces, because a large run's text does not fit in memory."""

import json
from collections.abc import Iterator

from ..results.tables import MOST_PAIRS_ON_A_PAGE, Summary


def as_json(summary: Summary) -> Iterator[str]:
    pairs = summary["pairs"]
    if len(pairs) <= MOST_PAIRS_ON_A_PAGE:
        yield json.dumps(summary | {"pairs": list(pairs)}, indent=2) + "\n"
        return
    # Indenting is several times slower, so here each pair gets one line.
    others = {key: value for key, value in summary.items() if key != "pairs"}
    yield json.dumps(others, indent=2).removesuffix("\n}") + ',\n  "pairs": ['
    for number, pair in enumerate(pairs):
        yield f"{',' if number else ''}\n    {json.dumps(pair)}"
    yield "\n  ]\n}\n"
