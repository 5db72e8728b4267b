"""Moves and boards as Go players write them: A1 is the bottom left, and there is no column I."""

import numpy as np
from numpy.typing import NDArray

COLUMNS = "ABCDEFGHJKLMNOPQRST"


def move_name(action: int, size: int) -> str:
    if action == size * size:
        return "pass"
    row, column = divmod(action, size)
    return f"{COLUMNS[column]}{size - row}"


def diagram(stones: NDArray[np.int8]) -> str:
    size = len(stones)
    rows = [
        f"{size - index:2} " + " ".join(".XO"[stone] for stone in row)
        for index, row in enumerate(stones)
    ]
    return "\n".join(["   " + " ".join(COLUMNS[:size]), *rows])
