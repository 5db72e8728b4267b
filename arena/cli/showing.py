"""A run's results, as `run` and `report` print them."""

import json

from ..results import terminal
from ..results.results import Results, summarise
from ..results.tables import MOST_PAIRS_ON_A_PAGE


def show(results: Results, as_json: bool) -> None:
    summary = summarise(results)
    if not as_json:
        terminal.show(summary)
    elif len(summary["pairs"]) <= MOST_PAIRS_ON_A_PAGE:
        print(json.dumps(summary | {"pairs": list(summary["pairs"])}, indent=2))
    else:  # a line for each pair, as indenting is slow and the whole text may not fit in memory
        pairs = summary.pop("pairs")
        print(json.dumps(summary, indent=2).removesuffix("\n}"), end=',\n  "pairs": [')
        for number, pair in enumerate(pairs):
            print(f"{',' if number else ''}\n    {json.dumps(pair)}", end="")
        print("\n  ]\n}")
