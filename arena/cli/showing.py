"""A run's results, as `run` and `report` print them."""

import sys

from ..reports import json_text
from ..results import terminal
from ..results.results import Results, summarise


def show(results: Results, as_json: bool) -> None:
    if as_json:
        sys.stdout.writelines(json_text.as_json(summarise(results)))
    else:
        terminal.show(summarise(results))
